//! Asks a person for approval when the policy escalates. An approval covers one exact call, once.

use std::time::Duration;

use ig_client::{Approval, ApprovalStatus};
use ig_core::crypto::{hmac_sha256, sha256};
use ig_core::{KeyRing, base64url, system};
use ig_mcp::meta;
use ig_store_traits::{ApprovalState, ApprovalStore, Charge};
use serde_json::json;

use super::approval_index::{ApprovalIndex, key_of};
use super::call::Call;
use super::destinations::Addressed;
use super::intent::Intended;
use super::ladder::Admitted;
use super::policy::{Escalation, Judged, refuse};
use super::restore::Restored;
use crate::approvals::{ApprovalDetails, ApprovalRecord};
use crate::time;
use crate::trace::Trace;
use crate::verdict::{Denial, Part, Remedy};
use crate::webhook::{Notice, Webhook};

/// These limits keep one agent from flooding the reviewers or filling the store.
const MAX_PENDING: u32 = 100;
const MAX_ARGUMENT_BYTES: usize = 256 << 10;

/// Proof that the policy allows the call, or that a person approved it.
pub(crate) struct Cleared {
    /// The fingerprint of what the person approved.
    approved: Option<String>,
    /// The approval that this request is about to use.
    redeemed: Option<Box<ApprovalRecord>>,
}

/// Where approvals are kept and announced.
#[derive(Clone, Copy)]
pub(super) struct Approvals<'a> {
    pub(super) store: &'a dyn ApprovalStore,
    pub(super) index: &'a ApprovalIndex,
    pub(super) keys: &'a KeyRing,
    pub(super) webhook: Option<&'a Webhook>,
}

/// A call, with all that a reviewer needs to decide on it.
pub(super) struct Review<'a> {
    pub(super) call: &'a Call<'a>,
    pub(super) restored: &'a Restored<'a>,
    pub(super) intended: &'a Intended,
    pub(super) approvals: Approvals<'a>,
}

impl Approvals<'_> {
    /// The id of the approval that this very call asked for, if that is pending or can be used.
    pub(super) async fn repeated_by(&self, call: &Call<'_>) -> Result<Option<String>, Denial> {
        let key = key_of(call, self.keys);
        let record = match call.evidence.approval_id {
            Some(id) => ApprovalRecord::find(self.store, &String::from_utf8_lossy(id)).await?,
            None => self.index.find(&key, self.store).await?.approval,
        };
        let record = record.filter(|it| it.is_live() && it.details.call_key == key);
        Ok(record.map(|it| it.details.approval.pending_id))
    }
}

impl Review<'_> {
    pub(super) async fn clear(
        &self,
        admitted: &Admitted,
        judged: Judged,
        addressed: Addressed,
        trace: &mut Trace<'_>,
    ) -> Result<Cleared, Denial> {
        if let Some(approved) = self.call.progress().and_then(|it| it.approved.as_ref())
            && *approved == self.fingerprint()
        {
            return Ok(Cleared { approved: Some(approved.clone()), redeemed: None });
        }
        // A rejection still applies even if the policy no longer escalates the call.
        if let Some(id) = self.call.evidence.approval_id.or(admitted.repeats().map(str::as_bytes)) {
            return Box::pin(self.redeem_by_id(&String::from_utf8_lossy(id), trace)).await;
        }
        let escalations = [judged.into_escalation(), addressed.into_escalation()];
        let Some(escalation) = escalations.into_iter().flatten().reduce(Escalation::and) else {
            return Ok(Cleared { approved: None, redeemed: None });
        };
        if !self.call.controls.approvals.enabled {
            let refusal = "policy escalation required, and approvals are off";
            trace.record_reason_as(format!("{refusal}: {}", escalation.reason_to_record));
            let remedy = format!("set approvals.enabled = true, or {}", escalation.remedy.text);
            let refusal = refuse(format_args!("{refusal}: {}", escalation.reason));
            return Err(refusal.with_remedy(Remedy::new(remedy)));
        }
        let outcome = self.redeem(Box::pin(self.find_or_ask(&escalation)).await?, trace);
        if let Err(Denial::Pending { id }) = &outcome {
            let otherwise = escalation.remedy.text;
            trace.event.remedy = format!("run `igctl approvals approve {id}`, or {otherwise}");
            trace.record_reason_as(escalation.reason_to_record);
        }
        outcome
    }

    /// The approval that the same call of the same caller has, or else a new one.
    async fn find_or_ask(&self, escalation: &Escalation) -> Result<ApprovalRecord, Denial> {
        let Approvals { store, index, keys, webhook } = self.approvals;
        let key = key_of(self.call, keys);
        let record = loop {
            let mut entry = index.find(&key, store).await?;
            if let Some(record) = entry.approval.take().filter(ApprovalRecord::answers_a_repeat) {
                return Ok(record);
            }
            let record = self.new_record(escalation, key.clone())?;
            if index.claim(&entry, &record).await? {
                break record;
            }
        };
        if !store.add_approval(record.stored()?, MAX_PENDING, time::now()).await? {
            index.release(&key).await?;
            let remedy = Remedy::new("decide the calls that wait (`igctl approvals list`)");
            let reason =
                format!("this agent already has {MAX_PENDING} calls that wait for approval");
            return Err(refuse(reason).with_remedy(remedy));
        }
        if let Some(webhook) = webhook {
            let notice = Notice::Approval {
                approval: &record.details.approval,
                reason: &escalation.fixed_reason,
                expires_at: record.expires_at,
            };
            webhook.announce(notice).await;
        }
        Ok(record)
    }

    fn new_record(
        &self,
        escalation: &Escalation,
        call_key: String,
    ) -> Result<ApprovalRecord, Denial> {
        let Call { controls, caller, request, .. } = self.call;
        if request.arguments.text().len() > MAX_ARGUMENT_BYTES {
            let refusal = refuse(format_args!(
                "the call needs approval, but its arguments exceed the limit of \
                 {MAX_ARGUMENT_BYTES} bytes for an approval request"
            ));
            return Err(refusal.with_remedy(escalation.remedy.clone()));
        }
        let id =
            system::random::<16>().map_err(|cause| Denial::outage(Part::RandomSource, cause))?;
        let now = time::now();
        let mut approval = Approval::default();
        approval.pending_id = hex::encode(id);
        approval.tenant = caller.tenant().into();
        approval.capability_token_id = caller.token_id().into();
        approval.root_capability_token_id = caller.root_token_id().into();
        approval.agent_id = caller.agent().into();
        approval.tool = request.name.into();
        approval.args = request.arguments.as_raw().map(ToOwned::to_owned);
        approval.intent_summary = self.intended.redacted_summary().into();
        approval.reason = escalation.reason.clone();
        approval.created_at = time::rfc_3339(now).unwrap_or_default();
        approval.requires_step_up = escalation.requires_step_up;
        let lifetime = u64::from(controls.approvals.timeout_s) * 1000;
        let scope = caller.scope().map(Into::into);
        Ok(ApprovalRecord {
            state: ApprovalState::Pending,
            expires_at: now.saturating_add(Duration::from_millis(lifetime)),
            details: ApprovalDetails {
                call: self.fingerprint(),
                call_key,
                person_id: caller.person_id(),
                scope,
                lifetime,
                approval,
            },
        })
    }

    async fn redeem_by_id(&self, id: &str, trace: &mut Trace<'_>) -> Result<Cleared, Denial> {
        let Call { caller, evidence, .. } = self.call;
        let record = ApprovalRecord::find(self.approvals.store, id).await?;
        let record = record.filter(|it| it.details.approval.tenant == caller.tenant());
        let record = record.ok_or_else(|| refuse("approval id not found"))?;
        trace.event.pending_id = id.into();
        // An approval that the gateway found already matches the call's key. If the caller named
        // the approval, the whole fingerprint must match.
        let is_named_by_caller = evidence.approval_id.is_some() && !evidence.was_held;
        if is_named_by_caller && record.details.call != self.fingerprint() {
            return Err(refuse("approval mismatch: it covers another caller, tool or arguments"));
        }
        self.redeem(record, trace)
    }

    fn redeem(&self, record: ApprovalRecord, trace: &mut Trace<'_>) -> Result<Cleared, Denial> {
        let Approval { pending_id, decided_by, .. } = &record.details.approval;
        trace.event.pending_id.clone_from(pending_id);
        trace.event.decided_by.clone_from(decided_by);
        match record.status() {
            ApprovalStatus::Pending => Err(Denial::Pending { id: pending_id.clone() }),
            ApprovalStatus::Rejected => Err(refuse("rejected by reviewer")),
            ApprovalStatus::Timeout => Err(refuse("approval window expired")),
            ApprovalStatus::Approved if record.state == ApprovalState::Used => Err(already_used()),
            ApprovalStatus::Approved => {
                Ok(Cleared { approved: Some(self.fingerprint()), redeemed: Some(Box::new(record)) })
            }
        }
    }

    /// A hash of the caller, the tool and all that the tool will get, however the JSON is spaced or
    /// ordered. It is keyed, or the restored values could be guessed from it.
    fn fingerprint(&self) -> String {
        let Call { caller, request, .. } = self.call;
        let mut text =
            json!([caller.owner(), request.kind.method().name(), request.name]).to_string();
        self.restored.arguments().as_object().fields().write_sorted(&mut text);
        request.meta.only(|key| !meta::is_hop_by_hop(key)).write_sorted(&mut text);
        let key = self.approvals.keys.current().derive(b"ig-gateway approvals", b"fingerprints");
        base64url::encode(hmac_sha256(key.expose(), text.as_bytes()).expose())
    }
}

impl Cleared {
    pub(crate) fn approved(&self) -> Option<&String> {
        self.approved.as_ref()
    }

    /// The charge that lets the approval through once. It is made together with the budget's, and
    /// refunded with it, so a call that never ran does not use up the approval.
    pub(super) fn single_use(&self) -> Option<Charge> {
        let record = self.redeemed.as_ref()?;
        let id = record.details.approval.pending_id.as_bytes();
        Some(Charge {
            counter: sha256(&[b"approval ", id].concat()),
            amount: 1,
            limit: 1,
            window: None,
            expires_at: Some(record.expires_at.saturating_add(Duration::from_secs(1)).to_seconds()),
        })
    }

    /// Shows reviewers that the call has gone on. The charge already keeps it from running again.
    pub(crate) async fn mark_used(&self, store: &dyn ApprovalStore) {
        let Some(record) = &self.redeemed else { return };
        let mut record = ApprovalRecord::clone(record);
        if let Err(error) = record.advance(store, ApprovalState::Used).await {
            tracing::error!("an approval that was used is still listed as unused: {error}");
        }
    }
}

pub(super) fn already_used() -> Denial {
    refuse("the approval was already used")
}
