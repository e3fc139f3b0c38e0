//! One scope that holds very many values, and very many scopes that hold one.

use std::thread;
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};

use super::crowd::time_small_calls;
use super::{call::Call, credentials, served::Gateway, tool_server::ToolServer};
use crate::report::Report;
use crate::setup::{self, Setup};
use crate::table::{self, grouped};

const FIRST_CALL_TARGET_SECONDS: f64 = 1.0;
const MANY_TOKENS_TARGET_MIB: f64 = 100.0;

pub fn run(setup: Setup, report: &mut Report) -> Result<()> {
    let tool_server = ToolServer::start()?;
    large_scope(&tool_server, setup.size(1_000_000), report)?;
    many_scopes(&tool_server, setup.size(100_000), report)
}

fn large_scope(tool_server: &ToolServer, values: usize, report: &mut Report) -> Result<()> {
    let addresses: String = (0..values).map(|it| format!("jo{it}@fernmail.net\n")).collect();
    tool_server.set_file(&addresses)?;
    let work = format!("The first call on {} values after a restart", grouped(values as f64));
    table::start(&work, "Store | Seconds | Another caller's longest call meanwhile, in ms");
    for (name, variable) in [
        ("SQLite", None),
        ("Redis", Some(("INTENTGATE_REDIS_URL", setup::redis_url()?))),
        ("Postgres", Some(("INTENTGATE_POSTGRES_URL", setup::postgres_url()?))),
    ] {
        let gateway = Gateway::start_with(tool_server, |serve| serve.envs(variable))?;
        let token = credentials::token()?;
        let reply = Call::FILE.send(gateway.address, &token)?;
        ensure!(reply.matches("[EMAIL_").count() >= values, "the vault was not filled");

        let (seconds, longest_millis) = first_call(&gateway.restart()?, &token)?;
        println!("| {name} | {seconds:.2} | {longest_millis:.0} |");
        report.at_most(&format!("{work}, on {name}"), seconds, FIRST_CALL_TARGET_SECONDS, " s");
    }
    Ok(())
}

/// Returns its seconds, and the milliseconds of another caller's longest call meanwhile.
fn first_call(gateway: &Gateway, token: &str) -> Result<(f64, f64)> {
    let address = gateway.address;
    let other_token = credentials::token()?;
    Call::CONTACT.send(address, &other_token)?;
    thread::scope(|scope| {
        let first = scope.spawn(|| {
            let started = Instant::now();
            Call::CONTACT.send(address, token).map(|_| started.elapsed().as_secs_f64())
        });
        let millis = time_small_calls(address, &other_token, || first.is_finished())?;
        let seconds = first.join().map_err(|_| anyhow!("the caller panicked"))??;
        Ok((seconds, millis.into_iter().fold(0.0, f64::max)))
    })
}

fn many_scopes(tool_server: &ToolServer, tokens: usize, report: &mut Report) -> Result<()> {
    let gateway = Gateway::start(tool_server)?;
    for _ in 0..tokens {
        Call::CONTACT.send(gateway.address, &credentials::token()?)?;
    }
    let peak = gateway.process.peak_mib()?;
    let work = format!("{} tokens with one value each", grouped(tokens as f64));
    table::start(&work, "Peak MiB");
    println!("| {peak:.0} |");
    report.at_most(&work, peak, MANY_TOKENS_TARGET_MIB, " MiB");
    Ok(())
}
