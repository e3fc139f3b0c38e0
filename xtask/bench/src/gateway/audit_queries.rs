//! Filtered queries over a million audit records, as one whole `igctl audit tail` each.

use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, ensure};
use ig_store::{PostgresStore, SqliteStore};
use ig_store_traits::{AuditRecord, AuditStore, Sealer};
use tokio::task::JoinSet;

use super::credentials;
use crate::igctl::Igctl;
use crate::setup::{self, Setup};
use crate::table::{self, grouped};
use crate::{process::output, report::Report, timing::median_of_each};

const RUNS: usize = 11;
const TARGET_MILLIS: f64 = 100.0;

/// How many records are appended at a time.
const WAVE: usize = 1000;

/// Each query's flags, and how many records it must print.
const QUERIES: [(&str, usize); 6] = [
    ("--agent agent-7", 20),
    ("--agent the-first", 1),
    ("--agent nobody", 0),
    ("--tool tool-3 --decision block", 20),
    // Each value is common, and no record has all three.
    ("--agent agent-7 --tool tool-2 --decision allow", 0),
    ("--since 7d --tool nothing", 0),
];

pub async fn run(setup: Setup, report: &mut Report) -> Result<()> {
    let records = setup.size(1_000_000);
    let key = credentials::master_key()?.to_base64();
    let columns = QUERIES.map(|(flags, _)| format!("`{flags}`")).join(" | ");
    table::start(
        &format!("Audit queries over {} records, in ms for the process", grouped(records as f64)),
        &format!("Store | First, which builds the index | {columns}"),
    );

    let igctl = Igctl::new()?;
    let postgres = setup::postgres_url()?;
    fill(Arc::new(SqliteStore::open(igctl.state().join("state.db"))?), records).await?;
    fill(Arc::new(PostgresStore::connect(&postgres).await?), records).await?;
    for (store, url) in [("SQLite", ""), ("Postgres", postgres.as_str())] {
        let tail = |flags: &str| {
            let mut tail = igctl.command(&["audit", "tail"]);
            tail.args(flags.split(' ')).env("INTENTGATE_POSTGRES_URL", url);
            tail.env("INTENTGATE_MASTER_KEY", key.expose());
            tail
        };
        let started = Instant::now();
        expect_lines(tail("--agent nobody"), 0)?;
        print!("| {store} | {} |", grouped(started.elapsed().as_secs_f64() * 1e3));
        let mut slowest: f64 = 0.0;
        for (flags, lines) in QUERIES {
            let millis = median_of_each(0..RUNS, |_| expect_lines(tail(flags), lines))? / 1e3;
            print!(" {millis:.0} |");
            slowest = slowest.max(millis);
        }
        println!();
        let name = format!("The slowest filtered audit query on {store}");
        report.at_most(&name, slowest, TARGET_MILLIS, " ms");
    }
    Ok(())
}

fn expect_lines(mut tail: Command, expected: usize) -> Result<()> {
    let lines = output(&mut tail)?.lines().count();
    ensure!(lines == expected, "{lines} records in place of {expected}");
    Ok(())
}

/// Appends one record a second up to now, with no index, as the first release did.
async fn fill(store: Arc<dyn AuditStore>, records: usize) -> Result<()> {
    let start = SystemTime::now() - Duration::from_secs(records as u64);
    for first in (0..records).step_by(WAVE) {
        let mut appends = JoinSet::new();
        for number in first..records.min(first + WAVE) {
            let store = Arc::clone(&store);
            let seal = sealer(event(number, start + Duration::from_secs(number as u64)));
            appends.spawn(async move { store.append_audit(seal).await });
        }
        appends.join_all().await.into_iter().collect::<Result<(), _>>()?;
    }
    Ok(())
}

/// A query verifies no seal, so one of the right length will do.
fn sealer(event: String) -> Sealer {
    Box::new(move |position, _| {
        let seal = [[0; 29].as_slice(), &position.to_be_bytes()].concat();
        (AuditRecord { position, event: event.clone(), seal }, vec![0; 32])
    })
}

fn event(number: usize, time: SystemTime) -> String {
    let agent = if number == 0 { "the-first".into() } else { format!("agent-{}", number % 500) };
    let token = format!("{:022}", number / 100);
    let event = serde_json::json!({
        "ts": humantime::format_rfc3339_millis(time).to_string(),
        "event": "intentgate.tool_call",
        "schema_version": "7",
        "decision": if number.is_multiple_of(13) { "block" } else { "allow" },
        "check": "upstream",
        "reason": "forwarded",
        "tenant": "default",
        "agent_id": agent,
        "tool": format!("tool-{}", number % 40),
        "arg_keys": ["id", "query"],
        "capability_token_id": token,
        "root_capability_token_id": token,
        "caveat_count": 4,
        "latency_ms": 0,
        "remote_ip": "127.0.0.1:50000",
    });
    event.to_string()
}
