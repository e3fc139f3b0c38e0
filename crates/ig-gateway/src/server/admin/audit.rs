//! Searches and verifies the audit.

use axum::extract::Path;
use http::{StatusCode, Uri};
use ig_client::{AuditEvent, AuditQuery};
use ig_store_traits::Page;
use serde_json::json;

use super::access::Admin;
use super::json::{AdminReply, bad_request, ok, page, query};
use crate::audit::AuditFilter;
use crate::server::message::{self, Rejection};

pub(super) async fn list(admin: Admin, uri: Uri) -> AdminReply {
    let query: AuditQuery = query(&uri)?;
    let page @ Page { limit, offset } = page(query.limit, query.offset);
    let wants_total = query.count == Some(true);
    let filter = filter(&admin, query)?;
    let events = find(&admin, &filter, page).await?;
    let events = events.iter().map(AuditEvent::to_json).collect::<Vec<_>>().join(",");
    let mut total = String::new();
    if wants_total {
        total = format!(r#","total":{}"#, admin.state.audit.count(&filter).await?);
    }
    let reply = format!(r#"{{"events":[{events}],"limit":{limit},"offset":{offset}{total}}}"#);
    Ok(message::json(StatusCode::OK, reply))
}

/// Returns one record, with each stage's result for its call.
pub(super) async fn explain(admin: Admin, Path(id): Path<u64>) -> AdminReply {
    let query = AuditQuery {
        after_id: id.checked_sub(1),
        before_id: Some(id.saturating_add(1)),
        ..AuditQuery::default()
    };
    let event = find(&admin, &filter(&admin, query)?, Page { limit: 1, offset: 0 }).await?.pop();
    // Another tenant's record is reported as not found.
    let event = event.ok_or(Rejection(StatusCode::NOT_FOUND, "there is no such record".into()))?;
    let stages = json!(event.stage_results());
    let reply = format!(r#"{{"event":{},"stages":{stages}}}"#, event.to_json());
    Ok(message::json(StatusCode::OK, reply))
}

pub(super) async fn histogram(admin: Admin, uri: Uri) -> AdminReply {
    ok(&admin.state.audit.histogram(filter(&admin, query(&uri)?)?).await?)
}

pub(super) async fn verify(admin: Admin, uri: Uri) -> AdminReply {
    ok(&admin.state.audit.verify(&filter(&admin, query(&uri)?)?).await?)
}

fn filter(admin: &Admin, query: AuditQuery) -> Result<AuditFilter, Rejection> {
    AuditFilter::new(AuditQuery { tenant: admin.confine(query.tenant.as_deref())?, ..query })
        .map_err(bad_request)
}

async fn find(
    admin: &Admin,
    filter: &AuditFilter,
    page: Page,
) -> Result<Vec<AuditEvent>, Rejection> {
    let mut events = Vec::new();
    let mut to_skip = page.offset;
    let search = admin.state.audit.search(filter, |event| {
        if to_skip == 0 {
            events.push(event);
        }
        to_skip = to_skip.saturating_sub(1);
        events.len() < page.limit as usize
    });
    search.await?;
    admin.state.audit.add_hidden(&mut events).await?;
    Ok(events)
}
