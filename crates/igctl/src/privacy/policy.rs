use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use clap::Args;
use ig_privacy::PolicyConfig;

#[derive(Args)]
pub(super) struct PolicyFlags {
    /// A TOML file of your own types, fields, patterns and lists
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
}

impl PolicyFlags {
    pub(super) fn read(&self) -> anyhow::Result<PolicyConfig> {
        let Some(path) = &self.policy else { return Ok(PolicyConfig::new()) };
        let text = read(path)?;
        // The parser's own report quotes the line, which may be a deny list.
        toml::from_str(&text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            anyhow!("{}: line {}: {}", path.display(), before.split('\n').count(), error.message())
        })
    }
}

pub(super) fn read(path: &Path) -> anyhow::Result<String> {
    let text =
        fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(text.trim_start_matches('\u{feff}').into())
}
