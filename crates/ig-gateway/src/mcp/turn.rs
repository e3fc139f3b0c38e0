use ig_core::header::encode_text;
use ig_mcp::{ClientAdapter, ClientCapability, ClientProfile, Envelope, SubscriptionFilter};
use tokio_util::sync::CancellationToken;

use super::channel::CallChannel;
use super::notifications::NotificationStream;
use super::{rendered::Rendered, sender::ClientSender, session::Session};
use crate::caller::{Client, Evidence};
use crate::dispatch::Dispatcher;
use crate::large_reply::ReplyWork;
use crate::request::meta;
use crate::trace_context;
use crate::verdict::{Answer, Denial, SessionAction, Verdict};

/// One message from a client, and what its transport knows.
#[derive(Clone, Copy)]
pub(crate) struct Turn<'a> {
    pub(crate) dispatcher: &'a Dispatcher,
    pub(crate) envelope: &'a Envelope<'a>,
    pub(crate) adapter: ClientAdapter,
    pub(crate) evidence: Evidence<'a>,
    /// Only a modern request over HTTP has none.
    pub(crate) session: Option<&'a Session>,
    /// `None` if the client takes nothing but the reply.
    pub(crate) sender: Option<&'a ClientSender>,
}

impl Turn<'_> {
    pub(crate) async fn respond(&self) -> Rendered {
        let Self { envelope, session, sender, .. } = *self;
        let message = match self.adapter.admit(envelope) {
            Ok(message) => message,
            Err(error) => return self.reject(error.into()).await,
        };
        // This runs before the first `await`, so that on stdio it is done before the next message
        // is handled.
        let profile = &self.profile();
        let running = session.zip(envelope.request_id()).map(|(session, id)| session.begin(id));
        let hung_up = self.evidence.hung_up;
        let cancelled = running.as_ref().map_or(hung_up, |running| &running.cancelled);

        let channel = &CallChannel { sender, session, hung_up };
        let prompt = envelope.meta.get_string(meta::PROMPT);
        let prompt = prompt.as_deref().map(encode_text);
        let approval_id = envelope.meta.get_string(meta::APPROVAL);
        let traceparent = trace_context::in_meta(&envelope.meta);
        let reply_work = ReplyWork::default();
        let evidence = Evidence {
            reply_work: Some(&reply_work),
            traceparent: traceparent.as_deref().or(self.evidence.traceparent),
            prompt: self.evidence.prompt.or(prompt.as_deref().map(str::as_bytes)),
            approval_id: self.evidence.approval_id.or(approval_id.as_deref().map(str::as_bytes)),
            client: Some(Client { profile, channel, cancelled }),
            ..self.evidence
        };
        let verdict = match self.dispatcher.handle(message, &evidence).await {
            Ok(Answer::ForSession(action)) => {
                Box::pin(self.act(action, &evidence, cancelled)).await
            }
            Ok(Answer::Result(mut result)) => {
                profile.fit_result(&mut result);
                Ok(Answer::Result(result))
            }
            verdict => verdict,
        };
        if cancelled.is_cancelled() {
            return Rendered::withdrawn();
        }
        let mut reply = self.render(verdict);
        reply.room = reply.message.as_deref().and_then(|message| reply_work.finish(message));
        reply
    }

    /// Checks the credential first, so that only an authenticated caller learns what else is wrong.
    pub(crate) async fn reject(&self, denial: Denial) -> Rendered {
        match Box::pin(self.dispatcher.pipeline.authenticate(&self.evidence)).await {
            Err(worse @ Denial::BadCredential { .. }) => self.render(Err(worse)),
            _ => self.render(Err(denial)),
        }
    }

    pub(crate) fn render(&self, verdict: Verdict) -> Rendered {
        Rendered::new(self.envelope, self.adapter, verdict)
    }

    fn profile(&self) -> ClientProfile {
        let mut of_session = self.session.map(Session::profile);
        let mut profile = ClientProfile::of(self.envelope, self.adapter, of_session.as_deref_mut());
        profile.has_stream = self.sender.is_some();
        if !self.dispatcher.pipeline.allow_roots {
            profile.capabilities.remove(ClientCapability::Roots);
        }
        profile
    }

    async fn act(
        &self,
        action: SessionAction,
        evidence: &Evidence<'_>,
        cancelled: &CancellationToken,
    ) -> Verdict {
        match (action, self.session) {
            (SessionAction::Listen(filter), _) => {
                let listening = cancelled.run_until_cancelled(self.listen(&filter, evidence));
                return listening.await.unwrap_or(Ok(Answer::Accepted));
            }
            (_, None) => return Ok(Answer::Accepted),
            (SessionAction::Subscribe { uri, subscription }, Some(session)) => {
                session.interests().subscribe(uri, subscription)?;
            }
            (SessionAction::Unsubscribe { uri }, Some(session)) => {
                session.interests().unsubscribe(&uri);
            }
            (SessionAction::SetLevel(level), Some(session)) => {
                session.profile().log_level = Some(level);
            }
            (SessionAction::Cancel(id), Some(session)) => session.cancel(&id),
            (SessionAction::Respond(reply), Some(session)) => {
                if let Some(id) = &self.envelope.id {
                    session.deliver(id, reply);
                }
            }
        }
        Ok(if self.envelope.is_owed_reply() { Answer::EMPTY } else { Answer::Accepted })
    }

    async fn listen(&self, filter: &SubscriptionFilter, evidence: &Evidence<'_>) -> Verdict {
        let Some(sender) = self.sender else {
            return Err(Denial::invalid("subscriptions/listen needs Accept: text/event-stream"));
        };
        let stream = NotificationStream::new(self.dispatcher, evidence, sender);
        stream.listen(filter, self.envelope.reply_id()).await
    }
}
