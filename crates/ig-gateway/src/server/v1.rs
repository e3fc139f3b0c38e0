//! `POST /v1/mcp`, the IntentGate SDKs' contract: plain JSON, and HTTP 200 for every verdict.

use std::time::Instant;

use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use tokio_util::sync::CancellationToken;

use super::message::{self, Rejection};
use super::{incoming, to_the_end::ToTheEnd};
use crate::object::ObjectText;
use crate::pipeline::Pipeline;
use crate::request::{self, Dialect, Method};
use crate::verdict::Answer;
use crate::{Gateway, protocol};

pub(super) async fn handle(State(gateway): State<Gateway>, request: Request) -> Response {
    // A caller that hangs up must not cut short its call's refund, timeout or cancellation.
    let response =
        ToTheEnd::new(async move |hung_up| respond(&gateway.0.pipeline, request, &hung_up).await);
    response.await.unwrap_or_else(|rejection| {
        let (status, error) = incoming::refusal(rejection);
        message::json(status, error)
    })
}

async fn respond(
    pipeline: &Pipeline,
    request: Request,
    hung_up: &CancellationToken,
) -> Result<Response, Rejection> {
    let (head, body) = incoming::read(request, &pipeline.limits).await?;
    let (evidence, started) = (incoming::evidence(&head, hung_up)?, Instant::now());
    let request = request::read(&body, &pipeline.limits, Dialect::V1);
    let verdict = match &request.method {
        Ok(method) => pipeline.handle(method, &evidence).await,
        Err(denial) => Err(denial.clone()),
    };
    let reply = |answer: Result<&str, &str>| {
        message::json(StatusCode::OK, protocol::reply(request.reply_id(), answer))
    };
    Ok(match &verdict {
        Ok(Answer::Result(result)) if matches!(request.method, Ok(Method::CallTool(_))) => {
            let latency = started.elapsed().as_millis();
            let note =
                format!(r#"{{"decision":"allow","reason":"forwarded","latency_ms":{latency}}}"#);
            message::json(
                StatusCode::OK,
                protocol::result(
                    request.reply_id(),
                    &ObjectText::read(result).with("_intentgate", note),
                ),
            )
        }
        Ok(Answer::Result(result) | Answer::InputRequired(result)) => reply(Ok(result)),
        Ok(Answer::ToolServerError(theirs)) => reply(Err(theirs)),
        Ok(Answer::Accepted | Answer::Watching(_)) => StatusCode::NO_CONTENT.into_response(),
        Err(denial) => message::retry_after(
            reply(Err(&denial.error_object().to_string())),
            denial.retry_after(),
        ),
    })
}
