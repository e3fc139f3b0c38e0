//! Joins the gateway's spans to its caller's trace, by W3C Trace Context.

use std::borrow::Cow;

use http::HeaderMap;
use ig_mcp::Fields;
use tracing::Span;

/// The name of both the header and the key in `_meta`.
const TRACEPARENT: &str = "traceparent";

const IS_ON: bool = cfg!(feature = "opentelemetry");

pub(crate) fn in_headers(headers: &HeaderMap) -> Option<&str> {
    IS_ON.then(|| headers.get(TRACEPARENT)?.to_str().ok())?
}

/// The `traceparent` in `_meta`. It describes the call itself, so it overrides the header, which
/// describes the HTTP request.
pub(crate) fn in_meta<'a>(meta: &'a Fields<'_>) -> Option<Cow<'a, str>> {
    IS_ON.then(|| meta.get_string(TRACEPARENT))?
}

/// Call it before `span` has a child. A malformed `traceparent` is ignored, as the standard asks.
#[cfg(feature = "opentelemetry")]
pub(crate) fn join(span: &Span, traceparent: Option<&str>) {
    use std::collections::HashMap;

    use opentelemetry::propagation::TextMapPropagator;
    use opentelemetry_sdk::propagation::TraceContextPropagator;
    use tracing_opentelemetry::OpenTelemetrySpanExt;

    let Some(traceparent) = traceparent.filter(|_| !span.is_disabled()) else { return };
    let carrier = HashMap::from([(TRACEPARENT.to_owned(), traceparent.to_owned())]);
    // It fails only if no spans are exported.
    let _ = span.set_parent(TraceContextPropagator::new().extract(&carrier));
}

#[cfg(not(feature = "opentelemetry"))]
pub(crate) fn join(_: &Span, _: Option<&str>) {}
