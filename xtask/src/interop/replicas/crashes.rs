//! A gateway that is ended, politely or not.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Result, ensure};
use ig_capability::Restrictions;
use ig_client::{AuditQuery, Client};
use ig_core::system;
use serde_json::json;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::cluster::{Cluster, admin, call, client};
use super::{sharing::expect_restored, tool::address};

const KILLS: usize = 50;
const WORKERS: usize = 8;

/// Each budget is spread over several lives of the gateway, which a slow machine needs to spend it.
const KILLS_FOR_A_BUDGET: usize = 5;
const BUDGET: u64 = 30;

const PATIENCE: Duration = Duration::from_secs(20);

pub(super) async fn terminated(cluster: &Cluster) -> Result<()> {
    let mut gateway = cluster.start(0)?;
    cluster.tool.take_calls();
    let slow = tokio::spawn(call(
        client(&gateway, &cluster.mint(Restrictions::new())?)?,
        "say",
        json!({"sleep_ms": 500}),
    ));
    until(|| !cluster.tool.take_calls().is_empty()).await?;
    gateway.terminate()?;
    ensure!(slow.await??.text() == "done" && gateway.wait()?.success(), "it did not end well");
    Ok(())
}

pub(super) async fn killed(cluster: &Cluster) -> Result<()> {
    let (free, next_number) = (cluster.mint(Restrictions::new())?, Arc::new(AtomicUsize::new(0)));
    let (mut issued, mut forwarded, mut spent_budgets) = (Vec::new(), Vec::new(), 0);
    cluster.tool.take_calls();
    for _ in 0..KILLS / KILLS_FOR_A_BUDGET {
        let limited = cluster.mint(Restrictions::new().max_calls(BUDGET))?;
        for _ in 0..KILLS_FOR_A_BUDGET {
            let (gateway, mut workers, before) =
                (cluster.start(0)?, JoinSet::new(), next_number.load(Relaxed));
            for (token, is_limited) in
                [(&free, false), (&limited, true)].into_iter().cycle().take(WORKERS)
            {
                workers.spawn(work(client(&gateway, token)?, is_limited, Arc::clone(&next_number)));
            }
            until(|| next_number.load(Relaxed) > before + WORKERS).await?;
            sleep(Duration::from_micros(u16::from_le_bytes(system::random()?).into())).await;
            drop(gateway);
            issued.extend(workers.join_all().await.into_iter().flatten());
        }
        let calls = cluster.tool.take_calls();
        let charged =
            calls.iter().filter(|call| call.get("limited") == Some(&json!(true))).count() as u64;
        ensure!(charged <= BUDGET, "{charged} calls passed a budget of {BUDGET}");
        spent_budgets += usize::from(charged > BUDGET / 2);
        forwarded.extend(
            calls.iter().filter_map(|call| {
                call.as_object()?.keys().find(|key| key.starts_with('#')).cloned()
            }),
        );
    }
    ensure!(spent_budgets > 0 && issued.len() >= KILLS, "the load was too light to show anything");

    let gateway = cluster.start(0)?;
    let recorded = allowed_keys(&admin(&gateway)?).await?;
    let unrecorded = forwarded.iter().filter(|key| !recorded.contains(*key)).count();
    ensure!(unrecorded == 0, "{unrecorded} of {} forwarded calls have no record", forwarded.len());
    println!("  {} calls forwarded, {} placeholders seen", forwarded.len(), issued.len());
    expect_restored(cluster, client(&gateway, &free)?, &issued).await
}

/// Calls until the gateway is gone. The audit keeps no values, so each call has a key of its own.
async fn work(
    client: Client,
    is_limited: bool,
    next_number: Arc<AtomicUsize>,
) -> Vec<(String, usize)> {
    let mut issued = Vec::new();
    loop {
        let number = next_number.fetch_add(1, Relaxed);
        let arguments =
            json!({"say": address(number), "limited": is_limited, format!("#{number}"): 0});
        match call(client.clone(), "say", arguments).await {
            Ok(result) => issued.extend((!is_limited).then(|| (result.text(), number))),
            Err(error) if error.code().is_some() => {}
            Err(_) => return issued,
        }
    }
}

async fn allowed_keys(admin: &Client) -> Result<HashSet<String>> {
    let (mut keys, mut query) = (HashSet::new(), AuditQuery::default());
    query.limit = Some(1000);
    loop {
        let events = admin.audit(&query).await?;
        let Some(oldest) = events.last() else { return Ok(keys) };
        query.before_id = Some(oldest.id.cast_unsigned());
        keys.extend(
            events
                .into_iter()
                .filter(|event| event.decision == "allow")
                .flat_map(|event| event.arg_keys),
        );
    }
}

async fn until(condition: impl Fn() -> bool) -> Result<()> {
    let wait = async {
        while !condition() {
            sleep(Duration::from_millis(1)).await;
        }
    };
    Ok(timeout(PATIENCE, wait).await?)
}
