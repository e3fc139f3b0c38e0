//! What the mirror polls: the revocations that it has not read, the switches, and the mark.

use futures_util::future::try_join3;
use ig_store_traits::{Mark, StoreError, Target, async_trait};
use tokio_postgres::Row;

use super::executor::{Executor, bigint, text};
use super::failure::{Failure, Result as Outcome};
use super::{pool::TIME_LIMIT, schema, session::Session};
use crate::mark_row::SESSION;
use crate::mirror::{Changes, Source};
use crate::target_columns;

const FEED_PAGE: usize = 10_000;

pub(super) struct RevocationFeed(pub(super) Executor);

/// The last revocation that was read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Bookmark {
    position: i64,
    stamp: i64,
}

#[async_trait]
impl Source for RevocationFeed {
    /// `None` while there are no revocations.
    type Cursor = Option<Bookmark>;

    async fn changes(
        &self,
        since: Option<&Self::Cursor>,
    ) -> Result<Changes<Self::Cursor>, StoreError> {
        let since = since.copied().flatten();
        self.0.run(TIME_LIMIT, move |session| changes(session, since)).await
    }
}

async fn changes(session: Session, since: Option<Bookmark>) -> Outcome<Changes<Option<Bookmark>>> {
    let switches = session.query("SELECT tenant, agent FROM ig_kill_switches", &[]);
    // Check the format on every poll. All calls depend on the mirror, so they stop once a newer
    // release has migrated the tables.
    let (mut rows, switches, _) =
        try_join3(page(&session, since), switches, schema::format(&session)).await?;
    // A page starts with the bookmarked row. If that row is gone, the history was replaced.
    let from_start = since.is_none() || rows.first().map(bookmark).transpose()? != since;
    if from_start && since.is_some() {
        rows = page(&session, None).await?;
    }
    Ok(Changes {
        // Read the mark last, so that it cannot predate a data loss that the rows already reflect.
        mark: mark(&session).await?,
        from_start,
        revoked: rows.iter().map(revoked).collect::<Outcome<_>>()?,
        switches: Some(switches.iter().map(target).collect::<Outcome<_>>()?),
        cursor: rows.last().map(bookmark).transpose()?,
        is_last: rows.len() < FEED_PAGE,
    })
}

async fn page(session: &Session, from: Option<Bookmark>) -> Outcome<Vec<Row>> {
    let sql = "SELECT position, stamp, id, tenant FROM ig_revocations
               WHERE position >= $1 ORDER BY position LIMIT $2";
    session.query(sql, &[&from.map_or(i64::MIN, |it| it.position), &bigint(FEED_PAGE)]).await
}

fn bookmark(row: &Row) -> Outcome<Bookmark> {
    Ok(Bookmark { position: row.try_get("position")?, stamp: row.try_get("stamp")? })
}

pub(super) fn revoked(row: &Row) -> Outcome<(String, Option<String>)> {
    Ok((text(row, "id")?, Some(text(row, "tenant")?).filter(|tenant| !tenant.is_empty())))
}

pub(super) fn target(row: &Row) -> Outcome<Target> {
    Ok(target_columns::target_of(text(row, "tenant")?, text(row, "agent")?))
}

async fn mark(session: &Session) -> Outcome<Option<Mark>> {
    let sql = "SELECT record FROM ig_memory_records
               WHERE sha256(session) = sha256($1) AND position = 0";
    let Some(row) = session.query(sql, &[&SESSION.as_bytes()]).await?.pop() else {
        return Ok(None);
    };
    text(&row, "record")?.parse().map(Some).map_err(Failure::new)
}
