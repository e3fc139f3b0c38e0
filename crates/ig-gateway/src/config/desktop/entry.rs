//! One server of a desktop client's file.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use ig_core::SecretString;
use ig_mcp::Era;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::env_file;
use super::values::{Field, Filler};
use crate::config::upstream::Unusable;
use crate::config::{SandboxConfig, UpstreamConfig};

/// What clients call the transports, in lower case and without `-` or `_`.
const TRANSPORTS: [&str; 6] = ["http", "local", "remote", "sse", "stdio", "streamablehttp"];

const SHELLS: [&str; 6] = ["ash", "bash", "dash", "fish", "sh", "zsh"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ServerEntry {
    r#type: Option<String>,
    transport: Option<String>,
    transport_type: Option<String>,
    command: Option<String>,
    args: Option<Vec<Value>>,
    env: Option<BTreeMap<String, Value>>,
    env_file: Option<PathBuf>,
    cwd: Option<PathBuf>,
    sandbox: Option<Value>,
    #[serde(alias = "serverUrl", alias = "httpUrl")]
    url: Option<String>,
    headers: Option<BTreeMap<String, Value>>,
    #[serde(default, alias = "trust_new_tools")]
    trust_new_tools: bool,
    #[serde(default, alias = "keep_capabilities")]
    keep_capabilities: bool,
    #[serde(alias = "ca_file")]
    ca_file: Option<PathBuf>,
    era: Option<Era>,
    #[serde(alias = "timeout_ms")]
    timeout_ms: Option<u64>,
    #[serde(alias = "max_call_ms")]
    max_call_ms: Option<u64>,
    #[serde(alias = "start_timeout_ms")]
    start_timeout_ms: Option<u64>,
    #[serde(flatten)]
    pub(crate) other_keys: Map<String, Value>,
}

impl ServerEntry {
    /// A server whose variables cannot be filled in is marked as unusable, so that the others run.
    pub(super) fn into_config(self, mut filler: Filler<'_>) -> Result<UpstreamConfig, String> {
        if let Some(unknown) = self.transports().find(|it| !TRANSPORTS.contains(&it.as_str())) {
            return Err(format!("the transport {unknown:.40?} is not supported"));
        }
        let arguments = self.args.filter(|_| self.command.is_some()).unwrap_or_default();
        let arguments = arguments.into_iter().filter_map(text);
        let defaults = UpstreamConfig::default();
        let of_calls = client_limit_ms(&self.other_keys, ["timeout", "tool_timeout_sec"]);
        let of_start = client_limit_ms(&self.other_keys, ["initTimeout", "startup_timeout_sec"]);
        let mut server = UpstreamConfig {
            ca_file: self.ca_file,
            era: self.era,
            timeout_ms: self.timeout_ms.unwrap_or(defaults.timeout_ms.max(of_calls)),
            max_call_ms: self.max_call_ms.unwrap_or(defaults.max_call_ms),
            start_timeout_ms: self
                .start_timeout_ms
                .unwrap_or(defaults.start_timeout_ms.max(of_start)),
            url: self.url,
            command: self.command.into_iter().chain(arguments).collect(),
            env: secrets(self.env),
            cwd: self.cwd,
            sandbox: sandbox(self.sandbox)?,
            headers: secrets(self.headers),
            trust_new_tools: self.trust_new_tools,
            keep_capabilities: self.keep_capabilities,
            is_filled: true,
            ..defaults
        };
        let env_file = self.env_file.filter(|path| !path.as_os_str().is_empty());
        server.unusable = fill(&mut server, env_file, &mut filler).err();
        #[cfg(feature = "oauth")]
        match super::oauth::read(&server, &self.other_keys, &mut filler) {
            Ok(oauth) => server.oauth = oauth,
            Err(why) => server.unusable = server.unusable.or(Some(why)),
        }
        server.filled_from = filler.filled_from;
        Ok(server)
    }

    fn transports(&self) -> impl Iterator<Item = String> {
        let written = [&self.r#type, &self.transport, &self.transport_type].into_iter().flatten();
        written.map(|name| name.to_ascii_lowercase().replace(['-', '_'], ""))
    }
}

fn fill(
    server: &mut UpstreamConfig,
    env_file: Option<PathBuf>,
    filler: &mut Filler<'_>,
) -> Result<(), Unusable> {
    let script = position_of_script(&server.command);
    for (position, word) in server.command.iter_mut().enumerate() {
        let field = if Some(position) == script { Field::Script } else { Field::Argument };
        *word = filler.fill(word, field)?.expose().clone();
    }
    if let Some(url) = &mut server.url {
        *url = filler.fill(url, Field::Value)?.expose().clone();
    }
    for value in server.env.values_mut().chain(server.headers.values_mut()) {
        *value = filler.fill(value.expose(), Field::Value)?;
    }
    for path in server.paths_mut() {
        *path = filler.path(path)?;
    }
    if let Some(written) = env_file {
        let path = filler.path(&written)?;
        server.read_from.push(path.clone());
        let mut variables = read_env_file(&path).map_err(|problem| {
            Unusable::Mistake(format!("its envFile {}: {problem}", path.display()))
        })?;
        // The server's own `env` wins.
        variables.append(&mut server.env);
        server.env = variables;
    }
    Ok(())
}

/// The longest timeout that `keys` set in a client's settings, or zero.
fn client_limit_ms(settings: &Map<String, Value>, keys: [&str; 2]) -> u64 {
    let millis = |key: &str| {
        let number = settings.get(key)?.as_f64()?;
        // Gemini's `timeout` is in milliseconds, and Cline's is in seconds up to an hour.
        let is_seconds = key.ends_with("_sec") || number <= 3600.0;
        Some(if is_seconds { number * 1000.0 } else { number } as u64)
    };
    keys.into_iter().filter_map(millis).max().unwrap_or_default()
}

fn read_env_file(path: &Path) -> Result<BTreeMap<String, SecretString>, String> {
    let text = SecretString::from(fs::read_to_string(path).map_err(|error| error.to_string())?);
    Ok(env_file::parse(text.expose())?.into_iter().collect())
}

/// Where the script is in a command such as `bash -lc SCRIPT`.
fn position_of_script(command: &[String]) -> Option<usize> {
    let is_shell = |word: &String| {
        Path::new(word).file_stem().is_some_and(|name| SHELLS.iter().any(|shell| name == *shell))
    };
    let shell = command.iter().position(is_shell)?;
    let mut after_shell = command.iter().enumerate().skip(shell);
    let (flag, _) = after_shell.find(|(_, word)| word.starts_with('-') && word.ends_with('c'))?;
    Some(flag + 1)
}

fn sandbox(written: Option<Value>) -> Result<Option<SandboxConfig>, String> {
    let mistake = r#""sandbox" must be as in {"read": [PATH], "write": [PATH], "network": false}"#;
    match written {
        None | Some(Value::Bool(false)) => Ok(None),
        Some(object @ Value::Object(_)) => {
            SandboxConfig::deserialize(object).map(Some).map_err(|_| mistake.into())
        }
        Some(_) => Err(mistake.into()),
    }
}

fn secrets(values: Option<BTreeMap<String, Value>>) -> BTreeMap<String, SecretString> {
    values
        .into_iter()
        .flatten()
        .filter_map(|(name, value)| Some((name, text(value)?.into())))
        .collect()
}

/// Converts a value to text, since people write ports and booleans without quotes.
fn text(value: Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text),
        other => Some(other.to_string()),
    }
}
