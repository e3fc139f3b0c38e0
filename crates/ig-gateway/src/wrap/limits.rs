//! The restrictions that a client sets on tools and servers. They use names that the client no
//! longer sees once its servers are behind the gateway.

use std::env;
use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use serde_json::{Map, Value};

use super::folder::read;
use crate::config::desktop::DesktopFile;
use crate::config::desktop::keys::{self, Problem, Restrictions};

/// The limits in the client's file, and in the other files that are known to go with it.
pub(super) fn of_client(
    path: &Path,
    file: &DesktopFile,
    warnings: &mut Vec<String>,
) -> Result<Restrictions, String> {
    let mut limits = Restrictions::read(keys::OF_FILE, &file.other_keys);
    let others = limits.problems.extract_if(.., |(_, it)| !matches!(it, Problem::Malformed(_)));
    let others: Vec<_> = others.map(|(key, _)| key).collect();
    limits.check()?;
    if !others.is_empty() {
        warnings.push(format!(
            "the gateway does not apply {:.300}; if one of them limits tools or servers by name, \
             set that limit for the gateway too",
            others.join(", ")
        ));
    }
    for path in claude_code_settings(path).into_iter().filter(|path| path.exists()) {
        let text = read(&path).map_err(|error| error.to_string())?;
        let settings: Option<Map<String, Value>> =
            jsonc_parser::parse_to_serde_value(text.expose(), &ParseOptions::default()).map_err(
                |_| format!("{} may limit its servers, and is not JSON", path.display()),
            )?;
        let more = Restrictions::read(keys::OF_FILE, &settings.unwrap_or_default());
        // The rest are about the client's own tools.
        let of_servers = more.except_tools.into_iter().filter(|tool| tool.starts_with("mcp__"));
        limits.except_tools.extend(of_servers);
        limits.except_servers.extend(more.except_servers);
    }
    Ok(limits)
}

/// Claude Code keeps the limits on the servers of a `.mcp.json` in these.
fn claude_code_settings(file: &Path) -> Vec<PathBuf> {
    if !file.ends_with(".mcp.json") {
        return Vec::new();
    }
    let mut files = vec![
        file.with_file_name(".claude/settings.json"),
        file.with_file_name(".claude/settings.local.json"),
    ];
    files.extend(env::home_dir().map(|home| home.join(".claude/settings.json")));
    files
}
