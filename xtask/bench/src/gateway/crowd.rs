//! Many large results at once, and what they do to another caller's small calls.

use std::net::SocketAddr;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};

use super::{call::Call, credentials, served::Gateway, tool_server::ToolServer};
use crate::privacy::{MB, corpus::PROSE, filler::Filler};
use crate::{report::Report, setup::Setup, table, timing::median};

const RESULTS: usize = 48;
const TARGET_MIB: f64 = 700.0;
const TARGET_P99_MILLIS: f64 = 50.0;

/// Between two small calls.
const PAUSE: Duration = Duration::from_millis(10);

pub fn run(setup: Setup, report: &mut Report) -> Result<()> {
    let text = PROSE.sample(&mut Filler::new(), setup.size(30 * MB)).text;
    let tool_server = ToolServer::start()?;
    tool_server.set_file(&text)?;
    let gateway = Gateway::start(&tool_server)?;
    let address = gateway.address;
    let crowd_token = credentials::token()?;
    let other_token = credentials::token()?;
    Call::CONTACT.send(address, &other_token)?;

    let fetch = || {
        let reply = Call::FILE.send(address, &crowd_token)?;
        ensure!(reply.len() > text.len() * 9 / 10, "a result has only {} bytes", reply.len());
        Ok(())
    };
    let started = Instant::now();
    let mut millis = thread::scope(|scope| {
        let crowd: Vec<_> = (0..RESULTS).map(|_| scope.spawn(fetch)).collect();
        let is_done = || crowd.iter().all(|caller| caller.is_finished());
        let millis = time_small_calls(address, &other_token, is_done)?;
        for caller in crowd {
            caller.join().map_err(|_| anyhow!("a caller panicked"))??;
        }
        anyhow::Ok(millis)
    })?;
    let seconds = started.elapsed().as_secs_f64();
    let peak = gateway.process.peak_mib()?;

    millis.sort_by(f64::total_cmp);
    let p99 = millis[millis.len() * 99 / 100];
    let longest = millis[millis.len() - 1];
    let median = median(millis);
    let work = format!("{RESULTS} results of {} MB at once", text.len() / MB);
    table::start(
        &format!("{work}, and another caller's small calls meanwhile"),
        "Seconds for all | Peak MiB | Small call's median ms | p99 ms | Longest ms",
    );
    println!("| {seconds:.1} | {peak:.0} | {median:.1} | {p99:.1} | {longest:.0} |");
    report.at_most(&work, peak, TARGET_MIB, " MiB");
    report.at_most("A small call meanwhile, p99", p99, TARGET_P99_MILLIS, " ms");
    Ok(())
}

/// The milliseconds of each call. There is at least one.
pub fn time_small_calls(
    address: SocketAddr,
    token: &str,
    is_done: impl Fn() -> bool,
) -> Result<Vec<f64>> {
    let mut millis = Vec::new();
    while millis.is_empty() || !is_done() {
        let started = Instant::now();
        Call::CONTACT.send(address, token)?;
        millis.push(started.elapsed().as_secs_f64() * 1e3);
        thread::sleep(PAUSE);
    }
    Ok(millis)
}
