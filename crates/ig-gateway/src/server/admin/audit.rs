//! Searches and verifies the audit.

use http::{StatusCode, Uri};
use ig_client::AuditQuery;
use ig_store_traits::Page;

use super::access::Admin;
use super::json::{AdminReply, bad_request, ok, page, query};
use crate::audit::AuditFilter;
use crate::server::message::{self, Rejection};

pub(super) async fn list(admin: Admin, uri: Uri) -> AdminReply {
    let query: AuditQuery = query(&uri)?;
    let Page { limit, offset } = page(query.limit, query.offset);
    let wants_total = query.count == Some(true);
    let wanted = u64::from(offset)..u64::from(offset) + u64::from(limit);
    let mut events = Vec::new();
    let mut total = 0;
    let filter = filter(&admin, query)?;
    let search = admin.state.audit.search(&filter, |event| {
        events.extend(wanted.contains(&total).then_some(event));
        total += 1;
        wants_total || total < wanted.end
    });
    search.await?;
    admin.state.audit.add_hidden(&mut events).await?;
    let events: Vec<_> = events.iter().map(ig_client::AuditEvent::to_json).collect();
    let total = if wants_total { format!(r#","total":{total}"#) } else { String::new() };
    let reply =
        format!(r#"{{"events":[{}],"limit":{limit},"offset":{offset}{total}}}"#, events.join(","));
    Ok(message::json(StatusCode::OK, reply))
}

pub(super) async fn verify(admin: Admin, uri: Uri) -> AdminReply {
    ok(&admin.state.audit.verify(&filter(&admin, query(&uri)?)?).await?)
}

fn filter(admin: &Admin, query: AuditQuery) -> Result<AuditFilter, Rejection> {
    AuditFilter::new(AuditQuery { tenant: admin.confine(query.tenant.as_deref())?, ..query })
        .map_err(bad_request)
}
