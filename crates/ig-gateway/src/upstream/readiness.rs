//! Checks that the local machine has what a server needs to start.

use std::collections::BTreeSet;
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
            for file in writable_settings(config, &sandbox.write, state) {
                tracing::warn!(
                    "a sandbox may write {file:?}, so its server could remove its own \
                     restrictions; keep that file out of `write`"
                );
            }
            let allowed = sandbox.read.iter().chain(&sandbox.write);
            for folder in allowed
                .filter(|folder| state.iter().any(|it| holds(folder, it) && !holds(it, folder)))
            {
                tracing::warn!(
                    "a sandbox allows {folder:?}, which holds the state folder. The state folder \
                     stays hidden, so the server cannot list its parent folders or create files \
                     in them"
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

/// The gateway's own files that lie in one of the `write` folders, and not in the state.
fn writable_settings(config: &Config, write: &[PathBuf], state: &[PathBuf]) -> BTreeSet<PathBuf> {
    let of_servers = config.servers.values().flat_map(|server| server.read_from.clone());
    let is_in = |folders: &[PathBuf], file: &Path| folders.iter().any(|it| holds(it, file));
    let files = config.files().into_iter().chain(of_servers);
    files.filter(|file| is_in(write, file) && !is_in(state, file)).collect()
}

fn holds(folder: &Path, inner: &Path) -> bool {
    let both = folder.canonicalize().ok().zip(inner.canonicalize().ok());
    both.is_some_and(|(folder, inner)| inner.starts_with(folder))
}
