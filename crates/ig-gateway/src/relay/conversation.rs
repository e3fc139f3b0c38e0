//! What passes between a server and the client while a call runs, protected in both directions.

use std::collections::HashMap;
use std::time::Instant;

use futures_util::future::{AbortHandle, abortable};
use futures_util::{StreamExt, stream::FuturesUnordered};
use ig_mcp::client::{Exchange, InputRequired, Question, Step, UpstreamError};
use ig_mcp::{ErrorObject, Fields, Notification, NotificationMethod, RawObject, Reply};
use ig_mcp::{RequestId, ServerRequest, meta};
use ig_privacy::Session;
use tokio::time::sleep;

use super::protect::protect;
use crate::caller::Evidence;
use crate::pipeline::{Call, Restorer};
use crate::privacy::Shape;
use crate::request_state::Allowance;
use crate::upstream::ToolServer;
use crate::verdict::Denial;

pub(super) struct Conversation<'a> {
    pub(super) call: &'a Call<'a>,
    pub(super) server: &'a ToolServer,
    pub(super) restorer: Restorer<'a>,
    /// `None` if privacy is off.
    pub(super) session: Option<Session>,
}

pub(super) enum Ending {
    Reply(Reply),
    /// A modern server wants the call again, with answers.
    InputRequired(InputRequired),
    /// A legacy server asks a modern client, which can answer only by calling again.
    Question(Question),
}

/// What came of a question that was put to the client.
struct Answered {
    question_id: RequestId<'static>,
    allowance: Allowance,
    reply: Option<Reply>,
}

impl Conversation<'_> {
    /// Continues with the privacy session of the call's earlier request, and shows it this
    /// request's answers.
    pub(super) async fn resume(&mut self, earlier: Option<Session>) -> Result<(), Denial> {
        self.session = earlier.or(self.session.take());
        if let Some(answers) = self.call.request.input_responses
            && let Some(progress) = self.call.progress()
        {
            let answers = answers.borrowed();
            self.restorer
                .answer(self.call, &mut self.session, answers, &progress.allowance)
                .await?;
        }
        Ok(())
    }

    /// Relays the server's notifications and questions until there is a response for the client.
    pub(super) async fn follow(&mut self, exchange: &mut Exchange) -> Result<Ending, Denial> {
        let evidence = self.call.evidence;
        let client = evidence.profile();
        let mut open_questions = FuturesUnordered::new();
        let mut withdrawals = HashMap::<RequestId<'_>, AbortHandle>::new();
        loop {
            let step = tokio::select! {
                biased;
                () = evidence.cancelled() => return Err(UpstreamError::Cancelled.into()),
                Some(outcome) = open_questions.next() => {
                    // A question that the server has withdrawn needs no answer.
                    if let Ok(Answered { question_id, allowance, reply }) = outcome {
                        withdrawals.remove(&question_id);
                        let reply = Box::pin(self.restore_reply(reply, &allowance)).await?;
                        exchange.answer(&question_id, &reply);
                    }
                    continue;
                }
                step = exchange.next() => step?,
            };
            match step {
                Step::Reply(reply) => return Ok(Ending::Reply(reply)),
                Step::InputRequired(asked) => return Ok(Ending::InputRequired(asked)),
                Step::Notification(notification) => {
                    let started = Instant::now();
                    Box::pin(self.notify(&notification)).await?;
                    exchange.excuse(started.elapsed());
                }
                Step::Withdrawn(id) => {
                    if let Some(withdrawal) = withdrawals.remove(&id) {
                        withdrawal.abort();
                    }
                }
                Step::Question(question) if !client.can_answer(&question.request) => {
                    exchange.decline(&question.id);
                }
                Step::Question(question) if client.adapter.is_asked_in_results() => {
                    return Ok(Ending::Question(question));
                }
                Step::Question(Question { id, request, is_guess, .. }) => {
                    let mut allowance = Allowance { is_guess, ..Allowance::default() };
                    let request = Box::pin(self.protect_question(&request, &mut allowance)).await?;
                    let question_id = id.clone();
                    let (answer, withdrawal) = abortable(async move {
                        Answered { question_id, allowance, reply: ask(evidence, &request).await }
                    });
                    withdrawals.insert(id, withdrawal);
                    open_questions.push(answer);
                }
            }
        }
    }

    /// Puts a modern server's questions to a legacy client, and returns the `inputResponses`.
    pub(super) async fn ask_all(
        &mut self,
        questions: Vec<(String, ServerRequest)>,
    ) -> Result<RawObject<'static>, Denial> {
        let evidence = self.call.evidence;
        let time_limit = self.server.pool.options().max_call;
        let mut responses = Fields::new();
        for (key, question) in questions {
            let mut allowance = Allowance::default();
            let question = self.protect_question(&question, &mut allowance).await?;
            let reply = tokio::select! {
                () = evidence.cancelled() => return Err(UpstreamError::Cancelled.into()),
                reply = ask(evidence, &question) => reply,
                () = sleep(time_limit) => return Err(UpstreamError::Timeout(time_limit).into()),
            };
            let reply = self.restore_reply(reply, &allowance).await?;
            responses.set(key, reply.into_result().map_err(|_| UpstreamError::Unanswered)?);
        }
        Ok(responses.to_object())
    }

    /// Adds to `allowance` the placeholders that the answer may give back to the server.
    pub(super) async fn protect_question(
        &self,
        question: &ServerRequest,
        allowance: &mut Allowance,
    ) -> Result<ServerRequest, Denial> {
        let client = self.call.evidence.profile();
        if !client.can_answer(question) {
            return Err(match client.adapter.missing_capability(question) {
                Some(error) => error.into(),
                None => UpstreamError::Unanswered.into(),
            });
        }
        let session = self.session.as_ref();
        let params = protect(self.server, session, Shape::Question, &question.params).await?;
        if let Some(session) = session {
            let mut plain = String::new();
            question.params.fields().write_sorted(&mut plain);
            let issued = session.issued_for(&plain, params.text()).into_iter();
            allowance.shown.extend(issued.map(|placeholder| placeholder.to_string()));
        }
        Ok(client.adapter.fit_request(ServerRequest { method: question.method, params }))
    }

    async fn restore_reply(
        &mut self,
        reply: Option<Reply>,
        allowance: &Allowance,
    ) -> Result<Reply, Denial> {
        match reply {
            Some(Reply::Result(result)) => {
                let restored =
                    self.restorer.answer(self.call, &mut self.session, result, allowance);
                restored.await.map(Reply::Result)
            }
            Some(Reply::Error(error)) => Ok(Reply::Error(error)),
            None => Ok(Reply::Error(ErrorObject::unanswerable())),
        }
    }

    /// Forwards a notification if the client has asked for it, and drops it otherwise.
    async fn notify(&self, notification: &Notification) -> Result<(), Denial> {
        let Some(client) = self.call.evidence.client else { return Ok(()) };
        if !client.profile.has_stream || self.call.evidence.hung_up.is_cancelled() {
            return Ok(());
        }
        let method = notification.method;
        let token = self.call.request.meta.get(meta::PROGRESS_TOKEN);
        let token = token.filter(|_| method == NotificationMethod::Progress);
        let is_wanted = match method {
            NotificationMethod::Progress => token.is_some(),
            NotificationMethod::Log => client.profile.wants_log(notification),
            NotificationMethod::ElicitationComplete => client.profile.adapter.tracks_elicitations(),
            NotificationMethod::Initialized
            | NotificationMethod::Cancelled
            | NotificationMethod::ToolsChanged
            | NotificationMethod::PromptsChanged
            | NotificationMethod::ResourcesChanged
            | NotificationMethod::ResourceUpdated
            | NotificationMethod::SubscriptionsAcknowledged => false,
        };
        if !is_wanted {
            return Ok(());
        }
        // The token is the client's own, and must go back to it as it was.
        let params = notification.params.fields().only(|key| key != meta::PROGRESS_TOKEN);
        let session = self.session.as_ref();
        let params =
            protect(self.server, session, Shape::Notification, &params.to_object()).await?;
        let params = params.fields().with_some(meta::PROGRESS_TOKEN, token).to_object();
        client.channel.notify(&Notification { method, params }).await;
        Ok(())
    }
}

async fn ask(evidence: &Evidence<'_>, request: &ServerRequest) -> Option<Reply> {
    evidence.client?.channel.ask(request).await
}
