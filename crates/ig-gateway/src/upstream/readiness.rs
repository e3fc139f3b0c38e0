//! What a server needs of this machine before it can start.

use std::path::{Path, PathBuf};

use ig_core::Printable;
use ig_mcp::client::{Command, Endpoint};

use super::settings::{ServerSettings, unusable};
use crate::config::{Config, ConfigError, Unusable};

impl ServerSettings {
    /// As [`at_least_one`](Self::at_least_one), with the state kept out of every sandbox.
    pub(crate) fn to_start(config: &Config, state: &[PathBuf]) -> Result<Vec<Self>, ConfigError> {
        let mut all = Self::at_least_one(config)?;
        for server in &mut all {
            let Endpoint::Stdio(Command { sandbox: Some(sandbox), .. }) = &mut server.endpoint
            else {
                continue;
            };
            sandbox.hidden = state.to_vec();
            let allowed = sandbox.read.iter().chain(&sandbox.write);
            for folder in allowed.filter(|folder| state.iter().any(|it| holds(folder, it))) {
                tracing::warn!(
                    "a sandbox allows {folder:?}, which holds the state folder. That stays closed, \
                     so the folders above it cannot be listed or added to"
                );
            }
        }
        Ok(all)
    }

    /// Also fails on the mistakes that would stop only one of several servers.
    pub(crate) fn check_each(config: &Config, state: &[PathBuf]) -> Result<(), ConfigError> {
        let mut problems = unusable(config);
        if let Some((name, why)) = problems.find(|(_, why)| matches!(why, Unusable::Mistake(_))) {
            return Err(ConfigError::invalid(&format!("servers.{name}"), Printable(why)));
        }
        for server in Self::to_start(config, state)? {
            if let Endpoint::Stdio(Command { sandbox: Some(sandbox), .. }) = &server.endpoint {
                let setting = match server.naming.server() {
                    "" => "upstream.sandbox".into(),
                    name => format!("servers.{name}.sandbox"),
                };
                sandbox.check().map_err(|error| ConfigError::invalid(&setting, error))?;
            }
        }
        Ok(())
    }
}

fn holds(folder: &Path, inner: &Path) -> bool {
    let both = folder.canonicalize().ok().zip(inner.canonicalize().ok());
    both.is_some_and(|(folder, inner)| inner != folder && inner.starts_with(folder))
}
