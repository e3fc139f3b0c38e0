use std::task::{Context, Poll};

use futures_util::future::{BoxFuture, Either};
use http::{Method, Request, Response};
use http_body::Body;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use ig_core::strict::{Object, Unambiguous};
use ig_gate_traits::PluginError;
use serde::{Deserialize, de::DeserializeSeed};
use serde_json::Value;
use tower_layer::Layer;
use tower_service::Service;

use crate::{AgentService, Envelope, Reason, Rejection};

/// Where [`ToolCallLayer`] takes calls.
pub const TOOL_CALL_PATH: &str = "/__aihu/tools/call";

/// The deepest that `serde_json` reads.
const MAX_DEPTH: usize = 127;

/// Answers `POST /__aihu/tools/call` with `{"tool", "params"}`, and passes every other request on.
#[derive(Clone, Debug)]
pub struct ToolCallLayer {
    service: AgentService,
    max_body_bytes: usize,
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
        Self { service: service.clone(), max_body_bytes: 8 << 20 }
    }

    /// Answers 413 to a longer body. The default is 8 MiB.
    #[must_use]
    pub fn max_body_bytes(self, max_body_bytes: usize) -> Self {
        Self { max_body_bytes, ..self }
    }

    async fn handle(self, request: Request<impl Body<Error: Into<PluginError>>>) -> Envelope {
        let (mut head, body) = request.into_parts();
        match self.read(body).await {
            Ok(Call { tool, params }) => {
                let context = super::context(&self.service, &mut head).await;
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
        Unambiguous::new(MAX_DEPTH)
            .deserialize(&mut serde_json::Deserializer::from_slice(&json))
            .and_then(|()| serde_json::from_slice(&json))
            .map(|Object(call)| call)
            .map_err(|error| Rejection::explained(Reason::BadRequest, error))
    }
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
        Either::Left(Box::pin(async move { Ok(super::respond(&layer.handle(request).await)) }))
    }
}
