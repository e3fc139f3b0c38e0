//! The `mcpServers` JSON of desktop clients.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use ig_core::SecretString;
use ig_gate::CallPolicy;
use serde::Deserialize;
use serde_json::Value;

use super::{Config, ConfigError, UpstreamConfig, variables};

// Each client keeps keys of its own in this file, so unknown ones are passed over.
#[derive(Deserialize)]
struct File {
    #[serde(rename = "mcpServers", alias = "servers")]
    servers: BTreeMap<String, Entry>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    r#type: Option<String>,
    command: Option<String>,
    args: Option<Vec<Value>>,
    env: Option<BTreeMap<String, Value>>,
    cwd: Option<PathBuf>,
    #[serde(alias = "serverUrl", alias = "httpUrl")]
    url: Option<String>,
    headers: Option<BTreeMap<String, Value>>,
    disabled: Option<bool>,
    #[serde(alias = "excludeTools")]
    disabled_tools: Option<Vec<String>>,
}

impl Config {
    /// Adds the servers of a desktop client's `mcpServers` JSON file.
    pub fn add_servers(&mut self, path: &Path) -> Result<(), ConfigError> {
        let mistake = |problem| ConfigError::File { path: path.into(), problem };
        let text = fs::read_to_string(path).map_err(|error| mistake(error.to_string()))?;
        let File { servers } = serde_json_lenient::from_str_lenient(
            text.trim_start_matches('\u{feff}'),
        )
        .map_err(|error| {
            // The parser's own report may quote a credential.
            let problem = if error.is_data() {
                "expected {\"mcpServers\": {NAME: {\"command\" or \"url\", ...}}}"
            } else {
                "it is not JSON"
            };
            mistake(format!("line {}: {problem}", error.line()))
        })?;
        let mut closed = Vec::new();
        for (name, mut entry) in
            servers.into_iter().filter(|(_, entry)| entry.disabled != Some(true))
        {
            if entry.r#type.as_deref() == Some("sse") {
                tracing::warn!(
                    "server {name:?} is left out: the old HTTP+SSE transport is not supported; use its /mcp URL"
                );
                continue;
            }
            let name = name.replace(|it: char| !it.is_ascii_alphanumeric() && it != '-', "_");
            closed.extend(
                entry.disabled_tools.take().into_iter().flatten().map(|tool| (name.clone(), tool)),
            );
            if self.servers.insert(name.clone(), entry.into_config()).is_some() {
                return Err(mistake(format!("{name}: another server has nearly the same name")));
            }
        }
        for (server, tool) in closed {
            let name = if self.servers.len() == 1 { tool } else { format!("{server}.{tool}") };
            self.tools.entry(name).or_default().call = Some(CallPolicy::None);
        }
        Ok(())
    }
}

impl Entry {
    fn into_config(self) -> UpstreamConfig {
        let mut filled_from = Vec::new();
        // What cannot be filled in may be meant for a shell.
        let mut fill = |text: String| match variables::expand(&text) {
            Ok(filled) => {
                filled_from.extend(variables::secrets_in(&text));
                filled.expose().clone()
            }
            Err(_) => text,
        };
        let arguments =
            self.args.filter(|_| self.command.is_some()).into_iter().flatten().filter_map(text);
        let (command, url) = (
            self.command.into_iter().chain(arguments).map(&mut fill).collect(),
            self.url.map(fill),
        );
        let (env, headers) = (secrets(self.env), secrets(self.headers));
        UpstreamConfig {
            url,
            command,
            env,
            cwd: self.cwd,
            headers,
            filled_from,
            ..UpstreamConfig::default()
        }
    }
}

fn secrets(values: Option<BTreeMap<String, Value>>) -> BTreeMap<String, SecretString> {
    values
        .into_iter()
        .flatten()
        .filter_map(|(name, value)| Some((name, text(value)?.into())))
        .collect()
}

/// People write ports and switches without quotes.
fn text(value: Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text),
        other => Some(other.to_string()),
    }
}
