//! A Redis and a Postgres as the release of each format wrote them. Both must open whole.
//!
//! Each folder of `xtask/interop/stores` has a dump, and the key and tokens that belong to it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use ig_capability::Token;
use ig_client::{Decision, DecisionRequest, ToolCall};
use ig_store::{PostgresStore, RedisStore};
use ig_store_traits::MemoryBackend;
use serde::Deserialize;
use serde_json::json;

use super::cluster::{Cluster, admin, call, client};
use super::sharing::expect_restored;
use crate::interop::{postgres::Postgres, redis::Redis};
use crate::{output, root};

/// What the release left behind.
#[derive(Deserialize)]
struct Contents {
    master_key: String,
    /// It has one call left. Its scope holds the addresses of people 1 to 3.
    nearly_spent: String,
    revoked: String,
    /// A kill switch is engaged for its subject.
    halted: String,
    /// Its call of `pay` waits for `approval`.
    waiting: String,
    approval: String,
    /// Redis holds none, since each replica keeps its own audit.
    audit_records: u64,
}

pub(super) async fn redis(igctl: &Path) -> Result<()> {
    let (folder, server) = (stored("redis-1"), Redis::start()?);
    let mut replay = Command::new("redis-cli");
    replay.args(["-u", &server.url(), "--pipe"]).stdin(File::open(folder.join("dump.aof"))?);
    output(&mut replay)?;

    let cluster = Cluster::new(igctl, Some(server.url()), None).await?;
    opens_whole(cluster, &folder).await?;
    holds_the_memory(&RedisStore::connect(&server.url()).await?).await
}

pub(super) async fn postgres(igctl: &Path, server: &Postgres) -> Result<()> {
    let (folder, url) = (stored("postgres-1"), server.new_database()?);
    server.sql(&url, &fs::read_to_string(folder.join("dump.sql"))?)?;

    let cluster = Cluster::new(igctl, None, Some(url.clone())).await?;
    opens_whole(cluster, &folder).await?;
    holds_the_memory(&PostgresStore::connect(&url).await?).await
}

fn stored(name: &str) -> PathBuf {
    root().join("xtask/interop/stores").join(name)
}

async fn opens_whole(cluster: Cluster, folder: &Path) -> Result<()> {
    let contents: Contents = serde_json::from_slice(&fs::read(folder.join("contents.json"))?)?;
    let cluster = &cluster.with_key(&contents.master_key)?;
    let [gateway, _other] = &cluster.start_pair()?;
    let caller = |token: &str| client(gateway, &Token::decode(token)?);
    let expect_refusal = async |token: &str, tool: &str, cause: &str| {
        let outcome = call(caller(token)?, tool, json!({})).await;
        let is_refused = outcome.as_ref().is_err_and(|error| error.to_string().contains(cause));
        ensure!(is_refused, "a call that should meet `{cause}` gave {outcome:?}");
        Ok(())
    };

    let audit = admin(gateway)?.verify_audit().await?;
    // The new gateway has added a record already, of the tool that changed.
    ensure!(audit.ok && audit.verified >= contents.audit_records, "the audit has {audit:?}");

    let issued = Vec::from_iter((1..=3).map(|number| (format!("[EMAIL_{number}]"), number)));
    expect_restored(cluster, caller(&contents.nearly_spent)?, &issued).await?;
    expect_refusal(&contents.nearly_spent, "mail", "max_calls").await?;
    expect_refusal(&contents.revoked, "mail", "revoked").await?;
    expect_refusal(&contents.halted, "mail", "kill switch").await?;
    // It was pinned with another description than the tool server has now.
    expect_refusal(&contents.waiting, "say", "changed").await?;

    let yes = DecisionRequest {
        decision: Decision::Approve,
        decided_by: "ada".into(),
        note: String::new(),
    };
    admin(gateway)?.decide(&contents.approval, &yes).await?;
    caller(&contents.waiting)?.tool_call(ToolCall::new("pay").approval(&contents.approval)).await?;
    cluster.verify_audits()
}

async fn holds_the_memory(store: &impl MemoryBackend) -> Result<()> {
    let record = store.get("session", "first").await?;
    ensure!(record.as_deref() == Some(b"record"), "the memory holds {record:?}");
    Ok(())
}
