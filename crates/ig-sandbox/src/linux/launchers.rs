//! Lets `npx` and `uvx` work inside a sandbox.
//!
//! Their caches hold the code of other programs that run unconfined, so a child never writes to the
//! user's own unless that is allowed by name.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use super::command::user_path;
use super::paths::Paths;

const NPM_CACHE: [&str; 2] = ["npm_config_cache", "NPM_CONFIG_CACHE"];
const NPM_SETTINGS: [&str; 2] = ["npm_config_userconfig", "NPM_CONFIG_USERCONFIG"];

/// Points the command's variables at `own_folder`, and returns what it must also be able to read.
pub(super) fn adapt(
    command: &mut Command,
    paths: &Paths,
    has_network: bool,
    own_folder: &Path,
) -> io::Result<Vec<PathBuf>> {
    let mut needed = Vec::new();
    for name in ["TMPDIR", "TMP", "TEMP"] {
        command.env(name, own_folder);
    }
    if !has_network {
        // Otherwise they try the registry for over a minute before they use what they have.
        command.env("npm_config_offline", "true").env("UV_OFFLINE", "1");
    }

    let uv_cache = user_path(command, &["UV_CACHE_DIR"], ".cache/uv");
    if !uv_cache.is_some_and(|cache| paths.can_write(&cache)) {
        command.env("UV_CACHE_DIR", own_folder.join("uv"));
    }

    match user_path(command, &NPM_CACHE, ".npm") {
        Some(cache) if paths.can_write(&cache) => {}
        Some(cache) if !has_network => {
            let parts = ["_cacache", "_npx"].map(|part| cache.join(part).canonicalize());
            needed.extend(parts.into_iter().flatten());
        }
        _ => set(command, NPM_CACHE, &own_folder.join("npm")),
    }

    if let Some(file) = user_path(command, &NPM_SETTINGS, ".npmrc")
        && !paths.can_read(&file)
        && let Ok(settings) = fs::read_to_string(file)
    {
        let copy = own_folder.join("npmrc");
        fs::write(&copy, registries_in(&settings))?;
        set(command, NPM_SETTINGS, &copy);
    }
    Ok(needed)
}

fn set(command: &mut Command, spellings: [&str; 2], path: &Path) {
    command.envs(spellings.map(|name| (name, path)));
}

/// The lines of an `.npmrc` that choose registries, without their logins. Without these, npm would
/// take a package of the same name from the public registry.
fn registries_in(settings: &str) -> String {
    let registry = |line: &str| {
        let (key, url) = line.split_once('=')?;
        let key = key.trim();
        let is_registry = key == "registry" || (key.starts_with('@') && key.ends_with(":registry"));
        let (scheme, rest) = url.trim().split_once("://")?;
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let host = authority.rsplit('@').next()?;
        is_registry.then(|| format!("{key}={scheme}://{host}{path}\n"))
    };
    settings.lines().filter_map(registry).collect()
}
