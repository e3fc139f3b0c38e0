//! The gateway's public health, readiness and metadata routes.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::response::{IntoResponse, Response};
use http::header::{AUTHORIZATION, CONTENT_TYPE, HOST};
use http::{HeaderValue, StatusCode, Uri, request::Parts, uri::Scheme};
use ig_store_traits::{Charge, StoreError, UnixMillis};
use serde_json::json;
use tokio::time::timeout;

use super::state::ServerState;
use super::{http_sse, message};
use crate::watch::LOST;

pub(super) const RESOURCE_METADATA: &str = "/.well-known/oauth-protected-resource";

const PROBE_TIMEOUT: Duration = Duration::from_secs(2);

/// The readiness probe is a write, because every call writes.
const PROBE: Charge =
    Charge { counter: [0; 32], amount: 1, limit: u64::MAX, window: None, expires_at: None };

/// `ig-client` tells this gateway from the Go one by `server`.
pub(super) async fn health() -> Response {
    const HEALTHY: &str =
        concat!(r#"{"status":"ok","server":"igctl","version":""#, env!("CARGO_PKG_VERSION"), "\"}");
    message::json(StatusCode::OK, HEALTHY)
}

/// Whether a call could be served now.
pub(super) async fn readiness(State(state): State<Arc<ServerState>>) -> Response {
    let pipeline = &state.dispatcher.pipeline;
    let stores = &pipeline.stores;
    let probe = async {
        stores.watch.check().await?;
        for store in stores.audit_probe.iter().chain([&stores.counters]) {
            let _ = store.charge(&[PROBE], UnixMillis(0)).await?;
        }
        Ok::<_, StoreError>(())
    };
    let (store, tool_server) = tokio::join!(
        timeout(PROBE_TIMEOUT, probe),
        timeout(PROBE_TIMEOUT, pipeline.upstreams.any_answers()),
    );
    let is_lost = matches!(&store, Ok(Err(error)) if error.is_loss());
    let store = matches!(store, Ok(Ok(_)));
    let tool_server = tool_server == Ok(true);
    // A gateway may serve models alone.
    let needs_none = pipeline.upstreams.servers().is_empty();
    let is_ready = store && (tool_server || needs_none) && !state.dispatcher.closing.is_cancelled();
    let status = if is_ready { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
    let mut report = json!({"ready": is_ready, "store": store, "tool_server": tool_server});
    if is_lost && let Some(members) = report.as_object_mut() {
        members.insert("detail".into(), LOST.into());
    }
    message::retry_after(message::json(status, report.to_string()), (!is_ready).then_some(1))
}

pub(super) async fn metrics(State(state): State<Arc<ServerState>>) -> Response {
    let kind = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    match &state.dispatcher.metrics {
        Some(metrics) => ([(CONTENT_TYPE, kind)], metrics.render()).into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}

/// RFC 9728: where to get a token for this gateway.
pub(super) async fn resource_metadata(
    State(state): State<Arc<ServerState>>,
    head: Parts,
) -> Response {
    let controls = state.dispatcher.pipeline.controls();
    let jwt = &controls.jwt;
    let jwt_issuer = Some(jwt.issuer.as_str()).filter(|issuer| !issuer.is_empty());
    let path = head.uri.path().strip_prefix(RESOURCE_METADATA).unwrap_or_default();
    let mut metadata = json!({
        "resource": resource(&state, &head, path),
        "authorization_servers": Vec::from_iter(state.signin_issuer().or(jwt_issuer)),
        "scopes_supported": controls.rules.scopes(),
        "bearer_methods_supported": ["header"],
    });
    // The RFC wants an empty list left out.
    if let Some(members) = metadata.as_object_mut() {
        members.retain(|_, value| *value != json!([]));
    }
    message::json(StatusCode::OK, metadata.to_string())
}

/// The `WWW-Authenticate` header that points a client to the metadata.
pub(super) fn challenge(
    state: &ServerState,
    head: &Parts,
    needed_scopes: Option<&str>,
) -> HeaderValue {
    let resource = resource(state, head, head.uri.path());
    let error = match needed_scopes {
        Some(scopes) => format!(r#"error="insufficient_scope", scope={scopes:?}, "#),
        None if head.headers.contains_key(AUTHORIZATION) => r#"error="invalid_token", "#.into(),
        None => String::new(),
    };
    let challenge = resource.parse::<Uri>().ok().and_then(|uri| {
        let path = uri.path().trim_end_matches('/');
        let url = format!("{}://{}{RESOURCE_METADATA}{path}", uri.scheme()?, uri.authority()?);
        format!("Bearer {error}resource_metadata={url:?}").try_into().ok()
    });
    challenge.unwrap_or(HeaderValue::from_static("Bearer"))
}

/// The gateway's public URL from the settings, or else the URL of the request.
fn resource(state: &ServerState, head: &Parts, path: &str) -> String {
    if let Some(public_url) = state.signin_issuer() {
        // A client compares the resource with the URL that it was given.
        let is_old_transport = [http_sse::STREAM, http_sse::MESSAGES].contains(&path);
        let path = if is_old_transport { http_sse::STREAM } else { "/mcp" };
        return format!("{public_url}{path}");
    }
    let controls = state.dispatcher.pipeline.controls();
    let jwt = &controls.jwt;
    let audience = Some(&jwt.audience).filter(|it| ig_client::transport::parse_url(it).is_ok());
    let scheme = head.extensions.get().unwrap_or(&Scheme::HTTP);
    let host = head.headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    jwt.resource
        .as_ref()
        .or(audience)
        .cloned()
        .unwrap_or_else(|| format!("{scheme}://{host}{path}"))
}
