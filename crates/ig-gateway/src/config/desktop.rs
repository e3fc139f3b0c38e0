//! The `mcpServers` JSON of desktop clients.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use ig_core::SecretString;
use serde::Deserialize;

use super::{ConfigError, UpstreamConfig};

// Each client keeps keys of its own in this file, so unknown ones are passed over.
#[derive(Deserialize)]
struct File {
    #[serde(rename = "mcpServers", alias = "servers")]
    servers: BTreeMap<String, Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    r#type: String,
    command: Option<String>,
    args: Vec<String>,
    env: BTreeMap<String, SecretString>,
    cwd: Option<PathBuf>,
    #[serde(alias = "serverUrl", alias = "httpUrl")]
    url: Option<String>,
    headers: BTreeMap<String, SecretString>,
    disabled: bool,
}

/// A character that a tool's name should not have becomes `_` in a server's.
pub(super) fn read(path: &Path) -> Result<BTreeMap<String, UpstreamConfig>, ConfigError> {
    let mistake = |problem| ConfigError::File { path: path.into(), problem };
    let text = fs::read_to_string(path).map_err(|error| mistake(error.to_string()))?;
    let File { servers } =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
            // The parser's own report may quote a credential.
            let problem = if error.is_data() {
                "expected {\"mcpServers\": {...}}, whose values are strings"
            } else {
                "it is not JSON"
            };
            mistake(format!("line {}: {problem}", error.line()))
        })?;
    let mut all = BTreeMap::new();
    for (name, entry) in servers.into_iter().filter(|(_, entry)| !entry.disabled) {
        let Entry { r#type, command, args, env, cwd, url, headers, .. } = entry;
        if r#type == "sse" {
            return Err(mistake(format!(
                "{name}: the old HTTP+SSE transport is not supported; use the server's /mcp URL"
            )));
        }
        let command = command.map(|program| [vec![program], args].concat()).unwrap_or_default();
        let server =
            UpstreamConfig { url, command, env, cwd, headers, ..UpstreamConfig::default() };
        if all
            .insert(name.replace(|it: char| !it.is_ascii_alphanumeric() && it != '-', "_"), server)
            .is_some()
        {
            return Err(mistake(format!("{name}: another server has nearly the same name")));
        }
    }
    Ok(all)
}
