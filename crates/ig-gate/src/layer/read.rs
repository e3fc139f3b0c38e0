use std::sync::Arc;
use std::task::{Context, Poll};

use futures_util::future::BoxFuture;
use http::header::{CACHE_CONTROL, USER_AGENT, VARY};
use http::{HeaderMap, HeaderValue, Request, Response};
use tower_layer::Layer;
use tower_service::Service;

use super::{auth::request_context, response::respond};
use crate::{AgentService, EmissionQuery, EnforcementTier, Envelope, ReadPolicy};

/// Enforces a [`ReadPolicy`] on the routes that it wraps.
///
/// A request that passes has its [`Principal`](crate::Principal) and its
/// [`EntitlementMemo`](crate::EntitlementMemo) in its extensions. The response is marked so that a
/// shared cache does not hand it to a caller who would be refused.
///
/// ```
/// use axum::{Router, routing::get};
/// use ig_gate::{ReadPolicy, layer::ReadLayer};
///
/// # let service = ig_gate::AgentServiceBuilder::new().build()?;
/// let catalog = get(async || "tea, cake").layer(ReadLayer::new(&service, ReadPolicy::Agents));
/// let app: Router = Router::new().route("/catalog", catalog);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct ReadLayer {
    service: AgentService,
    policy: Arc<ReadPolicy>,
}

/// The middleware of a [`ReadLayer`].
#[derive(Clone, Debug)]
pub struct ReadGuard<S> {
    layer: ReadLayer,
    inner: S,
}

impl ReadLayer {
    /// Enforces `policy` with the plugins of `service`.
    pub fn new(service: &AgentService, policy: ReadPolicy) -> Self {
        Self { service: service.clone(), policy: Arc::new(policy) }
    }
}

impl<S> Layer<S> for ReadLayer {
    type Service = ReadGuard<S>;

    fn layer(&self, inner: S) -> Self::Service {
        ReadGuard { layer: self.clone(), inner }
    }
}

impl<S, In, Out> Service<Request<In>> for ReadGuard<S>
where
    S: Service<Request<In>, Response = Response<Out>, Future: Send> + Clone + Send + 'static,
    In: Send + 'static,
    Out: From<String>,
{
    type Response = S::Response;
    type Error = S::Error;
    type Future = BoxFuture<'static, Result<S::Response, S::Error>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, request: Request<In>) -> Self::Future {
        // Only the service that was polled is ready, so take it and leave the clone in its place.
        let Self { layer: ReadLayer { service, policy }, mut inner } =
            std::mem::replace(self, self.clone());
        Box::pin(async move {
            let (mut head, body) = request.into_parts();
            let context = request_context(&service, &mut head).await;
            let user_agent =
                head.headers.get(USER_AGENT).map(|it| String::from_utf8_lossy(it.as_bytes()));
            match service.authorize_read(&policy, user_agent.as_deref(), &context).await {
                Ok(principal) => head.extensions.insert(principal),
                Err(rejection) => return Ok(respond(&Envelope::Rejected(rejection))),
            };
            let mut response = inner.call(Request::from_parts(head, body)).await?;
            limit_caching(&policy, response.headers_mut());
            Ok(response)
        })
    }
}

fn limit_caching(policy: &ReadPolicy, headers: &mut HeaderMap) {
    if *policy == ReadPolicy::All {
        return;
    }
    match EmissionQuery::Read(policy).tier() {
        EnforcementTier::Compliance => {
            headers.append(VARY, HeaderValue::from_static("user-agent, authorization, cookie"));
        }
        EnforcementTier::Hard => {
            headers.insert(CACHE_CONTROL, private_cache_control(headers));
        }
    }
}

/// Returns the response's `Cache-Control`, changed so that no shared cache may keep it.
fn private_cache_control(headers: &HeaderMap) -> HeaderValue {
    let mut directives = Vec::new();
    for value in headers.get_all(CACHE_CONTROL) {
        let Ok(value) = value.to_str() else { continue };
        for directive in value.split(',').map(str::trim) {
            if !concerns_shared_caches(directive) {
                directives.push(directive);
            }
        }
    }
    directives.push("private");
    directives.join(", ").try_into().unwrap_or(HeaderValue::from_static("private"))
}

fn concerns_shared_caches(directive: &str) -> bool {
    let name = directive.split_once('=').map_or(directive, |(name, _)| name);
    ["public", "s-maxage", "private"].iter().any(|known| name.eq_ignore_ascii_case(known))
}
