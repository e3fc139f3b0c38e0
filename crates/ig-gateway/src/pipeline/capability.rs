//! Whether the token's caveats allow the request.

use ig_capability::{Context, Quota, QuotaKind};
use ig_core::{ErrorCode, system};

use super::{Caller, Pipeline};
use crate::{request::ToolCall, verdict::Denial};

/// A call that no caveat refuses.
pub(super) struct Permitted<'a> {
    caller: &'a Caller<'a>,
    call: ToolCall<'a>,
    budgets: Vec<Quota>,
}

impl<'a> Permitted<'a> {
    pub(super) fn caller(&self) -> &Caller<'a> {
        self.caller
    }

    /// The call, and the `max_calls` caveats that it must still be charged to.
    pub(super) fn into_parts(self) -> (ToolCall<'a>, Vec<Quota>) {
        (self.call, self.budgets)
    }
}

pub(super) fn check<'a>(
    pipeline: &Pipeline,
    caller: &'a Caller<'a>,
    call: ToolCall<'a>,
) -> Result<Permitted<'a>, Denial> {
    let context = Context::tool_call(&call.name, system::unix_seconds());
    let quotas = caller.token().check(&context).map_err(refuse)?;
    let budgets = quotas.iter().map(enforceable).collect::<Result<_, _>>()?;

    // A server that ignores case would run a tool whose real name was never checked.
    if let Some(listed) = pipeline.upstream.tools().other_spelling(&call.name) {
        let reason = format_args!("the tool server spells {:?} as {listed:?}", call.name);
        return Err(Denial::refused(ErrorCode::InvalidParams, reason));
    }
    Ok(Permitted { caller, call, budgets })
}

pub(super) fn check_without_tool(caller: &Caller<'_>) -> Result<(), Denial> {
    caller.token().check(&Context::without_tool(system::unix_seconds())).map(drop).map_err(refuse)
}

/// Tells which tools the caller could call now.
pub(super) fn tool_filter(caller: &Caller<'_>) -> impl Fn(&str) -> bool {
    let (token, now) = (caller.token(), system::unix_seconds());
    // Each quota costs a hash, and none depends on the tool.
    let can_pay = token.check(&Context::without_tool(now)).is_ok_and(|quotas| {
        quotas.iter().all(|quota| quota.limit > 0 && enforceable(quota).is_ok())
    });
    move |tool| can_pay && token.check(&Context::tool_call(tool, now)).is_ok()
}

fn enforceable(quota: Quota) -> Result<Quota, Denial> {
    let lacking = match quota.kind {
        QuotaKind::Calls => return Ok(quota),
        QuotaKind::CallsPerMinute => "rate limiter",
        QuotaKind::CentsPerMinute => "prices",
    };
    Err(refuse(format_args!("{quota}: cannot be enforced, as this gateway has no {lacking}")))
}

pub(super) fn refuse(reason: impl ToString) -> Denial {
    Denial::refused(ErrorCode::Capability, reason)
}
