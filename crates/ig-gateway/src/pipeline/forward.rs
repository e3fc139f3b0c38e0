//! Runs the tool, and turns its reply into the caller's answer.

use std::borrow::Cow;

use ig_privacy::{Error, Session};
use serde_json::value::RawValue;

use super::rewrite::{relay, with_member};
use super::{Call, Recorded, Stage, Trace, budget};
use crate::UpstreamError;
use crate::privacy::{self, Shape};
use crate::verdict::{Answer, Denial, Verdict};

pub(super) async fn call_tool(
    call: &Call<'_>,
    recorded: Recorded<'_>,
    trace: &mut Trace<'_>,
) -> Verdict {
    let reply = match call.pipeline.upstream.call_tool(&recorded).await {
        Ok(reply) => reply,
        Err(error) => {
            if !error.may_have_run() {
                budget::refund(call.pipeline, &recorded.proofs().charged).await;
            }
            return Err(error.into());
        }
    };
    trace.enter(Stage::Protect);
    let session = recorded.proofs().restored.session();
    match &reply {
        Ok(result) => {
            let result = protect(call, session, Shape::Result, result).await?;
            let latency = trace.elapsed_millis();
            let note =
                format!(r#"{{"decision":"allow","reason":"forwarded","latency_ms":{latency}}}"#);
            Ok(Answer::Result(with_member(&result, "_intentgate", &note)?))
        }
        Err(error) => Ok(relay(&protect(call, session, Shape::Error, error).await?)),
    }
}

async fn protect<'a>(
    call: &Call<'_>,
    session: Option<&Session>,
    shape: Shape,
    reply: &'a RawValue,
) -> Result<Cow<'a, str>, Denial> {
    let Some(session) = session else {
        return Ok(reply.get().into());
    };
    let catalog = call.pipeline.upstream.catalog();
    let schema = catalog.output_schema(&call.request.name);
    let session =
        schema.map_or(Cow::Borrowed(session), |schema| Cow::Owned(session.with_schema(schema)));
    privacy::protect(&session, shape, reply).await.map(Cow::Owned).map_err(|error| match error {
        Error::Json { .. } => UpstreamError::malformed(error).into(),
        Error::Store(cause) => Denial::from(cause).after_running(),
        _ => Denial::outage("vault", error).after_running(),
    })
}
