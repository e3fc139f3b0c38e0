use http::{StatusCode, Uri};
use ig_client::AuditQuery;
use ig_store_traits::Page;

use super::{Admin, Reply, bad_request, ok, page, query};
use crate::audit::Filter;
use crate::server::message::{self, Rejection};

pub(super) async fn list(admin: Admin, uri: Uri) -> Reply {
    let query: AuditQuery = query(&uri)?;
    let (Page { limit, offset }, counts) =
        (page(query.limit, query.offset), query.count == Some(true));
    let (wanted, mut events, mut total) =
        (u64::from(offset)..u64::from(offset) + u64::from(limit), Vec::new(), 0);
    let filter = filter(&admin, query)?;
    let search = admin.desk.audit.search(&filter, |event| {
        events.extend(wanted.contains(&total).then(|| event.to_json()));
        total += 1;
        counts || total < wanted.end
    });
    search.await?;
    let total = if counts { format!(r#","total":{total}"#) } else { String::new() };
    let reply =
        format!(r#"{{"events":[{}],"limit":{limit},"offset":{offset}{total}}}"#, events.join(","));
    Ok(message::json(StatusCode::OK, reply))
}

pub(super) async fn verify(admin: Admin, uri: Uri) -> Reply {
    ok(&admin.desk.audit.verify(&filter(&admin, query(&uri)?)?).await?)
}

fn filter(admin: &Admin, query: AuditQuery) -> Result<Filter, Rejection> {
    Filter::new(AuditQuery { tenant: admin.confine(query.tenant.as_deref())?, ..query })
        .map_err(bad_request)
}
