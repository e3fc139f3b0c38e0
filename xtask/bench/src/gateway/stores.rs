//! The gateway on Redis and on Postgres, beside SQLite.

use std::{thread, time::Instant};

use anyhow::Result;

use super::load::{CONNECTIONS, Load, take_turns};
use super::{call::Call, credentials, relay::Relay, served::Gateway, tool_server::ToolServer};
use crate::report::Report;
use crate::setup::{self, Setup};
use crate::table::{self, grouped};

/// The most round trips for an ordinary call.
const TARGET: f64 = 1.0;

pub fn run(setup: Setup, report: &mut Report) -> Result<()> {
    let (tool_server, token) = (ToolServer::start()?, [credentials::token()?]);
    let rate_and_latency = |gateway: &Gateway| {
        let load = || Load::guarded(gateway, Call::MCP, &token);
        let [busy, alone] = take_turns([load()?, load()?.connections(1)], setup.rounds(3))?;
        anyhow::Ok((busy.per_second, alone.median_micros))
    };
    table::start(
        "Stores",
        &format!(
            "Store | Calls/s on {CONNECTIONS} connections | Of SQLite | Median µs on one | \
             Round trips a call | With a known value in the result"
        ),
    );
    let (sqlite, median) = rate_and_latency(&Gateway::start(&tool_server)?)?;
    println!("| SQLite | {} | 1.00x | {median:.0} | | |", grouped(sqlite));

    for (name, variable, url) in [
        ("Redis", "INTENTGATE_REDIS_URL", setup::redis_url()?),
        ("Postgres", "INTENTGATE_POSTGRES_URL", setup::postgres_url()?),
    ] {
        let start = |url: &str| Gateway::start_with(&tool_server, |serve| serve.env(variable, url));
        let (rate, median) = rate_and_latency(&start(&url)?)?;

        let relay = Relay::start(&url)?;
        let gateway = start(&relay.url)?;
        let trips = |call: Call| round_trips(&relay, || call.send(gateway.address, &token[0]));
        let (plain, personal) = (trips(Call::MCP)?, trips(Call::CONTACT)?);
        println!(
            "| {name} | {} | {:.2}x | {median:.0} | {plain:.1} | {personal:.1} |",
            grouped(rate),
            rate / sqlite
        );
        report.at_most(&format!("Round trips to {name} for a call"), plain, TARGET, "");
    }
    Ok(())
}

/// The mean for one call at a time, so that none shares a trip. What the gateway asks in as long a
/// time without calls is taken off, and the rest of that noise is rounded away.
fn round_trips(relay: &Relay, call: impl Fn() -> Result<String>) -> Result<f64> {
    const CALLS: u32 = 500;
    let calls = |count| (0..count).try_for_each(|_| call().map(drop));
    calls(20)?;

    let (before, started) = (relay.round_trips(), Instant::now());
    calls(CALLS)?;
    let after = relay.round_trips();
    thread::sleep(started.elapsed());
    let trips = (after - before).saturating_sub(relay.round_trips() - after);
    Ok((trips as f64 / f64::from(CALLS) * 10.0).round() / 10.0)
}
