//! The one way from a request to a verdict.
//!
//! Each stage returns a proof that only its own file can build. The last stage takes them all, and
//! the tool server's `call_tool` takes its proof, so a call that skips a stage does not compile. A
//! new stage is a new file, a line in [`Pipeline::call_tool`] and a field of [`record::Proofs`].

mod approval;
mod budget;
mod capability;
mod forward;
mod identity;
mod intent;
mod ladder;
mod list;
mod local;
mod policy;
mod policy_input;
mod provenance;
mod record;
mod restore;
mod rewrite;
mod trace;

use std::net::SocketAddr;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, PoisonError, RwLock};

use identity::Caller;
use ig_core::KeyRing;
use record::Proofs;
pub(crate) use record::Recorded;
use trace::{Stage, Trace};

use crate::audit::Audit;
use crate::controls::{Controls, Rule};
use crate::metrics::Metrics;
use crate::privacy::Redactor;
use crate::request::{Method, ToolCall};
use crate::upstream::Upstream;
use crate::verdict::{Answer, Denial, Verdict};
use crate::{Limits, Stores};

pub(crate) struct Pipeline {
    pub(crate) keys: KeyRing,
    pub(crate) stores: Stores,
    pub(crate) audit: Audit,
    pub(crate) limits: Limits,
    pub(crate) upstream: Upstream,
    pub(crate) controls: RwLock<Arc<Controls>>,
    pub(crate) metrics: Option<Metrics>,
    pub(crate) redactor: Redactor,
    pub(crate) is_closing: AtomicBool,
}

/// What the caller presents beside the request, as the transport found it.
#[derive(Clone, Copy)]
pub(crate) struct Evidence<'a> {
    pub(crate) authorization: Option<&'a [u8]>,
    pub(crate) prompt: Option<&'a [u8]>,
    pub(crate) provenance: Option<&'a [u8]>,
    pub(crate) citation_mark: Option<&'a [u8]>,
    pub(crate) approval_id: Option<&'a [u8]>,
    pub(crate) peer: Option<SocketAddr>,
    /// Set once nobody is left to read the answer.
    pub(crate) has_hung_up: &'a AtomicBool,
}

/// A tool call, and all that is known of it before any stage has judged it.
struct Call<'a> {
    pipeline: &'a Pipeline,
    controls: &'a Controls,
    evidence: &'a Evidence<'a>,
    caller: &'a Caller<'a>,
    request: &'a ToolCall<'a>,
    rule: Rule<'a>,
}

impl Pipeline {
    pub(crate) fn controls(&self) -> Arc<Controls> {
        Arc::clone(&self.controls.read().unwrap_or_else(PoisonError::into_inner))
    }

    pub(crate) async fn handle(&self, method: &Method<'_>, evidence: &Evidence<'_>) -> Verdict {
        match self.attempt(method, evidence).await {
            Err(Denial::Pending { id }) if !self.controls().approvals.is_async => {
                approval::hold(self, &id, evidence).await?;
                // Meanwhile the token may have been revoked, or the policy changed.
                let evidence = Evidence { approval_id: Some(id.as_bytes()), ..*evidence };
                self.attempt(method, &evidence).await
            }
            verdict => verdict,
        }
    }

    async fn attempt(&self, method: &Method<'_>, evidence: &Evidence<'_>) -> Verdict {
        let mut trace = Trace::new(self.metrics.as_ref(), method, evidence);
        let verdict = self.answer(method, evidence, &mut trace).await;
        trace.finish(&self.audit, verdict).await
    }

    async fn answer(
        &self,
        method: &Method<'_>,
        evidence: &Evidence<'_>,
        trace: &mut Trace<'_>,
    ) -> Verdict {
        let controls = &*self.controls();
        let caller = &identity::establish(self, controls, evidence, trace).await?;
        let without_tool = || capability::check_without_tool(caller);
        match method {
            Method::CallTool(request) => {
                let rule = controls.rules.of(&request.name);
                let call = Call { pipeline: self, controls, evidence, caller, request, rule };
                Self::call_tool(&call, trace).await
            }
            Method::ListTools { cursor } => {
                without_tool()?;
                trace.enter(Stage::Upstream);
                list::tools(self, controls, caller, cursor.as_deref()).await
            }
            Method::Initialize { protocol_version } => {
                without_tool().map(|()| local::initialize(protocol_version.as_deref()))
            }
            Method::Ping => without_tool().map(|()| Answer::Result("{}".into())),
            Method::Notification => without_tool().map(|()| Answer::Accepted),
        }
    }

    async fn call_tool(call: &Call<'_>, trace: &mut Trace<'_>) -> Verdict {
        trace.enter(Stage::Ladder);
        let admitted = ladder::climb(call).await?;
        trace.enter(Stage::Caveats);
        let permitted = capability::check(call)?;
        trace.enter(Stage::Intent);
        let intended = intent::check(call, trace).await?;
        trace.enter(Stage::Provenance);
        let sourced = provenance::check(call, trace)?;
        trace.enter(Stage::Restore);
        let restored = restore::arguments(call).await?;
        trace.enter(Stage::Arguments);
        let bounded = capability::check_arguments(call, &restored)?;
        trace.enter(Stage::Policy);
        let judged = policy::judge(call, &intended, &sourced, &restored, trace).await?;
        trace.enter(Stage::Approval);
        let cleared = approval::clear(call, judged, &restored, trace).await?;
        trace.enter(Stage::Budget);
        let charged = budget::charge(call, permitted).await?;
        trace.enter(Stage::Audit);
        let proofs = Proofs { admitted, intended, sourced, restored, bounded, cleared, charged };
        let recorded = record::allow(call, proofs, trace).await?;
        trace.enter(Stage::Upstream);
        forward::call_tool(call, recorded, trace).await
    }
}
