//! Sends a call to its server, again for each round of input, and makes the last reply the answer.

use std::mem;

use ig_mcp::client::{Exchange, Input, InputRequired, OutgoingRequest, Question, UpstreamError};
use ig_mcp::memory::{Claimant, Room};
use ig_mcp::{CallKind, Fields, Json, RawObject, Reply, ServerRequest};

use super::conversation::{Conversation, Ending};
use super::protect::{protect_error, protect_result, types_hidden_in};
use super::suspended::{SuspendedCall, SuspendedCalls};
use super::{app, outgoing};
use crate::pipeline::{Call, Pipeline, Proofs, Recorded};
use crate::request_state::{self, Allowance, NextStep, Progress, RequestState, RequestStateId};
use crate::trace::{Stage, Trace};
use crate::verdict::{Answer, Denial, SessionAction, Verdict};

/// A server that asks for input more often than this in one call is taken to be looping.
const MAX_LEGS: usize = 32;

/// The key under which a modern client is asked a legacy server's question.
const INPUT: &str = "input";

struct Forward<'a> {
    pipeline: &'a Pipeline,
    suspended: &'a SuspendedCalls,
    call: &'a Call<'a>,
    proofs: &'a Proofs<'a>,
    conversation: Conversation<'a>,
    /// How many times the server has asked for input.
    legs: usize,
    /// Whether the server may have acted on this request.
    has_begun: bool,
}

pub(crate) async fn forward(
    pipeline: &Pipeline,
    suspended: &SuspendedCalls,
    call: &Call<'_>,
    recorded: &Recorded<'_>,
    trace: &mut Trace<'_>,
) -> Verdict {
    let proofs = recorded.proofs();
    let conversation = Conversation {
        call,
        server: proofs.routed.server(),
        restorer: pipeline.restorer(),
        session: proofs.restored.session().cloned(),
    };
    let legs = call.progress().map_or(0, |progress| progress.legs);
    let mut forward =
        Forward { pipeline, suspended, call, proofs, conversation, legs, has_begun: false };
    let verdict = if call.request.kind == CallKind::Subscribe {
        Box::pin(forward.subscribe()).await
    } else {
        forward.run(trace).await
    };
    if verdict.is_err() && !forward.has_begun {
        proofs.bill.refund(&*pipeline.stores.counters).await;
        return verdict;
    }
    if let (Ok(answer), Some(session)) = (&verdict, &forward.conversation.session) {
        let hidden = types_hidden_in(answer, session);
        if !hidden.is_empty() {
            pipeline.audit.note_hidden(&trace.event, hidden);
        }
    }
    proofs.cleared.mark_used(&*pipeline.stores.approvals).await;
    verdict.map_err(|denial| match denial {
        Denial::Upstream(error) => Denial::Upstream(error.once_under_way()),
        denial => denial.after_running(),
    })
}

impl Forward<'_> {
    async fn run(&mut self, trace: &mut Trace<'_>) -> Verdict {
        let responses = self.proofs.restored.input_responses().cloned().map(RawObject::into_owned);
        let mut input = Input::new(responses, None);
        let mut resumed = None;
        match self.call.request_state.as_ref().map(|state| (&state.id, &state.progress.next)) {
            Some((_, NextStep::Repeat(state))) => {
                let state = state.clone().map(Json::from_text).transpose();
                input.state = state.map_err(|_| request_state::refuse("cannot be read"))?;
            }
            Some((id, NextStep::Resume)) => {
                let Some(call) = self.suspended.take(id) else {
                    return Err(request_state::refuse("is for a call that has ended"));
                };
                let SuspendedCall { mut exchange, question, session } = call;
                self.has_begun = true;
                self.conversation.resume(session).await?;
                match input.responses.as_ref().and_then(answer_in) {
                    Some(answer) => exchange.answer(&question.id, &answer),
                    None => return Box::pin(self.suspend(exchange, question)).await,
                }
                resumed = Some(exchange);
            }
            None => {}
        }

        let mut may_retry = true;
        loop {
            let mut exchange = match resumed.take() {
                Some(exchange) => exchange,
                None => self.send(&input).await?,
            };
            let ending = self.conversation.follow(&mut exchange).await;
            let never_ran =
                matches!(&ending, Err(Denial::Upstream(error)) if !error.may_have_run());
            self.has_begun |= !never_ran;
            let InputRequired { requests, state, .. } = match ending {
                // The server did not take the request, so sending it again runs nothing twice.
                Err(Denial::Upstream(UpstreamError::SessionEnded)) if mem::take(&mut may_retry) => {
                    continue;
                }
                Err(denial) => return Err(denial),
                Ok(Ending::Question(question)) => {
                    return Box::pin(self.suspend(exchange, question)).await;
                }
                Ok(Ending::Reply(reply)) => {
                    if let Some(room) = exchange.take_room() {
                        Box::pin(self.wait_for_turn(room)).await;
                    }
                    trace.enter(Stage::Protect);
                    return self.finish(reply).await;
                }
                Ok(Ending::InputRequired(asked)) => asked,
            };
            // Release the memory reservation, since a person may take minutes to answer and other
            // replies must not wait that long.
            drop(exchange.take_room());
            if self.call.evidence.profile().adapter.is_asked_in_results() {
                let next = NextStep::Repeat(state.map(Json::into_text));
                let asking = self.ask_by_result(requests, next, false);
                let (_, answer) = Box::pin(asking).await?;
                return Ok(answer);
            }
            self.count_leg()?;
            let responses = Box::pin(self.conversation.ask_all(requests)).await?;
            // A person may have taken minutes, and the token may have been revoked meanwhile.
            Box::pin(self.pipeline.authenticate(self.call.evidence)).await?;
            input.responses = Some(responses);
            input.state = state;
        }
    }

    async fn send(&self, input: &Input) -> Result<Exchange, Denial> {
        let Self { call, proofs, .. } = *self;
        let client = call.evidence.profile();
        let server = proofs.routed.server();
        let lease = match proofs.routed.tool() {
            Some(tool) => server.pool.lease_for_tool(call.user(), client, tool).await?,
            None => server.pool.lease(call.user(), client).await?,
        };
        // A new session may have listed the tool with another definition.
        proofs.routed.check_pin().await?;
        if call.evidence.is_cancelled() {
            return Err(Denial::Upstream(UpstreamError::Cancelled));
        }
        let offer = server.offer();
        let tool = proofs.routed.tool().and_then(|name| offer.catalog.get(name));
        let params = outgoing::params(call.request.kind, proofs)?;
        let request = OutgoingRequest::new(call.request.kind.method(), params)
            .with_meta(call.request.meta.clone())
            .with_client(client)
            .with_claimant(self.claimant())
            .with_input(input)
            .with_mirrored(tool.map(|tool| &*tool.listed), call.evidence.mirrors);
        Ok(lease.send(request))
    }

    fn claimant(&self) -> Claimant {
        Some(self.call.caller.id(self.call.evidence))
    }

    async fn wait_for_turn(&self, room: Room) {
        if let Some(work) = self.call.evidence.reply_work {
            work.begin(&self.pipeline.reply_allowance, self.claimant(), room).await;
        }
    }

    async fn finish(&self, reply: Reply) -> Verdict {
        let server = self.proofs.routed.server();
        let session = self.conversation.session.as_ref();
        let result = match reply {
            Reply::Result(result) => result,
            Reply::Error(error) => return protect_error(server, session, &error).await,
        };
        let offer = server.offer();
        let tool = self.proofs.routed.tool().and_then(|name| offer.catalog.get(name));
        let schema = tool.and_then(|tool| tool.output_schema.as_ref());
        let with_schema = session.zip(schema).map(|(session, schema)| session.with_schema(schema));
        let session = with_schema.as_ref().or(session);
        let mut result = protect_result(server, session, result).await?;
        app::rename_resource(&mut result, server.naming.uri_prefix());
        Ok(Answer::Result(result))
    }

    async fn subscribe(&self) -> Verdict {
        let server = self.proofs.routed.server();
        let uri = outgoing::target(self.call.request.kind, self.proofs)?;
        match server.pool.subscribe(&uri, self.call.user(), self.call.evidence.profile()).await? {
            Ok(subscription) => {
                let uri = self.call.request.target.into();
                Ok(Answer::ForSession(SessionAction::Subscribe { uri, subscription }))
            }
            Err(error) => self.finish(Reply::Error(error)).await,
        }
    }

    /// Keeps a legacy server's call open, and answers a modern client with the server's question.
    async fn suspend(&mut self, exchange: Exchange, question: Question) -> Verdict {
        let questions = vec![(INPUT.into(), question.request.clone())];
        let (id, answer) =
            self.ask_by_result(questions, NextStep::Resume, question.is_guess).await?;
        let call = SuspendedCall { exchange, question, session: self.conversation.session.clone() };
        self.suspended.insert(id, self.call.caller.owner(), call);
        Ok(answer)
    }

    /// Builds the result that asks a modern client to call again with its answers.
    async fn ask_by_result(
        &mut self,
        questions: Vec<(String, ServerRequest)>,
        next: NextStep,
        is_guess: bool,
    ) -> Result<(RequestStateId, Answer), Denial> {
        self.count_leg()?;
        let mut requests = Fields::new();
        let mut allowance = Allowance { is_guess, ..Allowance::default() };
        for (key, question) in questions {
            let question = self.conversation.protect_question(&question, &mut allowance).await?;
            let request = Fields::new().with_string("method", question.method.name());
            requests.set(key, request.with("params", question.params));
        }
        let approved = self.proofs.cleared.approved().cloned();
        let state = RequestState::new(Progress { legs: self.legs, approved, allowance, next })?;
        let id = state.id;
        let sealed =
            state.seal(self.pipeline.keys.current(), self.call.caller, self.call.request)?;
        let result = Fields::new()
            .with_some("inputRequests", Some(requests).filter(|requests| !requests.is_empty()))
            .with_string("requestState", &sealed);
        Ok((id, Answer::InputRequired(result)))
    }

    fn count_leg(&mut self) -> Result<(), UpstreamError> {
        self.legs += 1;
        if self.legs > MAX_LEGS {
            let problem = format_args!("it asked for input over {MAX_LEGS} times");
            return Err(UpstreamError::malformed(problem));
        }
        Ok(())
    }
}

/// A modern client's answer to a legacy server's question. What is not an object is no answer.
fn answer_in(responses: &RawObject<'_>) -> Option<Reply> {
    let answer = RawObject::new(responses.fields().remove(INPUT)?).ok()?;
    Some(Reply::Result(answer.into_owned()))
}
