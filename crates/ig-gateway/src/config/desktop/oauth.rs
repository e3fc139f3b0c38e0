//! The OAuth client that a desktop client's file gives a hosted server.

use ig_core::SecretString;
use ig_oauth::OAuthConfig;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::values::{Field, Filler};
use crate::config::UpstreamConfig;
use crate::config::upstream::Unusable;

/// Claude Code and Gemini call this `oauth`, and Cursor calls it `auth`. Its other keys are
/// ignored, because the gateway gets those values by discovery.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Written {
    #[serde(alias = "CLIENT_ID")]
    client_id: Option<String>,
    #[serde(alias = "CLIENT_SECRET")]
    client_secret: Option<SecretString>,
    scopes: Option<Scopes>,
    redirect_uri: Option<String>,
    callback_port: Option<u16>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Scopes {
    List(Vec<String>),
    Words(String),
}

/// `None` if `keys` name no client, or the server is one that takes no login.
pub(super) fn read(
    server: &UpstreamConfig,
    keys: &Map<String, Value>,
    filler: &mut Filler<'_>,
) -> Result<Option<OAuthConfig>, Unusable> {
    let has_header =
        server.headers.keys().any(|it| it.trim().eq_ignore_ascii_case("authorization"));
    let mut objects = ["oauth", "auth"].into_iter().filter_map(|key| keys.get(key));
    let object = objects.find(|value| value.is_object());
    let Some(object) = object.filter(|_| server.url.is_some() && !has_header) else {
        return Ok(None);
    };
    // The parser's own report may quote the secret.
    let written = Written::deserialize(object)
        .map_err(|_| Unusable::Mistake("a value in its oauth has the wrong type".into()))?;

    let mut fill = |text: &str| filler.fill(text, Field::Value);
    let mut oauth = OAuthConfig::default();
    if let Some(id) = written.client_id {
        oauth.client_id = Some(fill(&id)?.expose().clone());
    }
    if let Some(secret) = written.client_secret {
        oauth.client_secret = Some(fill(secret.expose())?);
    }
    let scopes = written.scopes.map(|scopes| match scopes {
        Scopes::List(list) => list,
        Scopes::Words(words) => words.split_whitespace().map(String::from).collect(),
    });
    oauth.scopes = scopes.filter(|scopes| !scopes.is_empty());
    let at_port = written.callback_port.map(|port| format!("http://localhost:{port}/callback"));
    oauth.redirect_uri = written.redirect_uri.or(at_port);
    oauth.check().map_err(|error| Unusable::Mistake(format!("in its oauth, {error}")))?;
    Ok(Some(oauth).filter(|oauth| *oauth != OAuthConfig::default()))
}
