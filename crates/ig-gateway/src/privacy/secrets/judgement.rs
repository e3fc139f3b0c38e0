//! Tells a credential from an ordinary setting, by its name and the form of its value.
//!
//! Blocking an ordinary value, such as `warn` or a folder's path, in every result would break
//! normal use.

use std::path::Path;

const SHORTEST: usize = 8;

/// How the last word of a credential's name ends.
const PASSWORD_WORDS: [&str; 5] = ["pass", "passphrase", "passwd", "password", "pwd"];
const SECRET_WORDS: [&str; 11] = [
    "auth",
    "authorization",
    "cookie",
    "credential",
    "credentials",
    "key",
    "keys",
    "secret",
    "secrets",
    "signature",
    "token",
];
const SECRET_ABBREVIATIONS: [&str; 4] = ["jwt", "pat", "pw", "sig"];

/// Words that, in front of `key`, indicate an identifier or a public key.
const HARMLESS_KEYS: [&str; 9] =
    ["cache", "gpg", "issue", "partition", "primary", "project", "public", "sort", "space"];

/// Last words of the names of things that a server has reason to mention.
#[rustfmt::skip]
const HARMLESS_WORDS: &[&str] = &[
    "account", "agent", "branch", "bucket", "channel", "commit", "database", "db", "dir", "domain",
    "email", "endpoint", "env", "file", "folder", "host", "hostname", "id", "ids", "image", "level",
    "method", "mode", "model", "name", "namespace", "org", "owner", "path", "profile", "project",
    "region", "repo", "repository", "root", "schema", "sha", "tag", "team", "tenant", "type",
    "user", "username", "version", "workspace", "zone",
];

/// Where a value comes from, which says how likely it is to be a secret.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// The general environment, or a command line. The value counts as a secret only if its name
    /// suggests one.
    Ambient,
    /// A server's settings. A value that looks random counts as a secret.
    Setting,
    /// A `${VARIABLE}` that keeps it out of a settings file. A value that looks random or is one
    /// long word counts as a secret.
    Variable,
}

pub(super) fn is_secret(name: &str, value: &str, origin: Origin) -> bool {
    let words = words_of(name);
    let last = words.last().map_or("", String::as_str);
    // A name such as `VAULT_SECRET_ID` ends in a harmless word, but holds a credential.
    let is_random_credential = words.iter().any(|it| is_secret_word(it)) && looks_random(value);
    if HARMLESS_WORDS.contains(&last) && !is_random_credential || is_path(value) {
        return false;
    }
    if last != "bypass" && PASSWORD_WORDS.iter().any(|word| last.ends_with(word)) {
        return true;
    }
    let is_harmless_key = matches!(&*words, [.., kind, key] if key == "key" && HARMLESS_KEYS.contains(&kind.as_str()));
    if value.len() < SHORTEST || is_harmless_key {
        return false;
    }
    let is_one_word = !value.contains([' ', ',', ';', '@', '.', '/']);
    is_secret_word(last)
        || match origin {
            Origin::Ambient => is_random_credential,
            Origin::Setting => looks_random(value),
            Origin::Variable => looks_random(value) || is_one_word && value.len() >= 12,
        }
}

fn is_secret_word(word: &str) -> bool {
    SECRET_ABBREVIATIONS.contains(&word)
        || SECRET_WORDS.iter().chain(&PASSWORD_WORDS).any(|ending| word.ends_with(ending))
}

/// The words of a name, in lower case and without digits such as the `2` of `TOKEN_2`.
fn words_of(name: &str) -> Vec<String> {
    let words = name.split(|it: char| !it.is_ascii_alphabetic()).filter(|word| !word.is_empty());
    words.map(str::to_ascii_lowercase).collect()
}

/// A base64 key may also start with a slash, but it has capitals and is not in an existing folder.
fn is_path(value: &str) -> bool {
    let is_in_a_folder =
        || Path::new(value).ancestors().any(|it| it.parent().is_some() && it.exists());
    ["./", "../", "~/"].iter().any(|start| value.starts_with(start))
        || [".json", ".key", ".pem"].iter().any(|end| value.ends_with(end))
        || value.get(1..3) == Some(":\\")
        || value.starts_with('/') && (!value.contains(char::is_uppercase) || is_in_a_folder())
}

/// Whether it is one word that often changes between digits, small letters and capitals.
fn looks_random(value: &str) -> bool {
    let changes = |is_change: fn(u8, u8) -> bool| {
        value.as_bytes().array_windows().filter(|[left, right]| is_change(*left, *right)).count()
    };
    let of_kind = changes(|left, right| {
        left.is_ascii_alphanumeric()
            && right.is_ascii_alphanumeric()
            && left.is_ascii_digit() != right.is_ascii_digit()
    });
    let of_case = changes(|left, right| left.is_ascii_lowercase() && right.is_ascii_uppercase());
    let is_list = value.contains([' ', ',', ';']);
    !is_list && (of_kind >= 3 || of_kind + of_case >= 4)
}
