//! The private reader of redirect addresses, for its target in `xtask/fuzz`.

use super::clients::ClientMetadata;

/// Where the code `abc` would be sent, if a client that has `registered` one address may use `asked`.
pub fn redirect(registered: &str, asked: &str) -> Option<String> {
    let json = serde_json::json!({"redirect_uris": [registered]}).to_string();
    let client = ClientMetadata::parse(json.as_bytes()).ok()?.into_client("id".into()).ok()?;
    Some(client.redirect_uri(asked).ok()?.with_query(&[("code", "abc")]))
}
