//! Sends an admitted request to its provider, and passes the answer on.

use std::convert::Infallible;
use std::mem;
use std::time::Duration;

use axum::body::Body;
use axum::response::Response;
use bytes::Bytes;
use futures_util::stream;
use http::StatusCode;
use ig_mcp::memory::{Intake, LARGE_BYTES};
use ig_mcp::offload::{begin_long_work, end_long_work, offloadable};
use ig_models::Answer;
use tokio::sync::{mpsc, oneshot};

use super::admission::{Admitted, Outgoing};
use super::failure::Failure;
use super::reply::Reply;
use crate::large_reply::{ReplyWork, counted};

/// How many pieces of a stream may wait for a slow caller, before the provider must wait too.
const BACKLOG: usize = 8;

/// How long a provider gets to end its response after the last event. Only then can its
/// connection be used again.
const LINGER: Duration = Duration::from_secs(1);

const REPORTED: &str = "the provider reported an error";

type Respond = oneshot::Sender<Result<Response, Failure>>;

/// A reply whose headers have arrived.
enum Begun {
    /// A complete reply, and the body to send to the caller.
    Whole(Reply, Bytes),
    Stream(Reply, Box<Answer>),
}

/// Dropping the future, or the body of its response, cancels the request to the provider.
pub(crate) async fn relay(admitted: Admitted, body: Bytes) -> Result<Response, Failure> {
    let (respond, response) = oneshot::channel();
    // It has a task of its own, so that its end is recorded even if the caller hangs up.
    tokio::spawn(offloadable(Box::pin(run(admitted, body, respond))));
    let lost = |_| Failure::new(StatusCode::SERVICE_UNAVAILABLE, "the gateway is shutting down");
    response.await.map_err(lost)?
}

async fn run(mut admitted: Admitted, body: Bytes, mut respond: Respond) {
    if body.len() > LARGE_BYTES {
        begin_long_work().await;
    }
    let protected = admitted.protect(&body).await;
    // A large body counts against its sender's memory limit until it is dropped.
    drop(body);
    end_long_work();
    let mut outgoing = match protected {
        Ok(outgoing) => outgoing,
        Err(failure) => return drop(respond.send(Err(admitted.refuse("pii", failure).await))),
    };
    let begun = tokio::select! {
        begun = begin(&admitted, &mut outgoing) => begun,
        () = respond.closed() => Err(Failure::hung_up()),
        failure = admitted.stopped() => Err(failure),
    };
    let usage = outgoing.answer.as_ref().map(Answer::usage).unwrap_or_default();
    match begun {
        Ok(Begun::Stream(reply, answer)) => stream(&admitted, reply, *answer, respond).await,
        Ok(Begun::Whole(reply, body)) => {
            let answer = outgoing.answer.as_ref();
            let has_failed = !reply.status.is_success() || answer.is_some_and(Answer::has_failed);
            if has_failed {
                admitted.note_status(reply.status);
            }
            admitted.record_end(has_failed.then_some(REPORTED), usage).await;
            drop(respond.send(Ok(response(&reply, body.into()))));
        }
        Err(failure) => {
            admitted.record_end(Some(&failure.message), usage).await;
            drop(respond.send(Err(failure)));
        }
    }
}

async fn begin(admitted: &Admitted, outgoing: &mut Outgoing) -> Result<Begun, Failure> {
    let pipeline = &admitted.dispatcher.pipeline;
    let secrets = pipeline.redactor.blocking().secrets;
    let request = mem::take(&mut outgoing.request);
    let limit = pipeline.limits.reply_bytes;
    let mut reply = Reply::to(request, admitted.provider()?, secrets.clone(), limit).await?;
    let is_success = reply.status.is_success();
    if let Some(answer) = outgoing.answer.take_if(|_| is_success && reply.is_event_stream()) {
        return Ok(Begun::Stream(reply, Box::new(answer)));
    }
    let claimant = Some(admitted.caller());
    let intake = Intake::new(&pipeline.reply_allowance, claimant, limit);
    let text = reply.text(&intake).await?;
    let work = ReplyWork::default();
    if let Some(room) = intake.end_message() {
        work.begin(&pipeline.reply_allowance, claimant, room).await;
    }
    let body = match &mut outgoing.answer {
        _ if !is_success => outgoing.conversation.protect_error(&text).await?,
        Some(answer) => answer.restore(&text).await?,
        None => secrets.block(&text).map_err(ig_models::Error::from)?.unwrap_or(text),
    };
    let room = work.finish(&body);
    Ok(Begun::Whole(reply, counted(body, room)))
}

async fn stream(admitted: &Admitted, mut reply: Reply, mut answer: Answer, respond: Respond) {
    let (events, mut received) = mpsc::channel::<String>(BACKLOG);
    let body = stream::poll_fn(move |context| {
        received.poll_recv(context).map(|next| next.map(Ok::<_, Infallible>))
    });
    drop(respond.send(Ok(response(&reply, Body::from_stream(body)))));

    let mut last = String::new();
    let outcome = tokio::select! {
        outcome = pass_on(&mut reply, &mut answer, &events, &mut last) => outcome,
        () = events.closed() => Err(Failure::hung_up()),
        failure = admitted.stopped() => Err(failure),
    };
    if let Err(failure) = &outcome {
        drop(reply);
        last += &admitted.route.api().error_event(failure.status.as_u16(), &failure.message);
        admitted.record_end(Some(&failure.message), answer.usage()).await;
        return drop(events.send(last).await);
    }
    // The record comes first, so that whoever has seen the end of the answer can find it.
    admitted.record_end(answer.has_failed().then_some(REPORTED), answer.usage()).await;
    drop(events.send(last).await);
    drop(events);
    drop(tokio::time::timeout(LINGER, reply.drain()).await);
}

/// Sends every event but the last ones, which it leaves in `out`.
async fn pass_on(
    reply: &mut Reply,
    answer: &mut Answer,
    events: &mpsc::Sender<String>,
    out: &mut String,
) -> Result<(), Failure> {
    while let Some(bytes) = reply.next().await? {
        answer.push(&bytes, out).await?;
        if answer.has_ended() {
            return Ok(());
        }
        if !out.is_empty() {
            events.send(mem::take(out)).await.map_err(|_| Failure::hung_up())?;
        }
    }
    Ok(answer.finish(out).await?)
}

fn response(reply: &Reply, body: Body) -> Response {
    let mut response = Response::new(body);
    *response.status_mut() = reply.status;
    response.headers_mut().clone_from(&reply.headers);
    response
}
