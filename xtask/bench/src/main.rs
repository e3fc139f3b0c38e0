//! Times each operation beside its limit and its peers. Run it with `cargo xtask bench`.

#[cfg(feature = "slow-peers")]
mod biscuit;
mod chart;
mod commands;
mod gate;
mod gateway;
mod guard;
mod igctl;
mod memory;
mod models;
mod privacy;
mod process;
mod report;
mod setup;
mod table;
mod timing;
mod tokens;

use std::{env, fs, process::ExitCode};

use anyhow::{Context, Result, bail, ensure};

use crate::{report::Report, setup::Setup};

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let outcome = run_all().await.inspect_err(|error| eprintln!("error: {error:#}"));
    outcome.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

async fn run_all() -> Result<()> {
    let (mut setup, mut chart, mut sections) = (Setup::default(), None, Vec::new());
    let mut arguments = env::args().skip(1);
    while let Some(argument) = arguments.next() {
        match argument.as_str() {
            gateway::tool_server::FLAG => return gateway::tool_server::serve(arguments).await,
            "--quick" => setup.is_quick = true,
            "--chart" => chart = Some(arguments.next().context("--chart needs a file")?),
            _ => sections.push(argument),
        }
    }

    let (mut report, mut failed) = (Report::default(), Vec::new());
    for section in sections {
        if let Err(error) = run(&section, setup, &mut report).await {
            eprintln!("error in {section}: {error:#}");
            failed.push(section);
        }
    }
    let missed = report.print_targets();
    ensure!(failed.is_empty(), "{} did not finish", failed.join(", "));
    if let Some(file) = chart {
        fs::write(file, chart::draw(report.headlines())?)?;
    }
    ensure!(missed == 0, "targets missed: {missed}");
    Ok(())
}

async fn run(section: &str, setup: Setup, report: &mut Report) -> Result<()> {
    match section {
        "tokens" => tokens::run(report),
        "guard" => guard::run(),
        "gate" => gate::run(),
        "memory-chains" => memory::chains().await,
        "memory-stores" => memory::backends(setup).await,
        "models" => models::run(report),
        "privacy-scan" => privacy::scan::run(report),
        "privacy-engine" => privacy::engine::run(report),
        "privacy-files" => privacy::files::run(setup, report),
        "gateway-calls" => gateway::calls::run(setup, report),
        "gateway-result" => gateway::large_result::run(setup, report),
        "gateway-csv" => gateway::large_result::csv(setup, report),
        "gateway-crowd" => gateway::crowd::run(setup, report),
        "gateway-request" => gateway::large_request::run(setup, report),
        "gateway-cores" => gateway::cores::run(setup),
        "gateway-scopes" => gateway::scopes::run(setup, report),
        "gateway-signin" => gateway::signin::run(setup, report),
        "gateway-stdio" => gateway::stdio::run(setup),
        "gateway-stores" => gateway::stores::run(setup, report),
        "gateway-growth" => gateway::growth::run(setup, report),
        "client" => gateway::client::run(setup, report).await,
        "audit-queries" => gateway::audit_queries::run(setup, report).await,
        "commands" => commands::run(report),
        _ => bail!("there is no such section"),
    }
}
