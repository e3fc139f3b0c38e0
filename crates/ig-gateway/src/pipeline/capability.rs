//! Whether the token's caveats allow the request.

use ig_capability::ConfinedPath;
use ig_core::ErrorCode;
use ig_guard::steps::{self, Bill, Operation};
use ig_mcp::CallKind;

use super::call::Call;
use super::restore::Restored;
use crate::caller::Caller;
use crate::controls::Rule;
use crate::time;
use crate::verdict::{Denial, Part};

/// Proof that no caveat refuses the tool. The token's budgets must still be charged.
pub(super) struct Permitted(Bill);

/// Proof that no caveat refuses the arguments, in the form that the tool will get them.
pub(super) struct Bounded(());

impl Permitted {
    pub(super) fn into_bill(self) -> Bill {
        self.0
    }
}

pub(super) fn check(call: &Call<'_>) -> Result<Permitted, Denial> {
    let Some(cached) = call.caller.cached_token() else { return Ok(Permitted(Bill::default())) };
    let operation = operation(call.request.kind, call.request.name);
    Ok(Permitted(cached.permit(operation, call.rule.price_cents, time::now())?))
}

pub(super) async fn check_arguments(
    call: &Call<'_>,
    restored: &Restored<'_>,
) -> Result<Bounded, Denial> {
    if let Some(token) = call.caller.token() {
        if restored.holds_values() {
            token.check_ranges(call.request.name, call.request.arguments.text()).map_err(refuse)?;
        }
        let arguments = restored.arguments().text();
        token.check_arguments(call.request.name, arguments).map_err(refuse)?;
        if call.server.is_some_and(|server| server.is_child()) {
            let paths = token.confined_paths(call.request.name, arguments).map_err(refuse)?;
            if !paths.is_empty() {
                check_links(paths).await?;
            }
        }
    }
    Ok(Bounded(()))
}

async fn check_links(paths: Vec<ConfinedPath>) -> Result<(), Denial> {
    // A folder may be on a network, and slow to answer.
    let search = tokio::task::spawn_blocking(move || steps::check_links(paths));
    Ok(search.await.map_err(|cause| Denial::outage(Part::FileSystem, cause))??)
}

pub(super) fn check_without_tool(caller: &Caller<'_>) -> Result<(), Denial> {
    let Some(cached) = caller.cached_token() else { return Ok(()) };
    Ok(cached.check_usable(time::now())?)
}

/// Tells which tools the caller's token could call now, with the right arguments.
pub(super) fn tool_filter(caller: &Caller<'_>) -> impl Fn(CallKind, &str, &Rule<'_>) -> bool {
    let cached = caller.cached_token();
    let now = time::now();
    move |kind, tool, rule| {
        cached.is_none_or(|cached| cached.allows(operation(kind, tool), rule.price_cents, now))
    }
}

fn operation(kind: CallKind, name: &str) -> Operation<'_> {
    match kind {
        CallKind::Tool => Operation::Tool(name),
        CallKind::Read
        | CallKind::Subscribe
        | CallKind::CompleteUri
        | CallKind::Prompt
        | CallKind::CompletePrompt => Operation::Feature(name),
    }
}

pub(super) fn refuse(reason: impl ToString) -> Denial {
    Denial::refused(ErrorCode::Capability, reason)
}
