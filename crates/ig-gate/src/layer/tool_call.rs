use std::task::{Context, Poll};

use futures_util::future::{BoxFuture, Either};
use http::header::{CONTENT_TYPE, ORIGIN};
use http::{HeaderMap, Method, Request, Response};
use http_body::Body;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use ig_core::strict::{Object, Unambiguous};
use ig_gate_traits::PluginError;
use serde::{Deserialize, de::DeserializeSeed};
use serde_json::Value;
use tower_layer::Layer;
use tower_service::Service;

use super::{auth::request_context, response::respond};
use crate::{AgentService, Envelope, Reason, Rejection};

/// Where [`ToolCallLayer`] takes calls.
pub const TOOL_CALL_PATH: &str = "/__aihu/tools/call";

/// Answers `POST /__aihu/tools/call` with `{"tool", "params"}`, and passes every other request on.
///
/// In axum, apply it last: a later `merge` or `fallback` replaces the route that it wraps.
///
/// ```
/// use ig_gate::layer::{ToolCallLayer, bearer_auth};
///
/// let service = ig_gate::AgentServiceBuilder::new().resolve_auth(bearer_auth).build()?;
/// let app: axum::Router = axum::Router::new().layer(ToolCallLayer::new(&service));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct ToolCallLayer {
    service: AgentService,
    max_body_bytes: usize,
    max_values: usize,
}

/// The middleware of a [`ToolCallLayer`].
#[derive(Clone, Debug)]
pub struct ToolCalls<S> {
    layer: ToolCallLayer,
    inner: S,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Call {
    tool: String,
    #[serde(default)]
    params: Value,
}

impl ToolCallLayer {
    /// Serves the tools of `service`.
    pub fn new(service: &AgentService) -> Self {
        Self { service: service.clone(), max_body_bytes: 8 << 20, max_values: 50_000 }
    }

    /// Answers 413 to a longer body. The default is 8 MiB.
    #[must_use]
    pub fn max_body_bytes(self, max_body_bytes: usize) -> Self {
        Self { max_body_bytes, ..self }
    }

    /// Answers 413 to a body with more JSON values. The default is 50,000: once read, a value can
    /// take a hundred times the memory of its text.
    #[must_use]
    pub fn max_values(self, max_values: usize) -> Self {
        Self { max_values, ..self }
    }

    async fn handle(self, request: Request<impl Body<Error: Into<PluginError>>>) -> Envelope {
        let (mut head, body) = request.into_parts();
        if could_be_a_cross_site_form(&head.headers) {
            let detail = "a browser must send Content-Type: application/json";
            return Envelope::Rejected(Rejection::explained(Reason::BadRequest, detail));
        }
        match self.read(body).await {
            Ok(Call { tool, params }) => {
                let context = request_context(&self.service, &mut head).await;
                self.service.handle_tool_call(&tool, params, &context).await
            }
            Err(rejection) => Envelope::Rejected(rejection),
        }
    }

    async fn read(&self, body: impl Body<Error: Into<PluginError>>) -> Result<Call, Rejection> {
        let limit = self.max_body_bytes;
        let json = match Limited::new(body, limit).collect().await {
            Ok(json) => json.to_bytes(),
            Err(error) if error.is::<LengthLimitError>() => {
                let detail = format_args!("the request is longer than the limit of {limit} bytes");
                return Err(Rejection::explained(Reason::PayloadTooLarge, detail));
            }
            Err(_) => return Err(Rejection::explained(Reason::BadRequest, "the body is cut off")),
        };
        // Truncate the parser's message, because it may quote a body of any size.
        let malformed = |error: serde_json::Error| {
            Rejection::explained(Reason::BadRequest, format_args!("{:.300}", error.to_string()))
        };
        let values = Unambiguous::new(Unambiguous::READABLE_DEPTH)
            .deserialize(&mut serde_json::Deserializer::from_slice(&json));
        if values.map_err(malformed)? > self.max_values {
            let detail = format_args!(
                "the request has more than the limit of {} JSON values",
                self.max_values
            );
            return Err(Rejection::explained(Reason::PayloadTooLarge, detail));
        }
        serde_json::from_slice(&json).map(|Object(call)| call).map_err(malformed)
    }
}

/// Detects possible CSRF. Any page can make a browser post a form or plain text, but a JSON request
/// needs a CORS preflight.
fn could_be_a_cross_site_form(headers: &HeaderMap) -> bool {
    let media_type =
        headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()?.split(';').next());
    headers.contains_key(ORIGIN)
        && !media_type.is_some_and(|it| it.trim().eq_ignore_ascii_case("application/json"))
}

impl<S> Layer<S> for ToolCallLayer {
    type Service = ToolCalls<S>;

    fn layer(&self, inner: S) -> Self::Service {
        ToolCalls { layer: self.clone(), inner }
    }
}

impl<S, In, Out> Service<Request<In>> for ToolCalls<S>
where
    S: Service<Request<In>, Response = Response<Out>>,
    In: Body<Data: Send, Error: Into<PluginError>> + Send + 'static,
    Out: From<String>,
{
    type Response = S::Response;
    type Error = S::Error;
    type Future = Either<BoxFuture<'static, Result<S::Response, S::Error>>, S::Future>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, request: Request<In>) -> Self::Future {
        if request.method() != Method::POST || request.uri().path() != TOOL_CALL_PATH {
            return Either::Right(self.inner.call(request));
        }
        let layer = self.layer.clone();
        Either::Left(Box::pin(async move { Ok(respond(&layer.handle(request).await)) }))
    }
}
