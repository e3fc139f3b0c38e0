//! Admits a request to a model, protects it, and keeps its records in the audit.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use http::{Request, StatusCode};
use ig_client::AuditEvent;
use ig_models::{Answer, Conversation, Memory, Usage};
use ig_privacy::Secrets;
use ig_store_traits::StoreError;

use super::failure::Failure;
use super::grants;
use super::route::{Endpoint, Route};
use super::sender::{Credential, Sender};
use crate::controls::{Controls, Provider};
use crate::dispatch::Dispatcher;
use crate::shares::{CallerId, Share};
use crate::verdict::{Denial, Part};

/// The caller chooses the model's name, and must not be able to make a record as large as it likes.
const MAX_MODEL_CHARS: usize = 128;

/// How often the credential of an open request is checked again.
const RECHECK: Duration = Duration::from_secs(1);

/// A request whose credential is valid, and whose path is served.
pub(crate) struct Admitted {
    pub(super) dispatcher: Arc<Dispatcher>,
    pub(super) route: Route,
    controls: Arc<Controls>,
    endpoint: Endpoint,
    credential: Credential,
    sender: Sender,
    /// The template for the request's audit records.
    event: AuditEvent,
    started: Instant,
    _open_call: Share,
}

/// A request that has been protected and recorded in the audit log.
pub(super) struct Outgoing {
    pub(super) request: Request<Bytes>,
    pub(super) conversation: Conversation,
    /// `None` for the list of models.
    pub(super) answer: Option<Answer>,
}

/// Checks all that can be checked before the body is read. A refusal is recorded.
pub(crate) async fn admit(
    dispatcher: &Arc<Dispatcher>,
    route: Route,
    credential: Credential,
) -> Result<Admitted, Failure> {
    let pipeline = &dispatcher.pipeline;
    let controls = pipeline.controls();
    let is_known = controls.models.providers.contains_key(&route.name);
    let mut trace = credential.trace();
    trace.event.tool = format!("models/{}", if is_known { &route.name } else { "" });

    let sender = credential.admit(pipeline, &mut trace).await;
    let opened = sender.and_then(|sender| Ok((dispatcher.open_call(sender.id())?, sender)));
    let (open_call, sender) = match opened {
        Ok(opened) => opened,
        Err(denial) => {
            return Err(trace.deny(&pipeline.audit, &dispatcher.refusals, denial).await.into());
        }
    };
    let mut event = trace.event.clone();
    let endpoint = match route.endpoint().and_then(|it| provider(&controls, &route).map(|_| it)) {
        Ok(endpoint) => endpoint,
        Err(failure) => {
            event.decision = "block".into();
            event.check = "route".into();
            event.reason.clone_from(&failure.message);
            pipeline.audit.record(&mut event).await?;
            return Err(failure);
        }
    };
    Ok(Admitted {
        dispatcher: Arc::clone(dispatcher),
        route,
        controls,
        endpoint,
        credential,
        sender,
        event,
        started: Instant::now(),
        _open_call: open_call,
    })
}

fn provider<'a>(controls: &'a Controls, route: &Route) -> Result<&'a Provider, Failure> {
    let unknown = "no model has this name; the operator adds one as [models.NAME]";
    let provider = controls.models.providers.get(&route.name);
    provider.ok_or_else(|| Failure::new(StatusCode::NOT_FOUND, unknown))
}

impl Admitted {
    pub(crate) fn caller(&self) -> CallerId {
        self.sender.id()
    }

    pub(super) fn provider(&self) -> Result<&Provider, Failure> {
        provider(&self.controls, &self.route)
    }

    /// Protects the request, and records it before it is sent to the provider.
    pub(super) async fn protect(&mut self, body: &[u8]) -> Result<Outgoing, Failure> {
        let dispatcher = Arc::clone(&self.dispatcher);
        let pipeline = &dispatcher.pipeline;
        let scope = &self.sender.scope;
        let memories = &self.controls.models.memories;
        let memory = memories.get(scope).map(|(memory, _)| memory).unwrap_or_default();
        let conversation = self.conversation(memory.clone())?;

        let mut protected = Bytes::new();
        let mut answer = None;
        if let Endpoint::Model(api) = self.endpoint {
            let body = str::from_utf8(body)
                .map_err(|_| Failure::new(StatusCode::BAD_REQUEST, "the body is not UTF-8"))?;
            // The caller's own credential is not among the known secrets, so it is removed here.
            let bearer = self.credential.bearer.expose();
            let without = body.contains(bearer).then(|| body.replace(bearer, Secrets::MARKER));
            let exchange = conversation.protect(api, without.as_deref().unwrap_or(body)).await?;
            if exchange.is_fetched_later {
                let reason = "the gateway cannot fetch a background response; set stream to true";
                return Err(Failure::new(StatusCode::BAD_REQUEST, reason));
            }
            memories.insert(scope.clone(), (memory.clone(), memory.bytes()));
            if let Some(prompt) = &exchange.prompt {
                pipeline.keep_prompt(&self.controls, scope, prompt).await?;
            }
            let model: String = exchange.model.chars().take(MAX_MODEL_CHARS).collect();
            self.event.model = pipeline.redactor.redact(&model);
            protected = exchange.request.into();
            answer = Some(exchange.answer);
        }
        let request = self.route.request(self.provider()?, protected)?;
        // A vault that has lost records may have given their placeholders to other values.
        pipeline.stores.watch.check_cached()?;
        let reason = format!("forwarded to {}", self.route.path_without_version());
        self.record("allow", "upstream", reason, Usage::default()).await?;
        Ok(Outgoing { request, conversation, answer })
    }

    fn conversation(&self, memory: Memory) -> Result<Conversation, Denial> {
        let mut conversation = Conversation::unprotected();
        if let Some(privacy) = &self.controls.privacy {
            let session = privacy.session(Some(&self.sender.scope), &privacy.policy);
            conversation =
                Conversation::new(session.map_err(|it| Denial::outage(Part::Vault, it))?);
        }
        let blocking = self.dispatcher.pipeline.redactor.blocking();
        if blocking.withholds_binary {
            conversation = conversation.refusing_binary();
        }
        conversation =
            conversation.blocking(blocking.secrets).remembering(memory, &self.route.name);
        if !self.sender.has_reveal_key {
            return Ok(conversation.for_agent());
        }
        let dispatcher = Arc::clone(&self.dispatcher);
        let controls = Arc::clone(&self.controls);
        let grants = move |tool: &str| {
            grants::of_tool(&dispatcher.pipeline.upstreams, &controls.rules, tool)
        };
        Ok(conversation.for_tools(grants))
    }

    /// Completes when the credential is no longer valid.
    pub(super) async fn stopped(&self) -> Failure {
        loop {
            tokio::time::sleep(RECHECK).await;
            let mut trace = self.credential.trace();
            if let Err(denial) = self.credential.check(&self.dispatcher.pipeline, &mut trace).await
            {
                return denial.into();
            }
        }
    }

    pub(super) fn note_status(&mut self, status: StatusCode) {
        self.event.upstream_status = status.as_u16().into();
    }

    /// Records a request that was refused before it was sent to the provider.
    pub(crate) async fn refuse(&self, check: &str, failure: Failure) -> Failure {
        // Asking a store that is down again would only double the wait.
        if failure.status == StatusCode::SERVICE_UNAVAILABLE {
            return failure;
        }
        let recorded = self.record("block", check, failure.message.clone(), Usage::default()).await;
        recorded.map_or_else(Failure::from, |()| failure)
    }

    /// Records how a request that was forwarded has ended.
    pub(super) async fn record_end(&self, failure: Option<&str>, usage: Usage) {
        let recorded = match failure {
            Some(reason) => self.record("block", "upstream", reason.into(), usage).await,
            None if usage == Usage::default() => Ok(()),
            None => self.record("allow", "upstream", "answered".into(), usage).await,
        };
        if let Err(error) = recorded {
            tracing::error!("cannot record the end of a request to a model: {error}");
        }
    }

    async fn record(
        &self,
        decision: &str,
        check: &str,
        reason: String,
        usage: Usage,
    ) -> Result<(), StoreError> {
        let count = |tokens: Option<u64>| tokens.unwrap_or(0).try_into().unwrap_or(i64::MAX);
        let mut event = self.event.clone();
        event.decision = decision.into();
        event.check = check.into();
        event.reason = reason;
        event.input_tokens = count(usage.input_tokens);
        event.output_tokens = count(usage.output_tokens);
        event.latency_ms = self.started.elapsed().as_millis().try_into().unwrap_or(i64::MAX);
        self.dispatcher.pipeline.audit.record(&mut event).await
    }
}
