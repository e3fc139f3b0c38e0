//! Turns a request into a verdict. Every transport goes through this module.

use std::time::{Duration, Instant};

use ig_client::AuditEvent;
use ig_mcp::client::{LoginNeeded, UpstreamError};
use ig_mcp::{CallKind, ClientMessage, ClientRequest, RawObject};
use tokio_util::sync::CancellationToken;

use crate::caller::{Evidence, OpenRequests};
use crate::controls::Mode;
use crate::metrics::Metrics;
use crate::pipeline::{self, Call, Pipeline, Spelling};
use crate::refusals::RefusalCounts;
use crate::relay::{self, SuspendedCalls, View, connect};
use crate::request::{ToolCall, guarded_as};
use crate::request_state::RequestState;
use crate::shares::{CallerId, Share};
use crate::trace::{Stage, Trace};
use crate::upstream::{ToolServer, UpstreamNotification};
use crate::verdict::{Answer, Denial, SessionAction, Verdict};

/// How long the calls in flight get at shutdown.
pub(crate) const DRAIN_TIMEOUT: Duration = Duration::from_secs(30);

/// Runs each request through the pipeline, relays those that pass, and records the refusals.
pub(crate) struct Dispatcher {
    pub(crate) pipeline: Pipeline,
    pub(crate) metrics: Option<Metrics>,
    pub(crate) refusals: RefusalCounts,
    /// It is cancelled when the gateway begins to shut down.
    pub(crate) closing: CancellationToken,
    open: OpenRequests,
    suspended: SuspendedCalls,
}

/// The refusal of a sender whose request has not been read. It is not yet in the audit.
pub(crate) struct SenderRefusal<'a> {
    denial: Denial,
    trace: Box<Trace<'a>>,
}

impl Dispatcher {
    pub(crate) fn new(pipeline: Pipeline, metrics: Option<Metrics>) -> Self {
        Self {
            metrics,
            refusals: RefusalCounts::default(),
            closing: CancellationToken::new(),
            open: OpenRequests::new(pipeline.limits),
            suspended: SuspendedCalls::default(),
            pipeline,
        }
    }

    pub(crate) async fn handle(
        &self,
        message: &ClientMessage<'_>,
        evidence: &Evidence<'_>,
    ) -> Verdict {
        let started = Instant::now();
        // A call stays open while it waits for a person.
        let mut open_call = None;
        let mut verdict = self.attempt(message, evidence, &mut open_call).await;
        if missing_connection(&verdict).is_some() {
            verdict = Box::pin(self.connect(message, evidence, &mut open_call, verdict)).await;
        }
        match verdict {
            Err(Denial::Pending { id }) => {
                let hold = self.pipeline.controls().approvals.hold(evidence.client.is_some());
                let can_wait = || started.elapsed() < hold && !self.is_abandoned(evidence);
                let approvals = &*self.pipeline.stores.approvals;
                if !pipeline::wait_for_decision(approvals, &id, can_wait).await? {
                    return Err(Denial::Pending { id });
                }
                // Meanwhile the token may have been revoked, or the policy changed.
                let evidence =
                    Evidence { approval_id: Some(id.as_bytes()), was_held: true, ..*evidence };
                Box::pin(self.attempt(message, &evidence, &mut open_call)).await
            }
            verdict => verdict,
        }
    }

    /// Returns the audit record that a call would produce. The gateway must be in trial mode.
    pub(crate) async fn try_out(
        &self,
        message: &ClientMessage<'_>,
        evidence: &Evidence<'_>,
    ) -> AuditEvent {
        let mut trace = Trace::new(None, Some(message), evidence);
        match self.answer(message, evidence, &mut None, &mut trace).await {
            Ok(_) => trace.decided("allow", String::new()).clone(),
            Err(denial) => trace.denied(&denial).clone(),
        }
    }

    /// Gives a person the link that connects their account, or waits for one who has opened it.
    async fn connect(
        &self,
        message: &ClientMessage<'_>,
        evidence: &Evidence<'_>,
        open_call: &mut Option<Share>,
        mut verdict: Verdict,
    ) -> Verdict {
        let Some(call) = message.call() else { return verdict };
        if connect::has_accepted_link(call)
            && let Some(needed) = missing_connection(&verdict).cloned()
        {
            let caller = self.pipeline.valid_caller(&self.pipeline.controls(), evidence).await?;
            if let Some(own) = self.pipeline.upstreams.of_person(|| caller.person_id()) {
                connect::wait_for_connection(&own, &needed, || self.is_abandoned(evidence)).await;
            }
            verdict = self.attempt(message, evidence, open_call).await;
        }
        match missing_connection(&verdict) {
            Some(needed) => connect::offer_link(call, evidence, needed),
            None => verdict,
        }
    }

    fn is_abandoned(&self, evidence: &Evidence<'_>) -> bool {
        evidence.hung_up.is_cancelled() || evidence.is_cancelled() || self.closing.is_cancelled()
    }

    /// Checks the credential of a request whose body has not been read.
    pub(crate) async fn identify_sender(
        &self,
        evidence: &Evidence<'_>,
    ) -> Result<CallerId, SenderRefusal<'_>> {
        let mut trace = Box::new(Trace::new(self.metrics.as_ref(), None, evidence));
        let controls = self.pipeline.controls();
        let caller = self.pipeline.identify(&controls, evidence, Some(&mut trace)).await;
        let id = caller.and_then(|caller| {
            Pipeline::check_without_tool(&caller)?;
            Ok(caller.id(evidence))
        });
        id.map_err(|denial| SenderRefusal { denial, trace })
    }

    /// Records the refusal, and returns what to answer.
    pub(crate) async fn refuse_unread(&self, refusal: SenderRefusal<'_>) -> Denial {
        refusal.trace.deny(&self.pipeline.audit, &self.refusals, refusal.denial).await
    }

    /// Counts a request to a model as an open call until the share is dropped.
    #[cfg(feature = "models")]
    pub(crate) fn open_call(&self, caller: CallerId) -> Result<Share, Denial> {
        self.open.open_call(caller)
    }

    /// Checks the credential, and counts an event stream as open until the share is dropped.
    pub(crate) async fn open_stream(&self, evidence: &Evidence<'_>) -> Result<Share, Denial> {
        let caller = self.pipeline.valid_caller(&self.pipeline.controls(), evidence).await?;
        self.open.open_stream(caller.id(evidence))
    }

    /// The `params` of a server's notification for this caller, or `None` if the caller may not
    /// receive it.
    pub(crate) async fn pass_on(
        &self,
        heard: &UpstreamNotification,
        evidence: &Evidence<'_>,
    ) -> Result<Option<RawObject<'static>>, Denial> {
        let controls = &*self.pipeline.controls();
        let caller = &self.pipeline.valid_caller(controls, evidence).await?;
        if heard.person.is_some() && heard.person.as_deref() != caller.person_id().as_deref() {
            return Ok(None);
        }
        let shared = &self.pipeline.upstreams;
        let own = shared.of_person(|| caller.person_id());
        let upstreams = own.as_deref().unwrap_or(shared);
        relay::notification_params(&View { upstreams, controls, caller, evidence }, heard).await
    }

    async fn attempt(
        &self,
        message: &ClientMessage<'_>,
        evidence: &Evidence<'_>,
        open_call: &mut Option<Share>,
    ) -> Verdict {
        let mut trace = Trace::new(self.metrics.as_ref(), Some(message), evidence);
        match self.answer(message, evidence, open_call, &mut trace).await {
            Ok(answer) => {
                trace.allow();
                Ok(answer)
            }
            Err(denial) => {
                Err(Box::pin(trace.deny(&self.pipeline.audit, &self.refusals, denial)).await)
            }
        }
    }

    async fn answer(
        &self,
        message: &ClientMessage<'_>,
        evidence: &Evidence<'_>,
        open_call: &mut Option<Share>,
        trace: &mut Trace<'_>,
    ) -> Verdict {
        let upstreams = &self.pipeline.upstreams;
        let controls = &*self.pipeline.controls();
        // This comes first so that the audit has the dotted name even if the credential is bad.
        let spelling = Spelling::of(upstreams, message, evidence, trace);
        let caller = &self.pipeline.identify(controls, evidence, Some(trace)).await?;
        // A cancellation or an answer is never turned away, since it ends a call that is open.
        let is_call = message.call().is_some();
        let is_list = matches!(message, ClientMessage::Request(ClientRequest::List { .. }));
        if (is_call || is_list) && open_call.is_none() {
            *open_call = Some(self.open.open_call(caller.id(evidence))?);
        }
        // The stages check the token of a call themselves, with its tool.
        if !is_call {
            Pipeline::check_without_tool(caller)?;
        }

        let for_session = |action| Ok(Answer::ForSession(action));
        let request = match message {
            ClientMessage::Request(request) => request,
            ClientMessage::Cancellation(id) => {
                return for_session(SessionAction::Cancel(id.clone().into_owned()));
            }
            ClientMessage::Response(reply) => {
                return for_session(SessionAction::Respond(reply.clone()));
            }
            ClientMessage::Notification => return Ok(Answer::Accepted),
        };
        let own = upstreams.of_person(|| caller.person_id());
        let upstreams = own.as_deref().unwrap_or(upstreams);
        let view = View { upstreams, controls, caller, evidence };
        match request {
            ClientRequest::Call(sent) if sent.kind == CallKind::Tool => {
                let respelled = spelling.respelled(upstreams, caller, evidence, trace).await?;
                let request = &ToolCall::new(sent, respelled.as_ref().unwrap_or(&sent.target));
                let server = pipeline::server_of_tool(upstreams, request.name);
                if let Some(server) = server
                    && connect::is_connect_tool(&view, server, request.name)
                {
                    Pipeline::check_without_tool(caller)?;
                    trace.enter(Stage::Upstream);
                    return Box::pin(connect::check_connection(&view, server)).await;
                }
                self.call(&view, request, server, trace).await
            }
            // A use of a resource or a prompt is guarded like a call of a tool with a reserved name.
            ClientRequest::Call(sent) => {
                let server = pipeline::server_of_target(upstreams, sent.kind, &sent.target)?;
                let name = server.naming.outer(guarded_as(sent.kind));
                let request = &ToolCall::new(sent, &name);
                trace.describe(request);
                Box::pin(self.call(&view, request, Some(server), trace)).await
            }
            ClientRequest::List { listing, .. } => {
                trace.enter(Stage::Upstream);
                Box::pin(relay::list(&view, *listing)).await
            }
            ClientRequest::Initialize(handshake) => {
                Box::pin(relay::initialize(&view, handshake.revision.as_deref())).await
            }
            ClientRequest::Discover => Box::pin(relay::discover(&view)).await,
            ClientRequest::Ping => Ok(Answer::EMPTY),
            ClientRequest::Unsubscribe { uri } => {
                for_session(SessionAction::Unsubscribe { uri: uri.clone() })
            }
            ClientRequest::Listen(filter) => for_session(SessionAction::Listen(filter.clone())),
            ClientRequest::SetLevel(level) => for_session(SessionAction::SetLevel(*level)),
        }
    }

    /// Takes a call through the stages, and forwards it if it passes them all.
    async fn call(
        &self,
        view: &View<'_>,
        request: &ToolCall<'_>,
        server: Option<&ToolServer>,
        trace: &mut Trace<'_>,
    ) -> Verdict {
        let View { controls, caller, evidence, .. } = *view;
        let rule = controls.rules.of(request.name);
        #[cfg(feature = "models")]
        let kept = self.pipeline.kept_prompt(controls, &rule, caller, evidence).await?;
        #[cfg(feature = "models")]
        let evidence = &Evidence {
            prompt: kept.as_ref().map(String::as_bytes).or(evidence.prompt),
            ..*evidence
        };
        let request_state = RequestState::presented(&self.pipeline.keys, caller, request)?;
        let call = Call { controls, evidence, caller, request, rule, server, request_state };
        if controls.mode == Mode::Trial {
            return Box::pin(self.pipeline.try_tool(&call, trace)).await.map(|()| Answer::Accepted);
        }
        let recorded = self.pipeline.call_tool(&call, trace).await?;
        trace.enter(Stage::Upstream);
        relay::forward(&self.pipeline, &self.suspended, &call, &recorded, trace).await
    }
}

/// The login that the verdict asks for, if the call failed because the person has not yet connected
/// their own account.
fn missing_connection(verdict: &Verdict) -> Option<&LoginNeeded> {
    match verdict {
        Err(Denial::Upstream(UpstreamError::NeedsLogin(needed))) if needed.link.is_some() => {
            Some(needed)
        }
        _ => None,
    }
}
