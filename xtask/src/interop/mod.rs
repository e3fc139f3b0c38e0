//! `cargo xtask interop`: other people's clients, servers and tests, with `igctl` between them.

mod agent;
mod certificates;
mod client;
mod console;
mod guides;
mod hosted;
mod jobs;
mod local;
mod matrix;
mod models;
mod oauth;
mod opa;
mod oversight;
pub(crate) mod peers;
pub(crate) mod postgres;
pub(crate) mod process;
mod provider;
pub(crate) mod redis;
mod redis_store;
mod replicas;
mod rust_sdk;
mod signin;
mod steps;
mod story;
mod suite;

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::thread;

use anyhow::{Result, anyhow, ensure};
use serde::Deserialize;

use self::peers::Peers;
use crate::build_igctl;

/// A part of the run that needs no other.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Group {
    /// A stock agent framework, across a token's renewal and a restore from backup
    Agent,
    /// The web console, in Chromium
    Console,
    /// Each page of docs/guides, step by step, as its reader would follow it
    Guides,
    /// A coding agent and a support agent, on real servers with default settings
    Jobs,
    /// Real stdio servers in sandboxes, behind a wrapped settings file
    Local,
    /// Clients, servers and MCP's conformance suite
    Mcp,
    /// Providers' SDKs, with a scripted model and a real one behind the gateway
    Models,
    /// Logins to hosted servers, shared and each person's own, and the suite's client scenarios
    Oauth,
    /// Rego policies, beside the real `opa`
    Opa,
    /// A stock agent framework finishes an approval, and its job is observed, learnt and enforced
    Oversight,
    /// The Postgres store, on a real server
    Postgres,
    /// The Redis store, on a real `redis-server`
    Redis,
    /// Gateways that share each store, are killed, and lose their store
    Replicas,
    /// Signing in over TLS, with a real OpenID provider, Chromium and the official clients
    Signin,
}

pub(crate) fn run(igctl: Option<PathBuf>, only: Option<Group>, files: &[PathBuf]) -> Result<()> {
    let is_chosen = |group| only.is_none_or(|only| only == group);
    let igctl = || igctl.clone().map_or_else(|| build_igctl("dev"), Ok);

    // Both halves spend most of their time waiting, so they run side by side.
    let (with_peers, without_peers) = thread::scope(|scope| {
        let without_peers = scope.spawn(|| block_on(run_without_peers(is_chosen, igctl)));
        let with_peers = scope.spawn(|| block_on(run_with_peers(is_chosen, igctl, files)));
        (with_peers.join(), without_peers.join())
    });
    let mut total = Tally::default();
    for half in [with_peers, without_peers] {
        let tally = half.map_err(|_| anyhow!("a check panicked"))??;
        total.passed += tally.passed;
        total.failed += tally.failed;
    }
    println!("interop: {} passed, {} failed", total.passed, total.failed);
    ensure!(total.failed == 0, "see the failures above");
    Ok(())
}

fn block_on(checks: impl Future<Output = Result<Tally>>) -> Result<Tally> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(checks)
}

/// The groups that install nothing from npm or PyPI.
async fn run_without_peers(
    is_chosen: impl Fn(Group) -> bool,
    igctl: impl Fn() -> Result<PathBuf>,
) -> Result<Tally> {
    let mut tally = Tally::default();
    if is_chosen(Group::Opa) {
        opa::run(&mut tally).await?;
    }
    if is_chosen(Group::Postgres) {
        postgres::checks::run(&mut tally).await?;
    }
    if is_chosen(Group::Redis) {
        redis_store::run(&mut tally).await?;
    }
    if is_chosen(Group::Replicas) {
        replicas::run(&igctl()?, &mut tally).await?;
    }
    Ok(tally)
}

/// The groups that share the installed clients and servers, and so must take turns.
async fn run_with_peers(
    is_chosen: impl Fn(Group) -> bool,
    igctl: impl Fn() -> Result<PathBuf>,
    files: &[PathBuf],
) -> Result<Tally> {
    let mut tally = Tally::default();
    if is_chosen(Group::Agent) {
        let outcome = agent::run(&igctl()?, &Peers::install()?).await;
        tally.record("a stock agent, across a renewal and a restore", outcome);
    }
    if is_chosen(Group::Console) {
        console::run_all(&igctl()?, &Peers::install()?, &mut tally)?;
    }
    if is_chosen(Group::Guides) {
        guides::run(&igctl()?, &Peers::install()?, &mut tally)?;
    }
    if is_chosen(Group::Jobs) {
        jobs::run(&igctl()?, files, &mut tally).await?;
    }
    if is_chosen(Group::Local) {
        local::run(&igctl()?, &mut tally).await?;
    }
    if is_chosen(Group::Mcp) {
        let (igctl, peers) = (igctl()?, Peers::install()?);
        tally.record("the README's story", story::run(&igctl, &peers).await);
        suite::run(&igctl, &peers, &mut tally)?;
        matrix::run(&igctl, &peers, &mut tally).await?;
        hosted::run(&igctl, &peers, &mut tally).await?;
    }
    if is_chosen(Group::Oauth) {
        oauth::run(&igctl()?, &Peers::install()?, &mut tally)?;
    }
    if is_chosen(Group::Models) {
        models::run(&igctl()?, &mut tally).await?;
    }
    if is_chosen(Group::Oversight) {
        oversight::run(&igctl()?, &Peers::install()?, &mut tally)?;
    }
    if is_chosen(Group::Signin) {
        signin::run(&igctl()?, &Peers::install()?, &mut tally)?;
    }
    Ok(tally)
}

/// Counts outcomes, so that one failure does not hide the next.
#[derive(Default)]
struct Tally {
    passed: usize,
    failed: usize,
}

impl Tally {
    fn record(&mut self, name: &str, outcome: Result<()>) {
        match outcome {
            Ok(()) => {
                self.passed += 1;
                println!("{name}: ok");
            }
            Err(error) => {
                self.failed += 1;
                println!("{name}: FAILED: {error:#}");
            }
        }
    }

    /// Runs a script that prints a line of JSON for each of its checks, and counts those.
    fn record_script(&mut self, group: &str, script: &mut Command) -> Result<()> {
        #[derive(Deserialize)]
        struct Outcome {
            name: String,
            note: Option<String>,
            error: Option<String>,
        }

        let failed_before = self.failed;
        let finished = script.stderr(Stdio::inherit()).output()?;
        for line in str::from_utf8(&finished.stdout)?.lines() {
            let Outcome { name, note, error } = serde_json::from_str(line)?;
            let note = note.map(|note| format!(" ({note})")).unwrap_or_default();
            let outcome = error.map_or(Ok(()), |error| Err(anyhow!(error)));
            self.record(&format!("{group}: {name}{note}"), outcome);
        }
        let is_explained = finished.status.success() || self.failed > failed_before;
        ensure!(is_explained, "the checks of {group} broke off with {}", finished.status);
        Ok(())
    }
}

/// Fails with every fault, one to a line.
fn no_faults(faults: &[String]) -> Result<()> {
    ensure!(faults.is_empty(), "\n  {}", faults.join("\n  "));
    Ok(())
}
