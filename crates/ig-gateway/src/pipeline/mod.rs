//! The stages that a tool call must pass, one in each file. Start at [`Pipeline::judge`].
//!
//! Each stage returns a proof that only its own file can build. The last stage takes them all, and
//! forwarding takes its proof, so a call that skips a stage does not compile. A new stage is a new
//! file, a step in `judge`, a field of [`Proofs`] and a name in [`Stage`].

mod approval;
mod approval_index;
mod approval_wait;
mod budget;
mod call;
mod capability;
mod destination_needs;
mod destinations;
mod identity;
mod intent;
mod ladder;
mod policy;
mod policy_input;
#[cfg(feature = "models")]
mod prompt;
mod provenance;
mod record;
mod restore;
mod restore_refusal;
mod returning;
mod route;
mod spelling;
mod ungranted;
mod visibility;

use std::sync::{Arc, PoisonError, RwLock};

pub(crate) use approval_index::ApprovalIndex;
pub(crate) use approval_wait::wait_for_decision;
pub(crate) use call::Call;
use ig_core::KeyRing;
use ig_mcp::client::Owner;
use ig_mcp::memory::ReplyAllowance;
use ig_store_traits::CounterStore;
pub(crate) use intent::tool_summaries;
#[cfg(feature = "models")]
pub(crate) use ladder::admit_to_model;
pub(crate) use record::{Proofs, Recorded};
pub(crate) use restore::{Restorer, privacy_session};
pub(crate) use route::{inner_target, server_of_target, server_of_tool};
pub(crate) use spelling::Spelling;
pub(crate) use visibility::tool_filter;

use crate::audit::Audit;
use crate::caller::{Caller, Evidence, TokenCache};
use crate::config::Limits;
use crate::controls::{Controls, Mode, Probe};
use crate::privacy::Redactor;
use crate::stores::Stores;
use crate::token_list::Sightings;
use crate::trace::{Stage, Trace};
use crate::upstream::Upstreams;
use crate::verdict::Denial;
use crate::webhook::Webhook;

/// The long-lived parts of a gateway. Each stage is handed the ones that it needs.
pub(crate) struct Pipeline {
    pub(crate) keys: KeyRing,
    pub(crate) stores: Stores,
    pub(crate) audit: Audit,
    pub(crate) limits: Limits,
    pub(crate) reply_allowance: ReplyAllowance,
    pub(crate) upstreams: Upstreams,
    pub(crate) controls: RwLock<Arc<Controls>>,
    pub(crate) redactor: Redactor,
    pub(crate) tokens: TokenCache,
    pub(crate) sightings: Sightings,
    pub(crate) allow_roots: bool,
    pub(crate) approval_index: ApprovalIndex,
    pub(crate) webhook: Option<Arc<Webhook>>,
}

impl Pipeline {
    /// Takes a call through every stage after [`identify`](Self::identify).
    pub(crate) async fn call_tool<'a>(
        &self,
        call: &Call<'a>,
        trace: &mut Trace<'_>,
    ) -> Result<Recorded<'a>, Denial> {
        let proofs = self.judge(call, || route::check(call, self.allow_roots), trace).await?;
        trace.enter(Stage::Audit);
        record::allow(proofs, &self.stores, &self.audit, trace).await
    }

    /// Runs a call through the same stages, but only checks its budgets without charging them. It
    /// returns no proof, so the call cannot be forwarded.
    pub(crate) async fn try_tool(
        &self,
        call: &Call<'_>,
        trace: &mut Trace<'_>,
    ) -> Result<(), Denial> {
        let route = || async {
            // A policy can be tested without its tool servers.
            if self.upstreams.servers().is_empty() {
                return Ok(());
            }
            route::check(call, self.allow_roots).await.map(drop)
        };
        let proofs = self.judge(call, route, trace).await?;
        trace.enter(Stage::Budget);
        proofs.bill.require_room(&Probe(&*self.stores.counters)).await?;
        trace.enter(Stage::Audit);
        Ok(())
    }

    /// Runs each stage in turn. `route` finds the call's server.
    async fn judge<'a, R, F: Future<Output = Result<R, Denial>>>(
        &self,
        call: &Call<'a>,
        route: impl FnOnce() -> F,
        trace: &mut Trace<'_>,
    ) -> Result<Proofs<'a, R>, Denial> {
        let Self { keys, stores, limits, upstreams, redactor, .. } = self;
        let approvals = approval::Approvals {
            store: &*stores.approvals,
            index: &self.approval_index,
            keys,
            webhook: self.webhook.as_deref(),
        };
        let probe = Probe(&*stores.counters);
        let counters: &dyn CounterStore =
            if call.controls.mode == Mode::Trial { &probe } else { &*stores.counters };
        record::describe(call, redactor, trace);

        trace.enter(Stage::Ladder);
        let admitted = ladder::climb(call, counters, approvals, trace).await?;
        trace.enter(Stage::Caveats);
        let permitted = capability::check(call)?;
        trace.enter(Stage::Route);
        let routed = route().await?;
        trace.enter(Stage::Intent);
        let intended = intent::check(call, upstreams, redactor, trace).await?;
        trace.enter(Stage::Provenance);
        let sourced = provenance::check(call, limits.provenance_bytes, trace)?;
        trace.enter(Stage::Restore);
        let restored = ungranted::restore(&self.restorer(), call, trace).await?;
        trace.event.restored = restored.types(call);
        trace.enter(Stage::Arguments);
        let bounded = capability::check_arguments(call, &restored).await?;
        trace.enter(Stage::Destinations);
        let addressed = destinations::check(call, &restored, keys, trace)?;
        trace.enter(Stage::Policy);
        let occurrences = restored.occurrences();
        let facts = policy_input::Facts {
            call,
            intended: &intended,
            sourced: &sourced,
            occurrences,
            limits,
        };
        let judged = policy::judge(facts, &restored, &*stores.step_ups, redactor, trace).await?;
        trace.enter(Stage::Approval);
        let review = approval::Review { call, restored: &restored, intended: &intended, approvals };
        let cleared = review.clear(&admitted, judged, addressed, trace).await?;
        let bill = budget::bill(call, permitted, &cleared);
        Ok(Proofs { admitted, routed, intended, sourced, restored, bounded, cleared, bill })
    }

    /// The first stage of every request. It identifies the caller, and refuses one that is revoked
    /// or stopped by a kill switch.
    pub(crate) async fn identify(
        &self,
        controls: &Controls,
        evidence: &Evidence<'_>,
        trace: Option<&mut Trace<'_>>,
    ) -> Result<Caller<'_>, Denial> {
        let caller = identity::verify(&self.tokens, controls, evidence).await?;
        if let Some(trace) = trace {
            trace.identify(&caller);
        }
        if let Some(cached) = caller.cached_token() {
            self.sightings.note(cached);
        }
        identity::check_standing(&caller, &self.stores, evidence).await?;
        Ok(caller)
    }

    /// Identifies the holder of a genuine credential, ignoring revocations and kill switches.
    pub(crate) async fn verify(
        &self,
        controls: &Controls,
        evidence: &Evidence<'_>,
    ) -> Result<Caller<'_>, Denial> {
        identity::verify(&self.tokens, controls, evidence).await
    }

    /// Applies the caveats that hold for every request, such as the expiry.
    pub(crate) fn check_without_tool(caller: &Caller<'_>) -> Result<(), Denial> {
        capability::check_without_tool(caller)
    }

    /// Makes every check of a request that names no tool, and records nothing.
    pub(crate) async fn valid_caller(
        &self,
        controls: &Controls,
        evidence: &Evidence<'_>,
    ) -> Result<Caller<'_>, Denial> {
        let caller = self.identify(controls, evidence, None).await?;
        capability::check_without_tool(&caller)?;
        Ok(caller)
    }

    /// Checks the credential, and returns the owner of the sessions that it may use. That is `None`
    /// for an anonymous caller.
    pub(crate) async fn authenticate(
        &self,
        evidence: &Evidence<'_>,
    ) -> Result<Option<Owner>, Denial> {
        let caller = self.valid_caller(&self.controls(), evidence).await?;
        // An open stream calls this every few seconds, which keeps its person's sessions alive.
        self.upstreams.keep_person(|| caller.person_id());
        Ok(caller.session_owner())
    }

    pub(crate) fn restorer(&self) -> Restorer<'_> {
        Restorer { redactor: &self.redactor, json_depth: self.limits.json_depth }
    }

    pub(crate) fn controls(&self) -> Arc<Controls> {
        Arc::clone(&self.controls.read().unwrap_or_else(PoisonError::into_inner))
    }

    /// Replaces the controls for new calls. Calls in flight keep the ones that they started with.
    pub(crate) fn replace_controls(&self, controls: Controls) {
        *self.controls.write().unwrap_or_else(PoisonError::into_inner) = Arc::new(controls);
    }
}
