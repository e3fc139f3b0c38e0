use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Args;
use ig_gateway::PrivacyConfig;
use ig_privacy::PolicyConfig;

#[derive(Args)]
pub(super) struct PolicyFlags {
    /// A TOML privacy policy, with your own types, field rules, patterns, and allow and deny lists
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
}

impl PolicyFlags {
    pub(super) fn read(&self) -> anyhow::Result<PolicyConfig> {
        match &self.policy {
            Some(path) => Ok(PrivacyConfig::read_policy(path)?),
            None => Ok(PolicyConfig::default()),
        }
    }
}

pub(super) fn read(path: &Path) -> anyhow::Result<String> {
    let text =
        fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(text.trim_start_matches('\u{feff}').into())
}
