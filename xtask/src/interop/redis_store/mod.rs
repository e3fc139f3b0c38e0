//! `RedisStore` on a real server: the contract, start-up and outages.

mod outages;
mod start_up;

use anyhow::{Result, bail, ensure};
use ig_store::{RedisStore, contract};
use ig_store_traits::{Charge, ChargeOutcome, CounterStore, Obstacle};
use ig_store_traits::{Revocation, RevocationStore, StoreError, UnixMillis, UnixSeconds};

use super::{Tally, redis::Redis};

pub(super) async fn run(tally: &mut Tally) -> Result<()> {
    let server = Redis::start()?;
    let url = server.url();
    let (a, b) = &tokio::try_join!(RedisStore::connect(&url), RedisStore::connect(&url))?;
    for (name, outcome) in [
        ("approvals", contract::approvals(a, b).await),
        ("counters", contract::counters(a, b).await),
        ("marks", contract::marks(a, b).await),
        ("memory", contract::memory(a, b).await),
        ("pins", contract::pins(a, b).await),
        ("revocations", contract::revocations(a, b).await),
        ("records", contract::records(a, b).await),
        ("step-ups", contract::step_ups(a, b).await),
        ("vault", contract::vault(a, b).await),
    ] {
        tally.record(&format!("redis: contract of {name}"), outcome.map_err(Into::into));
    }
    tally.record("redis: keys", keys_have_the_prefix_and_no_time_to_live(&server));
    tally.record("redis: a late replica", a_late_replica_reads_every_revocation(&server).await);
    tally.record("redis: a blocked runtime", no_runtime_is_needed(a));

    tally.record("redis: TLS", start_up::tls());
    tally.record("redis: password", start_up::password().await);
    tally.record("redis: newer format", start_up::newer_format().await);
    tally.record("redis: settings", start_up::settings().await);

    tally.record("redis: killed", outages::killed().await);
    tally.record("redis: hanging", outages::hanging().await);
    tally.record("redis: out of memory", outages::out_of_memory().await);
    tally.record("redis: demoted", outages::demoted().await);
    tally.record("redis: another history", outages::another_history().await);
    Ok(())
}

fn keys_have_the_prefix_and_no_time_to_live(server: &Redis) -> Result<()> {
    let keys: Vec<Vec<u8>> = command(server, &["KEYS", "*"])?;
    ensure!(keys.len() > 1 && keys.iter().all(|key| key.starts_with(b"ig:")), "a stray key");
    let keyspace: String = command(server, &["INFO", "keyspace"])?;
    ensure!(keyspace.contains(",expires=0,"), "a key can be evicted: {keyspace}");
    Ok(())
}

/// The contract has left more than a page of them.
async fn a_late_replica_reads_every_revocation(server: &Redis) -> Result<()> {
    revoke(&RedisStore::connect(&server.url()).await?, "newest").await?;
    let late = RedisStore::connect(&server.url()).await?;
    ensure!(is_revoked(&late, "newest").await?, "the last revocation was missed");
    Ok(())
}

/// This holds up the only thread of the runtime that connected `store`.
fn no_runtime_is_needed(store: &RedisStore) -> Result<()> {
    ensure!(pollster::block_on(spend(store, 1, 1))?, "the charge was refused");
    Ok(())
}

fn command<T: redis::FromRedisValue>(server: &Redis, words: &[&str]) -> Result<T> {
    let mut connection = redis::Client::open(server.url())?.get_connection()?;
    Ok(redis::Cmd::new().arg(words).query(&mut connection)?)
}

/// Charges the one counter that these checks use, and returns whether it had room.
async fn spend(store: &RedisStore, amount: u64, limit: u64) -> Result<bool, StoreError> {
    let charge = Charge { counter: [7; 32], amount, limit, window: None, expires_at: None };
    Ok(store.charge(&[charge], UnixMillis(0)).await? == ChargeOutcome::Charged)
}

async fn revoke(store: &RedisStore, id: &str) -> Result<(), StoreError> {
    store
        .revoke(Revocation {
            id: id.into(),
            tenant: None,
            reason: "".into(),
            revoked_at: UnixSeconds(1),
        })
        .await
}

async fn is_revoked(store: &RedisStore, id: &str) -> Result<bool, StoreError> {
    Ok(store.obstacle("acme", "bot", &[id.into()]).await? == Some(Obstacle::Revoked))
}

/// Checks that `outcome` is an error that gives `reason`, and returns all that it would print.
fn failed_for<T>(outcome: Result<T, StoreError>, reason: &str) -> Result<String> {
    let Err(error) = outcome else { bail!("no error, where one should say {reason:?}") };
    ensure!(error.to_string().contains(reason), "{error}: it should say {reason:?}");
    Ok(format!("{error} {error:?}"))
}
