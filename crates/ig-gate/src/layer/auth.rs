//! Extracts the credential and session from an HTTP request.

use http::{header::AUTHORIZATION, request::Parts};
use ig_core::header::bearer_token_any_case;

use crate::{AgentService, AgentServiceBuilder, RequestContext};

impl AgentServiceBuilder {
    /// Tells the layers how to find a request's credential: [`bearer_auth`], or your own function.
    ///
    /// Without one every request is anonymous. The future cannot borrow, so copy what it needs:
    ///
    /// ```
    /// # use ig_gate::*;
    /// # let builder = AgentService::builder(BindingRegistry::default().view());
    /// let builder = builder.resolve_auth(|head| {
    ///     let jwt = head.headers.get("x-agent-token").and_then(|it| Some(it.to_str().ok()?.into()));
    ///     async move { RequestContext { jwt, ..RequestContext::default() } }
    /// });
    /// ```
    pub fn resolve_auth<F>(mut self, resolve: impl Fn(&Parts) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = RequestContext> + Send + 'static,
    {
        self.gate.resolve_auth = Some(Box::new(move |head| Box::pin(resolve(head))));
        self
    }
}

/// Takes the credential from a request's one `Authorization: Bearer` header, and its session from
/// a [`Session`](crate::Session) that your own middleware put in its extensions.
pub fn bearer_auth(head: &Parts) -> std::future::Ready<RequestContext> {
    std::future::ready(RequestContext {
        jwt: only_bearer(head).map(Into::into),
        session: head.extensions.get().cloned(),
        ..RequestContext::default()
    })
}

/// Returns `None` if the header is repeated, since a proxy might have checked a different copy.
fn only_bearer(head: &Parts) -> Option<&str> {
    let mut values = head.headers.get_all(AUTHORIZATION).iter();
    let value = values.next()?;
    if values.next().is_some() {
        return None;
    }
    bearer_token_any_case(value.to_str().ok()?).ok()
}

pub(super) async fn request_context(service: &AgentService, head: &mut Parts) -> RequestContext {
    let mut context = match &service.0.resolve_auth {
        Some(resolve) => resolve(head).await,
        None => RequestContext::default(),
    };
    // Every layer and handler of one request shares its memo.
    let memo = context
        .entitlement_memo
        .take()
        .or_else(|| head.extensions.get().cloned())
        .unwrap_or_default();
    head.extensions.insert(memo.clone());
    context.entitlement_memo = Some(memo);
    context.url.get_or_insert_with(|| head.uri.to_string());
    context
}
