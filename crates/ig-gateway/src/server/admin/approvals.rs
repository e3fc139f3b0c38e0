use axum::extract::{Path, Request};
use http::{StatusCode, Uri};
use ig_client::{Approval, ApprovalQuery, ApprovalStatus, Decision, DecisionRequest};
use ig_core::system;
use ig_store_traits::{ApprovalState, Page};
use serde::Serialize;

use super::{Admin, Reply, body, ok, page, query};
use crate::server::message::Rejection;
use crate::{approvals::Case, time};

/// A stored approval holds its arguments, so few are read at a time.
const BATCH: u32 = 50;

// These are not built with `json!`, which would round the numbers in the arguments.
#[derive(Serialize)]
struct List {
    approvals: Vec<Approval>,
    limit: u32,
    offset: u32,
}

#[derive(Serialize)]
struct Conflict {
    error: &'static str,
    current: Approval,
}

pub(super) async fn list(admin: Admin, uri: Uri) -> Reply {
    let ApprovalQuery { status, tenant, limit, offset } = query(&uri)?;
    let (tenant, Page { limit, offset }) = (admin.confine(tenant.as_deref())?, page(limit, offset));
    let state = (status == Some(ApprovalStatus::Pending)).then_some(ApprovalState::Pending);
    let (mut approvals, mut skipped) = (Vec::new(), 0);
    for read in (0..u32::MAX).step_by(BATCH as usize) {
        let batch = Page { offset: read, limit: BATCH };
        let batch = admin.desk.stores.approvals.approvals(tenant.as_deref(), state, batch).await?;
        for stored in &batch {
            let approval = Case::read(stored)?.into_approval();
            match status.is_none_or(|wanted| wanted == approval.status) {
                true if skipped < offset => skipped += 1,
                true => approvals.push(approval),
                false => {}
            }
        }
        if batch.len() < BATCH as usize || approvals.len() >= limit as usize {
            break;
        }
    }
    approvals.truncate(limit as usize);
    ok(&List { approvals, limit, offset })
}

pub(super) async fn decide(admin: Admin, Path(id): Path<String>, request: Request) -> Reply {
    let DecisionRequest { decision, decided_by, note } = body(request).await?;
    let mut case = find(&admin, &id).await?;
    if case.status() != ApprovalStatus::Pending {
        return already_decided(case);
    }
    let approval = &mut case.details.approval;
    let decided_by =
        Some(decided_by.trim()).filter(|name| !name.is_empty()).unwrap_or(admin.name());
    if decision == Decision::Approve && unicase::eq(decided_by, &approval.agent_id) {
        return Err(Rejection(
            StatusCode::FORBIDDEN,
            "an agent cannot approve its own call".into(),
        ));
    }

    let now = system::unix_millis();
    (approval.decided_by, approval.decide_note) = (decided_by.into(), note);
    approval.decided_at = time::rfc_3339(now).unwrap_or_default();
    let (action, state) = match decision {
        Decision::Approve => ("approvals/approve", ApprovalState::Approved),
        Decision::Reject => ("approvals/reject", ApprovalState::Rejected),
    };
    let recorded = admin.record(action, |event| {
        (event.tenant, event.agent_id) = (approval.tenant.clone(), approval.agent_id.clone());
        (event.pending_id, event.decided_by) = (id.clone(), approval.decided_by.clone());
        event.reason = format!("with the authority of {}", admin.name());
    });
    recorded.await?;
    case.expires_at = now.saturating_add(case.details.lifetime);
    if case.advance(&*admin.desk.stores.approvals, state).await? {
        return ok(&case.into_approval());
    }
    let retracted = admin.record(action, |event| {
        (event.tenant, event.pending_id) = (case.details.approval.tenant, id.clone());
        (event.decision, event.reason) =
            ("block".into(), "it had no effect: another decision came first".into());
    });
    retracted.await?;
    already_decided(find(&admin, &id).await?)
}

/// Another tenant's approval looks absent.
async fn find(admin: &Admin, id: &str) -> Result<Case, Rejection> {
    let case = Case::find(&*admin.desk.stores.approvals, id).await?;
    let case = case.filter(|case| admin.sees(&case.details.approval.tenant));
    case.ok_or(Rejection(StatusCode::NOT_FOUND, "pending id not found".into()))
}

fn already_decided(case: Case) -> Reply {
    let error = if case.status() == ApprovalStatus::Timeout {
        "already expired"
    } else {
        "already decided"
    };
    let mut response = ok(&Conflict { error, current: case.into_approval() })?;
    *response.status_mut() = StatusCode::CONFLICT;
    Ok(response)
}
