//! What passes between a server and the client while a call runs, protected in both directions.

use std::collections::HashMap;
use std::future::pending;
use std::time::Instant;

use futures_util::future::{AbortHandle, abortable};
use futures_util::{StreamExt, stream::FuturesUnordered};
use ig_core::{ErrorCode, crypto::sha256};
use ig_privacy::Session;
use serde_json::value::RawValue;
use tokio::time::sleep;

use super::restore::{self, Allowance};
use super::{Call, relay};
use crate::UpstreamError;
use crate::object::{ObjectText, quoted};
use crate::privacy::Shape;
use crate::protocol::{self, UNANSWERABLE, meta};
use crate::upstream::{Exchange, Message, Question, Reply, Server, Step};
use crate::verdict::{Denial, Fault};

pub(super) struct Conversation<'a> {
    call: &'a Call<'a>,
    server: &'a Server,
    /// `None` if privacy is off.
    session: Option<Session>,
}

pub(super) enum Ending {
    Reply(Reply),
    /// A legacy server asks a modern client, which can answer only by calling again.
    Question(Question),
}

/// A client's result, or else its error object.
type Response = Result<String, String>;

impl<'a> Conversation<'a> {
    pub(super) fn new(call: &'a Call<'a>, server: &'a Server, session: Option<Session>) -> Self {
        Self { call, server, session }
    }

    pub(super) fn session(&self) -> Option<&Session> {
        self.session.as_ref()
    }

    /// Takes up an earlier leg's session, which also learns of this leg's answers.
    pub(super) async fn go_on_with(&mut self, earlier: Option<Session>) -> Result<(), Denial> {
        self.session = earlier.or(self.session.take());
        let (answers, ticket) =
            (self.call.request.beside.input_responses, self.call.ticket.as_ref());
        match answers.zip(ticket) {
            Some((answers, ticket)) => {
                restore::into_json(self.call, &mut self.session, answers, &ticket.terms.allowance)
                    .await
                    .map(drop)
            }
            None => Ok(()),
        }
    }

    pub(super) async fn follow(&mut self, exchange: &mut Exchange) -> Result<Ending, Denial> {
        let (evidence, mut asking) = (self.call.evidence, FuturesUnordered::new());
        let (abilities, mut withdrawals) =
            (evidence.abilities(), HashMap::<String, AbortHandle>::new());
        loop {
            let step = tokio::select! {
                biased;
                () = cancelled(self.call) => return Err(UpstreamError::Cancelled.into()),
                Some(answered) = asking.next() => {
                    if let Ok((id, allowance, response)) = answered {
                        let (id, allowance): (String, Allowance) = (id, allowance);
                        withdrawals.remove(&id);
                        let response = Box::pin(self.restore_response(response, &allowance)).await?;
                        exchange.answer(&id, response.as_deref().map_err(String::as_str));
                    }
                    continue;
                }
                step = exchange.next() => step?,
            };
            match step {
                Step::Reply(reply) => return Ok(Ending::Reply(reply)),
                Step::Notification(notification) => {
                    let started = Instant::now();
                    Box::pin(self.notify(&notification)).await?;
                    exchange.excuse(started.elapsed());
                }
                Step::Withdrawn(id) => withdrawals.remove(&id).iter().for_each(AbortHandle::abort),
                Step::Question(question) if !abilities.can_answer(&question.message) => {
                    exchange.answer(&question.id, Err(UNANSWERABLE))
                }
                Step::Question(question) if abilities.is_modern => {
                    return Ok(Ending::Question(question));
                }
                Step::Question(Question { id, message: question, is_guess }) => {
                    let (call, mut allowance, key) =
                        (self.call, Allowance { is_guess, ..Allowance::default() }, id.clone());
                    let params = Box::pin(self.protect_question(&question, &mut allowance)).await?;
                    let (answer, withdrawal) = abortable(async move {
                        (id, allowance, ask(call, &question.method, &params).await)
                    });
                    withdrawals.insert(key, withdrawal);
                    asking.push(answer);
                }
            }
        }
    }

    /// Puts a modern server's questions to a legacy client, and returns the `inputResponses`.
    pub(super) async fn ask_all(
        &mut self,
        questions: Vec<(String, Message)>,
    ) -> Result<String, Denial> {
        let mut responses = ObjectText::default();
        for (key, question) in questions {
            let mut allowance = Allowance::default();
            let params = self.protect_question(&question, &mut allowance).await?;
            let response = tokio::select! {
                            () = cancelled(self.call) => return Err(UpstreamError::Cancelled.into()),
                            response = ask(self.call, &question.method, &params) => response,
            () = sleep(self.server.max_call()) => return Err(UpstreamError::Timeout(self.server.max_call()).into()),
                        };
            let result = self.restore_response(response, &allowance).await?;
            responses = responses.with(key, result.map_err(|_| UpstreamError::Unanswered)?);
        }
        self.call.pipeline.authenticate(self.call.evidence).await?;
        Ok(responses.text())
    }

    /// Adds to `allowance` the placeholders that the answer may give back to the server.
    pub(super) async fn protect_question(
        &self,
        question: &Message,
        allowance: &mut Allowance,
    ) -> Result<String, Denial> {
        let abilities = self.call.evidence.abilities();
        if !abilities.can_answer(question) {
            return Err(
                match protocol::capability_for(&question.method).filter(|_| abilities.is_modern) {
                    Some(capability) => Fault::Capability(capability).into(),
                    None => UpstreamError::Unanswered.into(),
                },
            );
        }
        let protected =
            relay::protect(self.server, self.session(), Shape::Question, &question.params).await?;
        let mut plain = String::new();
        question.params().write_sorted(&mut plain);
        allowance.shown.extend(
            self.session
                .iter()
                .flat_map(|session| session.issued_for(&plain, &protected))
                .map(|it| it.to_string()),
        );
        // Only the legacy era names a URL's elicitation, and it insists.
        let fields = ObjectText::read(&protected);
        let lacks_id = !abilities.is_modern
            && fields.get("url").is_some()
            && fields.get("elicitationId").is_none();
        Ok(fields
            .with_some(
                "elicitationId",
                lacks_id.then(|| quoted(&hex::encode(sha256(protected.as_bytes())))),
            )
            .text())
    }

    async fn restore_response(
        &mut self,
        response: Option<Response>,
        allowance: &Allowance,
    ) -> Result<Response, Denial> {
        let json = match response {
            Some(Ok(result)) => RawValue::from_string(result)
                .map_err(|error| Denial::refused(ErrorCode::Parse, error))?,
            Some(Err(error)) => return Ok(Err(error)),
            None => return Ok(Err(UNANSWERABLE.into())),
        };
        Ok(Ok(restore::into_json(self.call, &mut self.session, &json, allowance)
            .await?
            .get()
            .into()))
    }

    /// Passes on what the client has asked to hear, and drops the rest.
    async fn notify(&self, notification: &Message) -> Result<(), Denial> {
        let Some(client) = self.call.evidence.client.filter(|client| {
            client.abilities.has_stream && !self.call.evidence.hung_up.is_cancelled()
        }) else {
            return Ok(());
        };
        let (method, mut params, asked) =
            (notification.method.as_str(), notification.params(), self.call.request.meta());
        let token = asked.get(meta::PROGRESS_TOKEN).filter(|_| method == protocol::PROGRESS);
        let is_wanted = match method {
            protocol::LOG => client.abilities.wants_log(&params),
            protocol::ELICITATION_DONE => !client.abilities.is_modern,
            _ => token.is_some(),
        };
        if is_wanted {
            params.retain(|key| key != meta::PROGRESS_TOKEN);
            let params =
                relay::protect(self.server, self.session(), Shape::Notification, &params.text())
                    .await?;
            client
                .channel
                .notify(
                    method,
                    &ObjectText::read(&params).with_some(meta::PROGRESS_TOKEN, token).text(),
                )
                .await;
        }
        Ok(())
    }
}

async fn ask(call: &Call<'_>, method: &str, params: &str) -> Option<Response> {
    call.evidence.client?.channel.ask(method, params).await
}

async fn cancelled(call: &Call<'_>) {
    match call.evidence.client {
        Some(client) => client.cancelled.cancelled().await,
        None => pending().await,
    }
}
