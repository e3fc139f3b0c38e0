//! Asks a person where the policy wants that, and lets their yes cover one exact call, once.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use ig_client::{Approval, ApprovalStatus, AuditEvent};
use ig_core::{base64url, canonical_json, crypto::sha256, strict::Members, system};
use ig_store_traits::ApprovalState;
use serde_json::{json, value::RawValue};

use super::policy::{Judged, refuse};
use super::{Call, Evidence, Pipeline, Trace};
use crate::approvals::{Case, Details};
use crate::{time, verdict::Denial};

/// So that one agent can neither bury the reviewers nor fill the store.
const MAX_PENDING: u32 = 100;

/// Another process may decide, so a held call must look.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// The policy allows the call, or a person did.
pub(super) struct Cleared(());

pub(super) async fn clear(
    call: &Call<'_>,
    judged: Judged,
    trace: &mut Trace<'_>,
) -> Result<Cleared, Denial> {
    let why_escalated = std::mem::take(&mut trace.event.reason);
    match (call.evidence.approval_id.filter(|id| !id.is_empty()), judged.into_escalation()) {
        // A person's no holds even if the policy has since stopped asking.
        (Some(id), _) => redeem(call, &String::from_utf8_lossy(id), trace).await,
        (None, Some(reason)) => {
            let id = ask(call, reason, &trace.event).await?;
            (trace.event.pending_id, trace.event.reason) = (id.clone(), why_escalated);
            Err(Denial::Pending { id })
        }
        (None, None) => Ok(Cleared(())),
    }
}

/// Returns the approval's id.
async fn ask(call: &Call<'_>, reason: String, event: &AuditEvent) -> Result<String, Denial> {
    if !call.controls.approvals.enabled {
        return Err(refuse("policy escalation required, and approvals are off"));
    }
    let id = hex::encode(
        system::random::<16>().map_err(|cause| Denial::outage("random source", cause))?,
    );
    let now = system::unix_millis();
    let approval = Approval {
        pending_id: id.clone(),
        tenant: event.tenant.clone(),
        capability_token_id: event.capability_token_id.clone(),
        root_capability_token_id: event.root_capability_token_id.clone(),
        agent_id: event.agent_id.clone(),
        tool: event.tool.clone(),
        args: call.request.arguments.map(ToOwned::to_owned),
        intent_summary: event.intent_summary.clone(),
        reason,
        created_at: time::rfc_3339(now).unwrap_or_default(),
        requires_step_up: event.requires_step_up,
        ..Approval::default()
    };
    let lifetime = i64::from(call.controls.approvals.timeout_s) * 1000;
    let details = Details { call: fingerprint(call), lifetime, approval };
    let case =
        Case { state: ApprovalState::Pending, expires_at: now.saturating_add(lifetime), details };
    if !call.pipeline.stores.approvals.add_approval(case.stored()?, MAX_PENDING, now).await? {
        return Err(refuse(format_args!(
            "this agent already has {MAX_PENDING} calls that wait for approval"
        )));
    }
    Ok(id)
}

async fn redeem(call: &Call<'_>, id: &str, trace: &mut Trace<'_>) -> Result<Cleared, Denial> {
    let store = &*call.pipeline.stores.approvals;
    let case = Case::find(store, id)
        .await?
        .filter(|it| it.details.approval.tenant == call.caller.tenant());
    let mut case = case.ok_or_else(|| refuse("approval id not found"))?;
    trace.event.pending_id = id.into();
    if case.details.call != fingerprint(call) {
        return Err(refuse("approval mismatch: it covers another caller, tool or arguments"));
    }
    trace.event.decided_by.clone_from(&case.details.approval.decided_by);
    match case.status() {
        ApprovalStatus::Pending => Err(Denial::Pending { id: id.into() }),
        ApprovalStatus::Rejected => Err(refuse("rejected by reviewer")),
        ApprovalStatus::Timeout => Err(refuse("approval window expired")),
        ApprovalStatus::Approved => {
            let is_first = case.state == ApprovalState::Approved
                && case.advance(store, ApprovalState::Used).await?;
            is_first.then_some(Cleared(())).ok_or_else(|| refuse("the approval was already used"))
        }
    }
}

/// Waits until the approval is no longer pending. If nobody would get the result, it expires now.
pub(super) async fn hold(
    pipeline: &Pipeline,
    id: &str,
    evidence: &Evidence<'_>,
) -> Result<(), Denial> {
    let store = &*pipeline.stores.approvals;
    while let Some(mut case) = Case::find(store, id).await? {
        let is_open = matches!(case.state, ApprovalState::Pending | ApprovalState::Approved);
        if is_open && (evidence.has_hung_up.load(Relaxed) || pipeline.is_closing.load(Relaxed)) {
            case.expires_at = case.expires_at.min(system::unix_millis());
            if !case.advance(store, case.state).await? {
                continue;
            }
        }
        if case.status() != ApprovalStatus::Pending {
            break;
        }
        tokio::time::sleep(POLL_INTERVAL).await;
    }
    Ok(())
}

/// The same for the same caller, tool and arguments, however the JSON is spaced or ordered. A
/// placeholder never changes its meaning, so it stands for its value here too.
fn fingerprint(call: &Call<'_>) -> String {
    let token = call.caller.token().map(|token| token.token().fingerprint());
    let mut text = json!([call.caller.scope(), token, call.request.name]).to_string();
    match call.request.arguments {
        Some(arguments) => write_sorted(arguments, &mut text),
        None => text.push_str("{}"),
    }
    base64url::encode(sha256(text.as_bytes()))
}

fn write_sorted(value: &RawValue, out: &mut String) {
    if let Ok(Members::<&RawValue>(mut members)) = serde_json::from_str(value.get()) {
        members.sort_by(|(left, _), (right, _)| left.cmp(right));
        out.push('{');
        for (key, value) in members {
            canonical_json::write_string(out, &key);
            write_sorted(value, out);
            out.push(',');
        }
        out.push('}');
    } else if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(value.get()) {
        canonical_json::write_array(out, items, |out, item| write_sorted(item, out));
    } else if let Ok(text) = serde_json::from_str::<String>(value.get()) {
        canonical_json::write_string(out, &text);
    } else {
        out.push_str(value.get());
    }
}
