//! `${NAME}`, `${env:NAME}` and `${NAME:-default}` in a server's settings.

use std::env;

use ig_core::SecretString;

/// What programs need in order to run, and nobody keeps a secret in.
const EVERYDAY: [&str; 14] = [
    "APPDATA",
    "HOME",
    "LANG",
    "LOCALAPPDATA",
    "LOGNAME",
    "PWD",
    "SHELL",
    "TEMP",
    "TERM",
    "TMP",
    "TMPDIR",
    "TZ",
    "USER",
    "USERPROFILE",
];

/// The variables that `text` names, and that other servers must not see.
pub(crate) fn secrets_in(text: &str) -> impl Iterator<Item = String> {
    let is_everyday =
        |name: &&str| EVERYDAY.contains(name) || name.ends_with("PATH") || name.starts_with("XDG_");
    text.split("${")
        .skip(1)
        .filter_map(|rest| Some(reference(rest)?.0))
        .filter(move |name| !is_everyday(name))
        .map(String::from)
}

pub(crate) fn expand(text: &str) -> Result<SecretString, String> {
    let mut parts = text.split("${");
    let mut out = String::from(parts.next().unwrap_or_default());
    for part in parts {
        let (name, default, rest) = reference(part).ok_or("a `${` is not closed")?;
        let value = env::var(name)
            .ok()
            .filter(|value| !value.is_empty() || default.is_none())
            .or(default.map(String::from));
        out.extend([&value.ok_or_else(|| format!("the variable {name:.100} is not set"))?, rest]);
    }
    Ok(out.into())
}

/// The name, the default and the rest, of what follows a `${`.
fn reference(text: &str) -> Option<(&str, Option<&str>, &str)> {
    let (inner, rest) = text.trim_start_matches("env:").split_once('}')?;
    Some(
        inner
            .split_once(":-")
            .map_or((inner, None, rest), |(name, default)| (name, Some(default), rest)),
    )
}
