//! Lists the calls that wait for a person, and takes their decisions.

use axum::extract::{Path, Request};
use http::header::CACHE_CONTROL;
use http::{HeaderValue, StatusCode, Uri};
use ig_client::{Approval, ApprovalQuery, ApprovalStatus, Decision, DecisionRequest};
use ig_store_traits::{ApprovalState, Page};
use serde::Serialize;

use super::access::Admin;
use super::json::{AdminReply, body, ok, page, query};
use crate::reveal::reveal_approval;
use crate::server::message::Rejection;
use crate::{approvals::ApprovalRecord, time};

/// A stored approval holds its arguments, so few are read at a time.
const BATCH: u32 = 50;

// These are not built with `json!`, which would round the numbers in the arguments.
#[derive(Serialize)]
struct ApprovalList {
    approvals: Vec<Approval>,
    limit: u32,
    offset: u32,
}

#[derive(Serialize)]
struct Conflict {
    error: &'static str,
    current: Approval,
}

pub(super) async fn list(admin: Admin, uri: Uri) -> AdminReply {
    let ApprovalQuery { status, tenant, limit, offset } = query(&uri)?;
    let tenant = admin.confine(tenant.as_deref())?;
    let Page { limit, offset } = page(limit, offset);
    let state = (status == Some(ApprovalStatus::Pending)).then_some(ApprovalState::Pending);
    let mut approvals = Vec::new();
    let mut skipped = 0;
    for read in (0..u32::MAX).step_by(BATCH as usize) {
        let batch = Page { offset: read, limit: BATCH };
        let batch = admin.state.stores.approvals.approvals(tenant.as_deref(), state, batch).await?;
        for stored in &batch {
            let approval = ApprovalRecord::read(stored)?.into_approval();
            if status.is_some_and(|wanted| wanted != approval.status) {
                continue;
            }
            if skipped < offset {
                skipped += 1;
            } else {
                approvals.push(approval);
            }
        }
        if batch.len() < BATCH as usize || approvals.len() >= limit as usize {
            break;
        }
    }
    approvals.truncate(limit as usize);
    ok(&ApprovalList { approvals, limit, offset })
}

pub(super) async fn decide(admin: Admin, Path(id): Path<String>, request: Request) -> AdminReply {
    let DecisionRequest { decision, decided_by, note } = body(request).await?;
    let mut record = find(&admin, &id).await?;
    if record.status() != ApprovalStatus::Pending {
        return already_decided(record);
    }
    if decision == Decision::Approve && admin.is_person(record.details.person_id.as_deref()) {
        let reason = "this call is made in your own name, so someone else must approve it";
        return Err(Rejection(StatusCode::FORBIDDEN, reason.into()));
    }
    let approval = &mut record.details.approval;
    let claimed = Some(decided_by.trim()).filter(|name| !name.is_empty());
    let decided_by = admin.person().or(claimed).unwrap_or(admin.name());
    if decision == Decision::Approve && unicase::eq(decided_by, &approval.agent_id) {
        return Err(Rejection(
            StatusCode::FORBIDDEN,
            "an agent cannot approve its own call".into(),
        ));
    }

    let now = time::now();
    approval.decided_by = decided_by.into();
    approval.decide_note = note;
    approval.decided_at = time::rfc_3339(now).unwrap_or_default();
    let (action, state) = match decision {
        Decision::Approve => ("approvals/approve", ApprovalState::Approved),
        Decision::Reject => ("approvals/reject", ApprovalState::Rejected),
    };
    let recorded = admin.record(action, |event| {
        event.tenant = approval.tenant.clone();
        event.agent_id = approval.agent_id.clone();
        event.pending_id = id.clone();
        event.decided_by = approval.decided_by.clone();
        event.reason = format!("with the authority of {}", admin.name());
    });
    recorded.await?;
    record.extend_from(now);
    if record.advance(&*admin.state.stores.approvals, state).await? {
        return ok(&record.into_approval());
    }
    let retracted = admin.record(action, |event| {
        event.tenant = record.details.approval.tenant;
        event.pending_id = id.clone();
        event.decision = "block".into();
        event.reason = "it had no effect: another decision came first".into();
    });
    retracted.await?;
    already_decided(find(&admin, &id).await?)
}

pub(super) async fn reveal(admin: Admin, Path(id): Path<String>) -> AdminReply {
    let state = &admin.state;
    let record = find(&admin, &id).await?;
    // A reviewer may see the values only while the approval is live. An admin token can reveal any
    // value anyway.
    if admin.person().is_some() && !record.is_live() {
        let reason = "this approval is no longer pending, so its values are no longer shown";
        return Err(Rejection(StatusCode::CONFLICT, reason.into()));
    }
    let details = record.details;
    let revealed = reveal_approval(&details, &state.keys, &state.stores).await?;
    // A vault that has lost records may have given their placeholders to other values.
    state.stores.watch.check_decisions().await?;
    let recorded = admin.record("approvals/reveal", |event| {
        event.tenant = details.approval.tenant;
        event.agent_id = details.approval.agent_id;
        event.pending_id = id;
        event.restored = revealed.values.iter().map(|value| value.entity.clone()).collect();
        event.restored.sort();
        event.restored.dedup();
    });
    recorded.await?;
    let mut response = ok(&revealed)?;
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    Ok(response)
}

/// Finds an approval. One that belongs to another tenant is reported as not found.
async fn find(admin: &Admin, id: &str) -> Result<ApprovalRecord, Rejection> {
    let record = ApprovalRecord::find(&*admin.state.stores.approvals, id).await?;
    let record = record.filter(|record| admin.sees(&record.details.approval.tenant));
    record.ok_or(Rejection(StatusCode::NOT_FOUND, "pending id not found".into()))
}

fn already_decided(record: ApprovalRecord) -> AdminReply {
    let error = if record.status() == ApprovalStatus::Timeout {
        "already expired"
    } else {
        "already decided"
    };
    let mut response = ok(&Conflict { error, current: record.into_approval() })?;
    *response.status_mut() = StatusCode::CONFLICT;
    Ok(response)
}
