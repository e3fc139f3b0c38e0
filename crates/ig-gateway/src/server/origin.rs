//! Lets the pages of allowed origins use a browser to reach the gateway, and no others.

use std::{sync::Arc, time::Duration};

use axum::extract::{Request, State};
use axum::{middleware::Next, response::Response};
use http::header::{HOST, ORIGIN, RETRY_AFTER, WWW_AUTHENTICATE};
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, uri::Authority};
use ig_mcp::header;
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};

use super::message;
use super::state::ServerState;

/// How long a browser may keep the answer to a preflight.
const PREFLIGHT_LIFETIME: Duration = Duration::from_mins(10);

pub(super) async fn refuse_foreign(
    state: State<Arc<ServerState>>,
    request: Request,
    next: Next,
) -> Response {
    let headers = request.headers();
    let is_known = |origin| is_allowed(&state, origin) || is_own(origin, headers).unwrap_or(false);
    if !headers.get_all(ORIGIN).iter().all(is_known) {
        let reason = "this Origin is not in the gateway's allowed_origins";
        return message::error(StatusCode::FORBIDDEN, reason);
    }
    next.run(request).await
}

/// Answers CORS preflights, and lets an allowed page read its replies. Cookies are never allowed.
pub(super) fn cors(state: Arc<ServerState>) -> CorsLayer {
    CorsLayer::new()
        .allow_origin(AllowOrigin::predicate(move |origin, _| is_allowed(&state, origin)))
        .allow_methods([Method::GET, Method::POST, Method::DELETE])
        // A tool can ask for arguments to be mirrored in headers of any name.
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers([HeaderName::from_static(header::SESSION), RETRY_AFTER, WWW_AUTHENTICATE])
        .max_age(PREFLIGHT_LIFETIME)
}

fn is_allowed(state: &ServerState, origin: &HeaderValue) -> bool {
    let is_same = |allowed: &String| {
        allowed.trim_end_matches('/').as_bytes().eq_ignore_ascii_case(origin.as_bytes())
    };
    state.allowed_origins.iter().any(is_same)
}

/// Only a loopback name counts: with DNS rebinding, any other can match the `Host` header.
fn is_own(origin: &HeaderValue, headers: &HeaderMap) -> Option<bool> {
    let origin = origin.to_str().ok()?;
    let origin = origin.strip_prefix("http://").or(origin.strip_prefix("https://"))?;
    let origin: Authority = origin.parse().ok()?;
    let host: Authority = headers.get(HOST)?.as_bytes().try_into().ok()?;
    Some(
        matches!(origin.host(), "localhost" | "127.0.0.1" | "[::1]")
            && origin.port_u16() == host.port_u16(),
    )
}
