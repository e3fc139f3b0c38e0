//! `PostgresStore` on a real server.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use ig_store::{PostgresStore, contract};
use ig_store_traits::{AuditRecord, AuditStore, Charge, ChargeOutcome, Order, Sealer, StoreError};
use ig_store_traits::{Ledger, UnixMillis, UnixSeconds};
use ig_store_traits::{Obstacle, Revocation, RevocationStore, VaultStore};
use tokio::{task::JoinSet, time::sleep};

use super::{Postgres, openssl, outages, pgbouncer, security};
use crate::interop::Tally;

pub(in crate::interop) async fn run(tally: &mut Tally) -> Result<()> {
    let server = &mut Postgres::start()?;
    let mut record = |name: &str, outcome| tally.record(&format!("Postgres: {name}"), outcome);
    record("the contract", keeps_the_contract(server).await);
    record("replicas start at once and share one budget and chain", replicas(server).await);
    record("a newer format is refused", newer_format(server).await);
    record("revocations spread, also after a restore", revocations(server).await);
    record("large deletions finish", large_deletions(server).await);
    record("weak durability is reported", warnings(server).await);
    record("TLS", security::tls(server).await);
    record("certificates as its manual makes them", openssl::certificates().await);
    record("PgBouncer", pgbouncer::modes(server).await);
    record("errors hold no password or data", security::errors(server).await);
    record("a replica that froze holds nobody up", outages::frozen_replica(server).await);
    record("a failed commit is in doubt", outages::failed_commit(server).await);
    record("a server that hangs", outages::hang(server).await);
    record("a server that crashes", outages::crash(server).await);
    Ok(())
}

async fn keeps_the_contract(server: &Postgres) -> Result<()> {
    let url = server.new_database()?;
    let (a, b) = (PostgresStore::connect(&url).await?, PostgresStore::connect(&url).await?);
    contract::all(&a, &b).await?;
    Ok(contract::marks(&a, &b).await?)
}

async fn replicas(server: &Postgres) -> Result<()> {
    let url = server.new_database()?;
    let starts = JoinSet::from_iter((0..4).map(|_| {
        let url = url.clone();
        async move { PostgresStore::connect(&url).await.map(Arc::new) }
    }));
    let stores = starts.join_all().await.into_iter().collect::<Result<Vec<_>, _>>()?;

    let mut callers = JoinSet::new();
    for (store, caller) in stores.iter().cycle().cloned().zip(0..41) {
        // Opposite orders would deadlock a store that locked the counters one by one.
        let mut charges = [charge(1, 300), charge(2, u64::MAX)];
        charges.rotate_left(caller % 3);
        callers.spawn(async move {
            let mut passed = 0;
            for _ in 0..20 {
                passed += usize::from(call(&store, &charges).await? == ChargeOutcome::Charged);
            }
            anyhow::Ok(passed)
        });
    }
    let passed: usize = callers.join_all().await.into_iter().sum::<Result<_>>()?;
    let recorded = chain_length(stores.first().context("no store")?).await?;
    ensure!((passed, recorded) == (300, 300), "{passed} passed, and {recorded} are recorded");
    Ok(())
}

async fn newer_format(server: &Postgres) -> Result<()> {
    let url = server.new_database()?;
    PostgresStore::connect(&url).await?;
    server.sql(&url, "INSERT INTO ig_format VALUES (999)")?;
    let error = PostgresStore::connect(&url).await.err().context("it was opened")?.to_string();
    ensure!(error.contains("format 999") && error.contains("upgrade"), "{error}");
    Ok(())
}

async fn revocations(server: &Postgres) -> Result<()> {
    let url = server.new_database()?;
    let writer = PostgresStore::connect(&url).await?;
    let fill = "INSERT INTO ig_revocations (id, tenant, reason, revoked_second)
                SELECT n::text::bytea, '', '', 0 FROM generate_series(1, 12000) AS n";
    server.sql(&url, fill)?;
    let reader = PostgresStore::connect(&url).await?;
    let is_revoked = async |id: &str| {
        let obstacle = reader.obstacle("acme", "bot", &[id.into()]).await?;
        anyhow::Ok(obstacle == Some(Obstacle::Revoked))
    };
    ensure!(is_revoked("1").await? && is_revoked("12000").await?, "a page was missed");

    writer.revoke(revocation("new")).await?;
    sleep(Duration::from_secs(1)).await;
    ensure!(is_revoked("new").await?, "a revocation took more than a second");

    // Another history that is just as long.
    let restore = "UPDATE ig_revocations SET id = 'other', stamp = DEFAULT WHERE id = 'new'";
    server.sql(&url, restore)?;
    sleep(Duration::from_secs(1)).await;
    ensure!(is_revoked("other").await? && !is_revoked("new").await?, "the restore went unnoticed");
    Ok(())
}

async fn large_deletions(server: &Postgres) -> Result<()> {
    let url = server.new_database()?;
    let store = PostgresStore::connect(&url).await?;
    let fill = "INSERT INTO ig_audit_records SELECT generate_series(1, 5000), '', ''";
    server.sql(&url, fill)?;
    store.trim_audit(4990).await?;
    for scope in [[1; 32], [2; 32]] {
        let _ = store.append(scope, 0..0, vec![vec![7]; 1201], 10).await?;
    }
    let count = |table| server.sql(&url, &format!("SELECT count(*) FROM {table}"));
    store.clear([1; 32]).await?;
    ensure!(count("ig_vault_records")? == "1201", "clearing must erase its own scope alone");
    // Its futures must not need this thread's runtime, which is blocked here.
    pollster::block_on(store.sweep(10))?;
    let left = (count("ig_audit_records")?, count("ig_vault_records")?);
    ensure!(left == ("10".into(), "0".into()), "audit and vault rows left: {left:?}");
    Ok(())
}

async fn warnings(server: &Postgres) -> Result<()> {
    let sound = PostgresStore::connect(&server.url()).await?;
    ensure!(sound.warnings().is_empty(), "{:?}", sound.warnings());
    let url = format!("{}?options=-c%20synchronous_commit%3Doff", server.url());
    let weak = PostgresStore::connect(&url).await?;
    ensure!(weak.warnings().concat().contains("synchronous_commit"), "{:?}", weak.warnings());
    Ok(())
}

pub(super) fn charge(counter: u8, limit: u64) -> Charge {
    Charge { counter: [counter; 32], amount: 1, limit, window: None, expires_at: None }
}

pub(super) fn revocation(id: &str) -> Revocation {
    Revocation { id: id.into(), tenant: None, reason: String::new(), revoked_at: UnixSeconds(0) }
}

/// Charges and records one call. Its seal is the state that it follows.
pub(super) async fn call(
    store: &PostgresStore,
    charges: &[Charge],
) -> Result<ChargeOutcome, StoreError> {
    let seal: Sealer = Box::new(|position, state| {
        let record = AuditRecord { position, event: position.to_string(), seal: state.into() };
        (record, position.to_string().into())
    });
    store.charge_and_append(charges, UnixMillis(0), seal).await
}

/// Verifies the records that [`call`] made, and counts them.
pub(super) async fn chain_length(store: &PostgresStore) -> Result<usize> {
    let records = store.audit_records(0..=u64::MAX, Order::OldestFirst, u32::MAX).await?;
    let mut state = Vec::new();
    for record in &records {
        let is_linked = record.seal == state && record.event == record.position.to_string();
        ensure!(is_linked, "the chain breaks at {}", record.position);
        state = record.event.clone().into();
    }
    Ok(records.len())
}

/// Fails unless `operation` is refused within a generous bound.
pub(super) async fn is_refused<T>(
    operation: impl Future<Output = Result<T, StoreError>>,
) -> Result<StoreError> {
    let started = Instant::now();
    let error = operation.await.err().context("an operation succeeded during the outage")?;
    ensure!(started.elapsed() < Duration::from_secs(8), "a refusal took {:?}", started.elapsed());
    Ok(error)
}
