//! Runs recorded cases through the crates, and compares bytes and verdicts.

mod audit;
mod case;
mod client;
mod divergence;
mod gate;
mod gateway;
mod memory;
mod tokens;

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use case::{Case, Comparison};
use divergence::Divergences;
use gateway::Replay;

#[derive(serde::Deserialize)]
struct Suite {
    #[serde(default)]
    description: String,
    cases: Vec<Value>,
}

/// What came of one suite.
#[derive(Default)]
struct Tally {
    same: usize,
    divergent: usize,
    failures: Vec<String>,
}

pub(crate) async fn run(dir: &Path) -> Result<()> {
    let own_list = dir.join("divergences.toml");
    let list =
        if own_list.exists() { own_list } else { crate::root().join("fixtures/divergences.toml") };
    let divergences = Divergences::read(&list)?;

    let row = |suite: &str, [same, divergent, failed]: [String; 3]| {
        println!("{suite:<30}{same:>6}{divergent:>11}{failed:>8}");
    };
    row("suite", ["same", "divergent", "failed"].map(String::from));
    let (mut totals, mut failures) = ([0; 3], Vec::new());
    for (name, path) in suites(dir).with_context(|| format!("cannot read {}", dir.display()))? {
        let tally = run_suite(&name, &path, &divergences).await;
        let tally = tally.unwrap_or_else(|error| Tally {
            failures: vec![format!("{error:#}")],
            ..Tally::default()
        });
        let counts = [tally.same, tally.divergent, tally.failures.len()];
        row(&name, counts.map(|count| count.to_string()));
        totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
        failures.extend(tally.failures.into_iter().map(|failure| format!("{name}: {failure}")));
    }
    row("total", totals.map(|count| count.to_string()));

    failures.iter().for_each(|failure| eprintln!("FAILED {}", ig_core::Printable(failure)));
    let [same, divergent, failed] = totals;
    println!("conformance: {} passed, {failed} failed", same + divergent);
    ensure!(failed == 0, "the run does not match the recordings");
    ensure!(same + divergent > 0, "{} holds no <implementation>/<suite>.json", dir.display());
    Ok(())
}

/// Each `implementation/suite` in `dir`, and its file.
fn suites(dir: &Path) -> io::Result<Vec<(String, PathBuf)>> {
    let mut suites = Vec::new();
    for implementation in fs::read_dir(dir)? {
        let implementation = implementation?;
        if !implementation.path().is_dir() {
            continue;
        }
        for file in fs::read_dir(implementation.path())? {
            let file = file?;
            if let Some(suite) = file.file_name().to_string_lossy().strip_suffix(".json") {
                suites.push((
                    format!("{}/{suite}", implementation.file_name().display()),
                    file.path(),
                ));
            }
        }
    }
    suites.sort();
    Ok(suites)
}

fn read_suite(path: &Path) -> Result<Suite> {
    let text = fs::read_to_string(path)?;
    let suite: Suite = serde_json::from_str(text.trim_start_matches('\u{feff}'))?;
    ensure!(!suite.cases.is_empty(), "the suite has no cases");
    Ok(suite)
}

async fn run_suite(name: &str, path: &Path, divergences: &Divergences) -> Result<Tally> {
    let suite = name.rsplit('/').next().unwrap_or(name);
    let Suite { description, cases } = read_suite(path)?;
    let (mut tally, mut replay) = (Tally::default(), Replay::new(&description));
    for case in &cases {
        let (case, divergence) = (Case(case), divergences.find(name, case));
        let comparison = compare(suite, case, &mut replay).await?;
        match comparison.and_then(|comparison| comparison.check(divergence)) {
            Ok(()) if divergence.is_some() => tally.divergent += 1,
            Ok(()) => tally.same += 1,
            Err(error) => tally.failures.push(format!("{}: {error:#}", case.get("name").0)),
        }
    }
    Ok(tally)
}

/// The outer error is the suite's, and the inner one the case's.
async fn compare(
    suite: &str,
    case: Case<'_>,
    replay: &mut Replay<'_>,
) -> Result<Result<Comparison>> {
    Ok(match suite {
        "attenuate" => tokens::sdk_attenuate(case),
        "audit_chain" => audit::audit_chain(case),
        "bearer_header" => tokens::bearer_header(case),
        "budget" => tokens::budget(case).await,
        "can_call" => tokens::can_call(case),
        "caveat_evaluate" => tokens::caveat_evaluate(case),
        "chain_verify" => memory::chain_verify(case),
        "decide_emission" => gate::decide_emission(case),
        "envelope_sign" => memory::envelope_sign(case),
        "envelope_verify" => memory::envelope_verify(case),
        "glob" => tokens::glob(case),
        "http_request" => client::http_request(case).await,
        "master_key_parse" => tokens::master_key_parse(case),
        "mcp_http" => replay.mcp_http(case).await,
        "memory_write" => memory::memory_write(case).await,
        "provenance_header_check" => memory::header_check(case),
        "provenance_header_encode" => memory::header_encode(case),
        "resolve_principal" => gate::resolve_principal(case).await,
        "session_key" => memory::session_key(case),
        "surface_call_policy" => gate::surface_call_policy(case),
        "token_attenuate" => tokens::token_attenuate(case),
        "token_sign" => tokens::token_sign(case),
        "token_verify" => tokens::token_verify(case),
        _ => bail!("unknown suite"),
    })
}
