//! Asks the tool server, and turns its reply into the caller's answer.

use std::time::Instant;

use ig_core::{ErrorCode, canonical_json, strict::Members};
use serde_json::value::RawValue;

use super::{Caller, Charged, Pipeline, budget, capability};
use crate::UpstreamError;
use crate::upstream::ToolPage;
use crate::verdict::{Answer, Verdict};

pub(super) async fn call_tool(
    pipeline: &Pipeline,
    charged: Charged<'_>,
    started: Instant,
) -> Verdict {
    match pipeline.upstream.call_tool(&charged).await {
        Ok(Ok(result)) => {
            let latency = started.elapsed().as_millis();
            let note =
                format!(r#"{{"decision":"allow","reason":"forwarded","latency_ms":{latency}}}"#);
            Ok(with_member(&result, "_intentgate", &note)?)
        }
        Ok(Err(error)) => Ok(relay(&error)),
        Err(error) => {
            if !error.may_have_run() {
                budget::refund(pipeline, charged).await;
            }
            Err(error.into())
        }
    }
}

/// One page of the server's tools, without those that the caller's token refuses.
pub(super) async fn list_tools(
    pipeline: &Pipeline,
    caller: &Caller<'_>,
    cursor: Option<&str>,
) -> Verdict {
    let result = match pipeline.upstream.list_tools(cursor).await? {
        Ok(result) => result,
        Err(error) => return Ok(relay(&error)),
    };
    let tools = ToolPage::read(&result)?.tools;
    let may_call = capability::tool_filter(caller);
    let permitted = tools.iter().filter(|tool| may_call(&tool.name));
    let mut list = String::new();
    canonical_json::write_array(&mut list, permitted, |out, tool| {
        out.push_str(tool.definition.get())
    });
    Ok(with_member(&result, "tools", &list)?)
}

/// The server's error as it is, unless it would pass for the gateway's own word: a refusal, or a
/// promise that the call did not run.
fn relay(error: &RawValue) -> Answer {
    #[derive(serde::Deserialize)]
    struct Coded {
        code: i64,
    }

    let is_plainly_theirs = serde_json::from_str(error.get()).is_ok_and(|Coded { code }| {
        !(ErrorCode::ApprovalPending.code()..=ErrorCode::Capability.code()).contains(&code)
    }) && !error.get().contains("may_have_run");
    Answer::ToolServerError(match is_plainly_theirs {
        true => error.get().into(),
        false => format!(
            r#"{{"code":{},"message":"upstream error","data":{{"may_have_run":true,"error":{error}}}}}"#,
            ErrorCode::Internal.code()
        ),
    })
}

/// `object` with `key` set to the JSON `value`. Whatever the server put under that key, in any
/// case, is dropped, and every other value keeps its text.
fn with_member(object: &RawValue, key: &str, value: &str) -> Result<Answer, UpstreamError> {
    let Members::<&RawValue>(members) =
        serde_json::from_str(object.get()).map_err(UpstreamError::malformed)?;
    let kept = members.iter().filter(|(name, _)| !unicase::eq(name.as_ref(), key));
    let kept = kept.map(|(name, value)| (name.as_ref(), value.get()));

    let mut out = String::with_capacity(object.get().len() + key.len() + value.len() + 8);
    for (name, value) in kept.chain([(key, value)]) {
        out.push(if out.is_empty() { '{' } else { ',' });
        canonical_json::write_string(&mut out, name);
        out.push(':');
        out.push_str(value);
    }
    out.push('}');
    Ok(Answer::Result(out))
}
