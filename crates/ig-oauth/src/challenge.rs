//! Reads `WWW-Authenticate`.

use std::mem;

use ig_http::http::{HeaderMap, header::WWW_AUTHENTICATE};
use serde::{Deserialize, Serialize};

/// The most scopes that are requested. Any more that a server names are ignored.
const MAX_SCOPES: usize = 200;

/// What a server asks of a bearer token, in a 401 or a 403.
///
/// ```
/// let challenge = ig_oauth::Challenge::parse(r#"Basic realm="a, b", Bearer scope="read write""#);
/// assert_eq!(challenge.scopes, ["read", "write"]);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Challenge {
    /// Where the server's metadata is.
    pub resource_metadata: Option<String>,
    /// The scopes that the request needed.
    pub scopes: Vec<String>,
    /// Whether the token was valid, but had too few scopes.
    pub lacks_scope: bool,
}

impl Challenge {
    /// Reads a header's value. Other schemes and whatever is malformed are skipped.
    pub fn parse(header: &str) -> Self {
        let mut challenge = Self::default();
        let mut is_bearer = false;
        for item in items(header) {
            match item {
                Item::Scheme(scheme) => is_bearer = scheme.eq_ignore_ascii_case("bearer"),
                Item::Param { name, value } if is_bearer => challenge.set(&name, value),
                Item::Param { .. } => {}
            }
        }
        challenge
    }

    pub(crate) fn of(headers: &HeaderMap) -> Self {
        let values = headers.get_all(WWW_AUTHENTICATE).iter();
        let values: Vec<_> = values.map(|it| String::from_utf8_lossy(it.as_bytes())).collect();
        Self::parse(&values.join(","))
    }

    /// Adds what `other` asks for.
    pub(crate) fn merge(&mut self, other: Self) {
        self.resource_metadata = self.resource_metadata.take().or(other.resource_metadata);
        add_scopes(&mut self.scopes, other.scopes);
    }

    fn set(&mut self, name: &str, value: String) {
        match name.to_ascii_lowercase().as_str() {
            "resource_metadata" => self.resource_metadata = Some(value),
            "scope" => add_scopes(&mut self.scopes, value.split_whitespace().map(String::from)),
            "error" => self.lacks_scope = value == "insufficient_scope",
            _ => {}
        }
    }
}

/// Adds those of `more` that are new, and keeps the order.
pub(crate) fn add_scopes(scopes: &mut Vec<String>, more: impl IntoIterator<Item = String>) {
    for scope in more {
        if scopes.len() < MAX_SCOPES && !scopes.contains(&scope) {
            scopes.push(scope);
        }
    }
}

enum Item {
    Scheme(String),
    Param { name: String, value: String },
}

/// Splits a header into its schemes and parameters. Some servers leave the commas out.
fn items(header: &str) -> Vec<Item> {
    let is_separator = |character: &char| *character == ',' || character.is_whitespace();
    let mut items = Vec::new();
    let mut rest = header.chars().peekable();
    let mut word = String::new();
    loop {
        while rest.next_if(is_separator).is_some() {}
        if rest.peek().is_none() {
            return items;
        }
        while let Some(character) = rest.next_if(|it| !is_separator(it) && *it != '=') {
            word.push(character);
        }
        while rest.next_if_eq(&' ').is_some() {}
        if rest.next_if_eq(&'=').is_none() {
            items.push(Item::Scheme(mem::take(&mut word)));
            continue;
        }
        while rest.next_if_eq(&' ').is_some() {}
        let mut value = String::new();
        if rest.next_if_eq(&'"').is_some() {
            while let Some(character) = rest.next().filter(|it| *it != '"') {
                value.extend(if character == '\\' { rest.next() } else { Some(character) });
            }
        } else {
            while let Some(character) = rest.next_if(|it| !is_separator(it)) {
                value.push(character);
            }
        }
        items.push(Item::Param { name: mem::take(&mut word), value });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_spellings_of_real_servers_are_read() {
        for header in [
            r#"Bearer resource_metadata="https://a/m?x=1", scope="read""#,
            r#"bearer SCOPE = read,resource_metadata=https://a/m?x=1"#,
            r#"Bearer realm="say \"scope=no\", then" scope="read" resource_metadata="https://a/m?x=1""#,
            r#"Negotiate YII=, Bearer scope="read", resource_metadata="https://a/m?x=1", DPoP scope="x""#,
        ] {
            let challenge = Challenge::parse(header);
            assert_eq!(challenge.resource_metadata.as_deref(), Some("https://a/m?x=1"), "{header}");
            assert_eq!(challenge.scopes, ["read"], "{header}");
        }
    }

    #[test]
    fn what_is_malformed_asks_for_nothing() {
        for header in ["", "=", "\"", "Bearer", "Bearer ==,=\"\\", r#"Basic scope="a""#] {
            assert_eq!(Challenge::parse(header), Challenge::default(), "{header}");
        }
    }
}
