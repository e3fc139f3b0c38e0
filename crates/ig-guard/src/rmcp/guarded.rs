//! The wrapper, and the checks that its methods share.

use std::fmt;

use http::{header::AUTHORIZATION, request::Parts};
use ig_core::SecretString;
use ig_core::header::bearer_token_any_case;
use rmcp::model::Extensions;
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use serde_json::Value;

use super::refusal;
use crate::steps::{self, Operation};
use crate::{Arguments, Caller, Error, Guard};

/// Resources and prompts are guarded as calls of two tools with these names.
pub(super) const RESOURCES: Operation<'_> = Operation::Feature("resources/read");
pub(super) const PROMPTS: Operation<'_> = Operation::Feature("prompts/get");

pub(super) type Context = RequestContext<RoleServer>;

/// An `rmcp` server behind a [`Guard`]. Serve it in place of the server itself.
///
/// Every request needs a token, in its `Authorization: Bearer` header. Calls are admitted, and lists
/// show only what the token allows. The server finds the [`Caller`] in the request's extensions.
///
/// Resources and prompts count as calls of the tools `resources/read` and `prompts/get`, and a
/// method of your own as a call of a tool with its name.
#[derive(Clone)]
pub struct Guarded<S> {
    guard: Guard,
    pub(super) server: S,
    token: SecretString,
}

impl<S> Guarded<S> {
    /// Puts `server` behind `guard`. Give each session a clone of one guard.
    pub fn new(guard: Guard, server: S) -> Self {
        Self { guard, server, token: SecretString::default() }
    }

    /// Sets the caller's token for a transport with no headers, such as stdio. A request that came
    /// over HTTP never uses it.
    #[must_use]
    pub fn with_token(self, token: impl Into<SecretString>) -> Self {
        Self { token: token.into(), ..self }
    }

    /// Checks the token, and inserts its caller into `extensions`.
    pub(super) async fn authenticate(
        &self,
        extensions: &mut Extensions,
    ) -> Result<Caller, ErrorData> {
        let caller = self.guard.authenticate(self.bearer(extensions)).await;
        let caller = caller.map_err(refusal::of_request)?;
        extensions.insert(caller.clone());
        Ok(caller)
    }

    /// Checks the request and charges for it.
    pub(super) async fn admit(
        &self,
        operation: Operation<'_>,
        arguments: impl Arguments,
        context: &mut Context,
    ) -> Result<(), Error> {
        let bearer = self.bearer(&context.extensions);
        let admitted = self.guard.admit_operation(bearer, operation, arguments).await?;
        context.extensions.insert(admitted.caller().clone());
        Ok(())
    }

    /// Checks a request that spends no budget, since clients repeat it on their own.
    pub(super) async fn admit_free(
        &self,
        operation: Operation<'_>,
        arguments: &Value,
        context: &mut Context,
    ) -> Result<(), ErrorData> {
        let caller = self.authenticate(&mut context.extensions).await?;
        check_free(&caller, operation, arguments)
    }

    /// Returns the bearer token. It is empty if the header is missing, or is repeated, since a
    /// proxy might have checked a different copy.
    fn bearer<'a>(&'a self, extensions: &'a Extensions) -> &'a str {
        let Some(head) = extensions.get::<Parts>() else { return self.token.expose() };
        let mut values = head.headers.get_all(AUTHORIZATION).iter();
        let only = values.next().filter(|_| values.next().is_none());
        only.and_then(|value| bearer_token_any_case(value.to_str().ok()?).ok()).unwrap_or_default()
    }
}

pub(super) fn check_free(
    caller: &Caller,
    operation: Operation<'_>,
    arguments: &Value,
) -> Result<(), ErrorData> {
    let permitted = caller.cached.permit(operation, caller.price_of(operation), steps::now());
    let checked = permitted.and_then(|_unpaid| caller.check_arguments(operation, arguments));
    checked.map_err(refusal::of_request)
}

/// Whether a list shows the resource or prompt that `arguments` name.
pub(super) fn is_shown(caller: &Caller, operation: Operation<'_>, arguments: &Value) -> bool {
    caller.may_use(operation) && caller.check_arguments(operation, arguments).is_ok()
}

impl<S> fmt::Debug for Guarded<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Guarded").field("guard", &self.guard).finish_non_exhaustive()
    }
}
