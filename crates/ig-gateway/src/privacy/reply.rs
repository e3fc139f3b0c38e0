//! Protects a tool server's reply: all of it but the protocol's own fields and binary data.

use std::ops::Range;

use ig_mcp::{Fields, RawObject};
use ig_privacy::{Action, EntityType, Error, JsonText, PolicyConfig, Secrets, Session};

use super::markers::after_blocking;
use super::pieces::{PART_LOST, Pieces};
use super::{blobs::Blobs, redactor::Blocking, shape::Shape};

const HIDDEN_HOST: &str = "hidden.invalid";

/// Blocks secrets, puts `uri_prefix` before each resource's URI and, with a `session`, hides
/// personal data.
pub(crate) async fn protect(
    blocking: &Blocking,
    session: Option<&Session>,
    shape: Shape,
    mut reply: RawObject<'_>,
    uri_prefix: &str,
) -> Result<Fields<'static>, Error> {
    // This comes first, since a detector might replace only a part of a secret.
    let blocked = blocking.secrets.block(&JsonText(reply.text()))?;
    let has_blocked = blocked.is_some();
    if let Some(blocked) = blocked {
        reply = RawObject::from_text(blocked).map_err(|_| PART_LOST)?;
    }
    let keeping_markers = session.filter(|_| has_blocked).map(after_blocking);
    let session = keeping_markers.as_ref().or(session);
    if let Some(blobs) = Blobs::of(reply.text(), blocking) {
        if blobs.have_text() {
            // The session learns the values outside the blobs, and so catches them inside too.
            Box::pin(protect_pieces(session, Pieces::of(shape, reply.text())?, "")).await?;
        }
        if let Some(changed) = Box::pin(blobs.protect(reply.text(), blocking, session)).await? {
            reply = RawObject::from_text(changed).map_err(|_| PART_LOST)?;
        }
    }
    if session.is_none() && uri_prefix.is_empty() && !has_blocked {
        return Ok(reply.fields().into_owned());
    }
    let pieces = Pieces::of(shape, reply.text())?;
    // It may be large, and the pieces have all of it.
    drop(reply);
    protect_pieces(session, pieces, uri_prefix).await
}

async fn protect_pieces(
    session: Option<&Session>,
    mut pieces: Pieces,
    uri_prefix: &str,
) -> Result<Fields<'static>, Error> {
    if let Some(session) = session {
        pieces.data = session.protect_json_texts(pieces.data).await?;
        if !pieces.uris.is_empty() {
            pieces.uris = Box::pin(protect_uris(session, &pieces.uris)).await?;
        }
    }
    for uri in &mut pieces.uris {
        if host_of(uri).is_some_and(|host| host.contains(Secrets::MARKER)) {
            hide_host(uri);
        }
    }
    pieces.join(uri_prefix)
}

/// Protects URIs while keeping them valid, because clients reject a whole result over one invalid
/// URI.
///
/// A placeholder is not a valid host. So an IP address is left visible, and any other hidden host
/// is replaced by one that does not resolve.
async fn protect_uris(session: &Session, uris: &[String]) -> Result<Vec<String>, Error> {
    let open_hosts = session
        .policy()
        .layered(PolicyConfig::new().action(EntityType::IP_ADDRESS, Action::Public));
    let session = session.with_policy(open_hosts.as_ref().unwrap_or(session.policy()));
    let mut protected = session.protect_json_texts(uris.to_vec()).await?;
    for (uri, original) in protected.iter_mut().zip(uris) {
        if host_of(uri) != host_of(original) {
            hide_host(uri);
        }
    }
    Ok(protected)
}

fn hide_host(uri: &mut String) {
    if let Some(host) = host_range(uri) {
        uri.replace_range(host, HIDDEN_HOST);
    }
}

fn host_of(uri: &str) -> Option<&str> {
    uri.get(host_range(uri)?)
}

/// Where a URI that is written as a JSON string has its user, host and port.
fn host_range(uri: &str) -> Option<Range<usize>> {
    let start = uri.find("://")? + "://".len();
    Some(start..start + uri.get(start..)?.find(['/', '?', '#', '"', '\\'])?)
}
