//! Creates and upgrades the tables.

use std::time::Duration;

use ig_store_traits::StoreError;

use super::executor::Executor;
use super::failure::{Failure, Result as Outcome};
use super::pool::TIME_LIMIT;
use super::session::Session;

/// Step `n` takes a database from format `n` to `n + 1`. A released step never changes.
const MIGRATIONS: [&str; 2] = [
    concat!(include_str!("format_1/tables.sql"), include_str!("format_1/commit.sql")),
    include_str!("format_2/records.sql"),
];

const FORMAT: usize = MIGRATIONS.len();

const MIGRATION_TIME_LIMIT: Duration = Duration::from_secs(60);

/// The lock's key is "ig_forma" in ASCII. Every release must use it.
const BEGIN_MIGRATION: &str = "
    BEGIN;
    SET LOCAL lock_timeout = 0;
    SET LOCAL statement_timeout = '60s';
    SET LOCAL idle_in_transaction_session_timeout = '10s';
    SELECT pg_advisory_xact_lock(x'69675f666f726d61'::bigint);
    CREATE TABLE IF NOT EXISTS ig_format (version integer PRIMARY KEY)";

pub(super) async fn prepare(database: &Executor) -> Result<(), StoreError> {
    // Check first, so that a role that cannot create tables works with a current schema.
    if database.run(TIME_LIMIT, is_current).await? {
        return Ok(());
    }
    database.run(MIGRATION_TIME_LIMIT, migrate).await
}

async fn is_current(session: Session) -> Outcome<bool> {
    let exists = session.execute("SELECT WHERE to_regclass('ig_format') IS NOT NULL", &[]).await?;
    Ok(exists && format(&session).await? == FORMAT)
}

async fn migrate(session: Session) -> Outcome<()> {
    session.script(BEGIN_MIGRATION).await?;
    // Another replica may have migrated while this one waited for the lock.
    for (step, version) in MIGRATIONS.iter().zip(1_i32..).skip(format(&session).await?) {
        session.script(step).await?;
        session.execute("INSERT INTO ig_format VALUES ($1)", &[&version]).await?;
    }
    session.commit().await
}

pub(super) async fn format(session: &Session) -> Outcome<usize> {
    let row = session.query_one("SELECT greatest(max(version), 0) FROM ig_format", &[]).await?;
    match row.try_get::<_, i32>(0)?.unsigned_abs() as usize {
        format @ ..=FORMAT => Ok(format),
        format => Err(Failure::new(format_args!(
            "the database has format {format}, and this release reads up to {FORMAT}; \
             upgrade to use it"
        ))),
    }
}
