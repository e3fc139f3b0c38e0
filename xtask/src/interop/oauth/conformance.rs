//! The client scenarios of MCP's conformance suite, with `igctl` as the client.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use walkdir::WalkDir;

use crate::interop::peers::{CONFORMANCE, Peers};
use crate::interop::{Tally, no_faults};

/// Each revision, and how many of the scenarios that it requires are about authorization.
const REVISIONS: [(&str, usize); 2] = [("2025-11-25", 14), ("2026-07-28", 25)];

/// The suite runs these too, without requiring them.
const EXTENSIONS: [&str; 2] = ["auth/client-credentials-basic", "auth/client-credentials-jwt"];

/// What `conformance_client.mjs` prints last, unless its own job went wrong.
const SUCCESS: &str = "as expected\n";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Check {
    id: String,
    status: String,
    #[serde(default)]
    description: String,
    #[serde(default)]
    error_message: String,
}

pub(super) fn run(igctl: &Path, peers: &Peers, tally: &mut Tally) -> Result<()> {
    for (revision, about_authorization) in REVISIONS {
        let required = required(peers, revision)?;
        let found = required.iter().filter(|scenario| scenario.starts_with("auth/")).count();
        ensure!(found == about_authorization, "{revision} requires {found} auth scenarios");

        let results = tempfile::tempdir()?;
        run_suite(igctl, peers, revision, results.path())?;
        let scenarios = required.iter().map(String::as_str).chain(EXTENSIONS);
        let faults = scenarios.filter_map(|scenario| {
            let fault = judge(results.path(), scenario).err()?;
            Some(format!("{scenario}: {fault:#}"))
        });
        let name = format!("{} required client scenarios of {revision}", required.len());
        tally
            .record(&format!("{name}, and client credentials"), no_faults(&Vec::from_iter(faults)));
    }
    Ok(())
}

/// The items under `client:` in the suite's own list.
fn required(peers: &Peers, revision: &str) -> Result<Vec<String>> {
    let program = peers.script(CONFORMANCE).canonicalize()?;
    let package = program.ancestors().nth(2).context("the suite is in no package")?;
    let list = fs::read_to_string(package.join(format!("requirements/{revision}.yaml")))?;
    let section = list.lines().skip_while(|line| *line != "client:").skip(1);
    let section = section.take_while(|line| line.is_empty() || line.starts_with([' ', '#']));
    Ok(section.filter_map(|line| line.strip_prefix("  - ")).map(String::from).collect())
}

fn run_suite(igctl: &Path, peers: &Peers, revision: &str, results: &Path) -> Result<()> {
    let script = |name| {
        let command = peers.node_script(name);
        command.get_args().next().map(PathBuf::from).context("the command has no script")
    };
    let mut suite = Command::new(&peers.node);
    // The suite's servers would otherwise listen on every interface.
    suite.arg("--import").arg(script("loopback_only.mjs")?).arg(peers.script(CONFORMANCE));
    // The suite gives this to a shell, which fills in the paths whatever they hold.
    suite.args(["client", "--command", r#"exec "$NODE" "$CLIENT" "$IGCTL""#]);
    suite.env("NODE", &peers.node).env("CLIENT", script("conformance_client.mjs")?);
    suite.env("IGCTL", igctl).args(["--requirements", revision, "--timeout", "120000"]);
    // Its exit status is only a summary of the files.
    suite.arg("--output-dir").arg(results).stdout(Stdio::null()).stderr(Stdio::null()).status()?;
    Ok(())
}

/// A warning fails too, and so does a scenario that passed because nothing was tried.
fn judge(results: &Path, scenario: &str) -> Result<()> {
    let folder = folder_of(results, scenario).context("it did not run")?;
    let checks: Vec<Check> = serde_json::from_slice(&fs::read(folder.join("checks.json"))?)?;
    let is_bad = |check: &&Check| ["FAILURE", "WARNING"].contains(&check.status.as_str());
    let describe = |it: &Check| format!("{}: {} {}", it.id, it.description, it.error_message);
    let mut faults: Vec<_> = checks.iter().filter(is_bad).map(describe).collect();
    if fs::read_to_string(folder.join("stdout.txt"))? != SUCCESS {
        faults.push(fs::read_to_string(folder.join("stderr.txt"))?);
    }
    no_faults(&faults)?;
    ensure!(checks.iter().any(|check| check.status == "SUCCESS"), "no check passed");
    Ok(())
}

/// The folder is named as in `auth/basic-cimd-2026-07-28T09-30-00-000Z`.
fn folder_of(results: &Path, scenario: &str) -> Option<PathBuf> {
    let paths = WalkDir::new(results).into_iter().flatten().map(walkdir::DirEntry::into_path);
    paths.into_iter().find(|path| {
        let name = path.strip_prefix(results).ok().and_then(Path::to_str);
        path.is_dir() && name.and_then(|name| name.rsplitn(7, '-').nth(6)) == Some(scenario)
    })
}
