//! Changes to a tool server's reply that keep the text of everything else.

use ig_core::{ErrorCode, canonical_json, strict::Members};
use serde_json::value::RawValue;

use crate::UpstreamError;
use crate::verdict::Answer;

/// The server's error as it is, unless it would pass for the gateway's own word: a refusal, or a
/// promise that the call did not run.
pub(super) fn relay(error: &str) -> Answer {
    #[derive(serde::Deserialize)]
    struct Coded {
        code: i64,
    }

    let is_plainly_theirs = serde_json::from_str(error).is_ok_and(|Coded { code }| {
        !(ErrorCode::ApprovalPending.code()..=ErrorCode::Capability.code()).contains(&code)
    }) && !error.contains("may_have_run");
    Answer::ToolServerError(match is_plainly_theirs {
        true => error.into(),
        false => format!(
            r#"{{"code":{},"message":"upstream error","data":{{"may_have_run":true,"error":{error}}}}}"#,
            ErrorCode::Internal.code()
        ),
    })
}

/// `object` with `key` set to the JSON `value`. Whatever the server put under that key, in any
/// case, is dropped, and every other value keeps its text.
pub(super) fn with_member(object: &str, key: &str, value: &str) -> Result<String, UpstreamError> {
    let Members::<&RawValue>(members) = serde_json::from_str(object)
        .map_err(|_| UpstreamError::malformed("a key is not Unicode"))?;
    let kept = members.iter().filter(|(name, _)| !unicase::eq(name.as_ref(), key));
    let kept = kept.map(|(name, value)| (name.as_ref(), value.get()));

    let mut out = String::with_capacity(object.len() + key.len() + value.len() + 8);
    for (name, value) in kept.chain([(key, value)]) {
        out.push(if out.is_empty() { '{' } else { ',' });
        canonical_json::write_string(&mut out, name);
        out.push(':');
        out.push_str(value);
    }
    out.push('}');
    Ok(out)
}
