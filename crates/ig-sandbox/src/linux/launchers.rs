//! Lets `npx`, `uvx` and `git` work inside a sandbox.
//!
//! Package caches hold the code of other programs that run unconfined, so a child never writes to the
//! user's own unless that is allowed by name.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io, iter};

use super::caches;
use super::command::{user_path, variable};
use super::paths::Paths;

const NPM_CACHE: [&str; 2] = ["npm_config_cache", "NPM_CONFIG_CACHE"];
const NPM_SETTINGS: [&str; 2] = ["npm_config_userconfig", "NPM_CONFIG_USERCONFIG"];

/// Points a command's variables at its own temporary folder.
pub(super) struct Launchers<'a> {
    pub(super) paths: &'a Paths,
    pub(super) has_network: bool,
    pub(super) own_folder: &'a Path,
}

impl Launchers<'_> {
    /// Returns the user's caches that the command must be able to read.
    pub(super) fn adapt(&self, command: &mut Command) -> io::Result<Vec<PathBuf>> {
        command.envs(["TMPDIR", "TMP", "TEMP"].map(|name| (name, self.own_folder)));
        if !self.has_network {
            // Otherwise npm and uv try the registry for over a minute before they use their caches.
            command.env("npm_config_offline", "true").env("UV_OFFLINE", "1");
        }
        // Git fails if it cannot read its settings file. The file is not allowed by default, since
        // it can hold credentials.
        let git_settings = user_path(command, &["GIT_CONFIG_GLOBAL"], ".gitconfig");
        if !git_settings.is_some_and(|file| self.paths.can_read(&file)) {
            command.env("GIT_CONFIG_GLOBAL", "/dev/null");
        }
        self.copy_npm_settings(command)?;
        let npm_cache = self.replace_npm_cache(command)?;
        let uv_cache = self.replace_uv_folders(command)?;
        Ok(npm_cache.into_iter().chain(uv_cache).collect())
    }

    fn copy_npm_settings(&self, command: &mut Command) -> io::Result<()> {
        if let Some(file) = user_path(command, &NPM_SETTINGS, ".npmrc")
            && !self.paths.can_read(&file)
            && let Ok(settings) = fs::read_to_string(file)
        {
            let copy = self.own_folder.join("npmrc");
            fs::write(&copy, registries_in(&settings))?;
            command.envs(NPM_SETTINGS.map(|name| (name, &copy)));
        }
        Ok(())
    }

    fn replace_npm_cache(&self, command: &mut Command) -> io::Result<Option<PathBuf>> {
        let cache = user_path(command, &NPM_CACHE, ".npm");
        if self.is_writable(cache.as_deref()) {
            return Ok(None);
        }
        let view = self.own_folder.join("npm");
        command.envs(NPM_CACHE.map(|name| (name, &view)));
        let Some(cache) = self.needed_offline(cache, command, ["npm", "npx"]) else {
            return Ok(None);
        };
        let packages: Vec<_> = words(command).map(package_name).collect();
        caches::view_of_npm(&cache, &view, &packages)?;
        Ok(Some(cache.join("_cacache")))
    }

    fn replace_uv_folders(&self, command: &mut Command) -> io::Result<Option<PathBuf>> {
        let tools = user_path(command, &["UV_TOOL_DIR"], ".local/share/uv/tools");
        if !self.is_writable(tools.as_deref()) {
            command.env("UV_TOOL_DIR", self.own_folder.join("uv-tools"));
        }
        let cache = match variable(command, "XDG_CACHE_HOME") {
            Some(caches) if variable(command, "UV_CACHE_DIR").is_none() => {
                Some(Path::new(&caches).join("uv"))
            }
            _ => user_path(command, &["UV_CACHE_DIR"], ".cache/uv"),
        };
        if self.is_writable(cache.as_deref()) {
            return Ok(None);
        }
        let view = self.own_folder.join("uv");
        command.env("UV_CACHE_DIR", &view);
        let cache = self.needed_offline(cache, command, ["uv", "uvx"]);
        cache.map(|cache| caches::link_tree(&cache, &view).map(|()| cache)).transpose()
    }

    fn is_writable(&self, folder: Option<&Path>) -> bool {
        folder.is_some_and(|folder| self.paths.can_write(folder))
    }

    /// The real path of `cache`, if the command runs one of `programs` and cannot download.
    fn needed_offline(
        &self,
        cache: Option<PathBuf>,
        command: &Command,
        programs: [&str; 2],
    ) -> Option<PathBuf> {
        let is_run = |program| words(command).any(|word| Path::new(word).ends_with(program));
        let is_needed = !self.has_network && programs.into_iter().any(is_run);
        cache.filter(|_| is_needed)?.canonicalize().ok()
    }
}

/// The words of the command line, including those inside a shell script.
fn words(command: &Command) -> impl Iterator<Item = &str> {
    let arguments = iter::once(command.get_program()).chain(command.get_args());
    arguments.filter_map(OsStr::to_str).flat_map(|argument| argument.split([' ', '=']))
}

/// Drops the version from a word such as `@scope/name@1.2`.
fn package_name(word: &str) -> &str {
    word.rsplit_once('@').map(|(name, _)| name).filter(|name| !name.is_empty()).unwrap_or(word)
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
