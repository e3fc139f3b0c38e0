//! What a command's process will see when it starts.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

/// A variable that the command sets, or else inherits. An empty one counts as unset.
pub(super) fn variable(command: &Command, name: &str) -> Option<OsString> {
    let value = match command.get_envs().find(|(set, _)| *set == name) {
        Some((_, value)) => value.map(OsString::from),
        None => env::var_os(name),
    };
    value.filter(|value| !value.is_empty())
}

/// The path in a variable, or else `default` in the home folder.
pub(super) fn user_path(command: &Command, names: &[&str], default: &str) -> Option<PathBuf> {
    let named = names.iter().find_map(|name| variable(command, name)).map(PathBuf::from);
    named.or_else(|| Some(PathBuf::from(variable(command, "HOME")?).join(default)))
}

pub(super) fn working_folder(command: &Command) -> PathBuf {
    let folder = command.get_current_dir().unwrap_or(".".as_ref());
    folder.canonicalize().unwrap_or_else(|_| folder.into())
}
