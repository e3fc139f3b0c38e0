//! The `mcpServers` JSON of desktop clients.

mod entry;
pub(crate) mod env_file;
pub(crate) mod keys;
#[cfg(feature = "oauth")]
mod oauth;
pub(crate) mod values;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use entry::ServerEntry;
use ig_core::SecretString;
use jsonc_parser::ParseOptions;
use jsonc_parser::errors::ParseErrorKind;
use keys::Restrictions;
use serde::Deserialize;
use serde_json::{Map, Value};
use values::Filler;

use super::{Config, ConfigError, paths};

/// The format of the files that `igctl wrap` writes.
pub(crate) const WRAP_VERSION: u32 = 1;

#[derive(Deserialize)]
pub(crate) struct DesktopFile {
    #[serde(rename = "mcpServers", alias = "servers", alias = "context_servers")]
    pub(crate) servers: BTreeMap<String, ServerEntry>,
    /// It is set in the file that `igctl wrap` has moved a client's servers to.
    pub(crate) wrapped: Option<Wrapping>,
    #[serde(flatten)]
    pub(crate) other_keys: Map<String, Value>,
}

#[derive(Deserialize)]
pub(crate) struct Wrapping {
    version: u32,
    /// The client's original file. Paths and variables are still resolved relative to it.
    pub(crate) from: PathBuf,
}

impl Config {
    /// Adds the servers of a desktop client's `mcpServers` JSON file, except the disabled ones.
    ///
    /// Variables are expanded now. A server with a missing variable does not run, but the others
    /// do.
    ///
    /// # Errors
    ///
    /// Fails if the file cannot be read, or has a key that may be a restriction and that the
    /// gateway cannot enforce.
    pub fn add_servers(&mut self, path: &Path) -> Result<(), ConfigError> {
        let mistake = |problem| ConfigError::File { path: path.into(), problem };
        let text = fs::read_to_string(path).map_err(|error| mistake(error.to_string()))?;
        let file = DesktopFile::parse(SecretString::from(text).expose()).map_err(mistake)?;
        self.add_servers_of(file, path).map_err(mistake)
    }

    pub(crate) fn add_servers_of(&mut self, file: DesktopFile, path: &Path) -> Result<(), String> {
        let origin = match file.wrapped {
            Some(Wrapping { version: WRAP_VERSION, from }) => from,
            Some(_) => return Err("a newer version of `igctl wrap` wrote it".into()),
            None => paths::in_real_folder(path).map_err(|error| error.to_string())?,
        };
        let inputs = file.other_keys.get("inputs").and_then(Value::as_array);
        let inputs = inputs.map_or(&[][..], Vec::as_slice);
        let of_file = Restrictions::read(keys::OF_FILE, &file.other_keys);
        of_file.check()?;

        for (written_name, entry) in file.servers {
            let of_server = Restrictions::read(keys::OF_SERVER, &entry.other_keys);
            if of_server.is_off || !of_file.admit_server(&written_name) {
                continue;
            }
            let name =
                written_name.replace(|it: char| !it.is_ascii_alphanumeric() && it != '-', "_");
            let named = |problem| format!("{name}: {problem}");
            of_server.check().map_err(named)?;

            let mut server = entry.into_config(Filler::new(&origin, inputs)).map_err(named)?;
            server.read_from.extend([path.into(), origin.clone()]);
            server.include_tools = of_server.only_tools;
            for excluded in of_server.except_tools.iter().chain(&of_file.except_tools) {
                for spelling in [&written_name, &name] {
                    server.exclude_tools.extend(tools_meant_by(excluded, spelling));
                }
            }
            server.exclude_tools.sort();
            server.exclude_tools.dedup();
            if self.servers.insert(name.clone(), server).is_some() {
                return Err(format!("{name}: another server has nearly the same name"));
            }
        }
        Ok(())
    }
}

/// The tools of `server` that an entry of a deny list may mean. Clients put the server's name in
/// front in several ways, and some add arguments in brackets, for which the whole tool is left out.
fn tools_meant_by(entry: &str, server: &str) -> Vec<String> {
    let entry = entry.split_once('(').map_or(entry, |(tool, _)| tool);
    if entry == format!("mcp__{server}") || entry == "mcp__*" || entry == "mcp_*" {
        return vec!["*".into()];
    }
    let prefixes = [
        format!("mcp__{server}__"),
        format!("mcp_{server}_"),
        format!("{server}__"),
        format!("{server}_"),
        format!("{server}."),
        format!("{server}/"),
        "mcp__*__".into(),
        "mcp_*_".into(),
    ];
    let unprefixed = prefixes.iter().find_map(|prefix| entry.strip_prefix(prefix));
    unprefixed.into_iter().chain([entry]).map(String::from).collect()
}

impl DesktopFile {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        jsonc_parser::parse_to_serde_value(text, &ParseOptions::default()).map_err(|error| {
            // The parser's own report may quote a credential.
            let problem = match error.kind() {
                ParseErrorKind::Custom(_) => {
                    "expected {\"mcpServers\": {NAME: {\"command\" or \"url\", ...}}}"
                }
                _ => "it is not JSON",
            };
            format!("line {}: {problem}", error.line_display())
        })
    }
}
