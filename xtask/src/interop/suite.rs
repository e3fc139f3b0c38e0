//! MCP's conformance suite: what the Python server passes alone, it must pass behind the gateway.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::client::{DENIAL, Era};
use super::peers::{CONFORMANCE, Peers};
use super::process::{Igctl, Server};
use super::{Tally, no_faults};

/// How many checks the server passes alone. With fewer, the comparison would prove less.
const DIRECT_PASSES: [(Era, usize); 2] = [(Era::Legacy, 81), (Era::Modern, 164)];

/// The suite sends no credential, answers with roots, and wants one name back as it is.
const CONFIG: &str = r#"
allow_roots = true

[tools."*"]
call = "anonymous"

[privacy.policy]
allow = ["John Doe"]
"#;

pub(super) fn run(program: &Path, peers: &Peers, tally: &mut Tally) -> Result<()> {
    let server = Server::start(&mut peers.python("mcp_server"))?;
    let igctl = Igctl::new(program)?;
    let config = format!("{CONFIG}\n[upstream]\nurl = {:?}\n", server.mcp_url());
    let gateway =
        Server::start(igctl.serve().arg("--config").arg(igctl.file("config.toml", &config)?))?;

    for (era, expected) in DIRECT_PASSES {
        let name = format!("conformance suite, {}", era.version());
        let (direct, proxied) = (checks(peers, era, &server)?, checks(peers, era, &gateway)?);
        println!("{name}: {} direct, {} through the gateway", passes(&direct), passes(&proxied));
        tally.record(&name, compare(&direct, &proxied, expected));
    }
    Ok(())
}

/// By scenario, id, name and occurrence, as a scenario may repeat a check with other input.
type Checks = BTreeMap<(String, String, String, usize), Check>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Check {
    id: String,
    name: String,
    status: String,
    #[serde(default)]
    error_message: String,
    #[serde(default)]
    details: Value,
}

impl Check {
    /// Some checks take any text for success, even that of a denial.
    fn passed(&self) -> bool {
        self.status == "SUCCESS" && !self.details.to_string().contains(DENIAL)
    }
}

fn passes(checks: &Checks) -> usize {
    checks.values().filter(|check| check.passed()).count()
}

fn compare(direct: &Checks, proxied: &Checks, expected: usize) -> Result<()> {
    ensure!(passes(direct) >= expected, "fewer than {expected} checks pass directly");
    let passing = direct.iter().filter(|(_, check)| check.passed());
    let lost = passing.filter_map(|(key @ (scenario, id, name, _), _)| {
        let outcome = match proxied.get(key) {
            Some(check) if check.passed() => return None,
            Some(check) => format!("{} {} {}", check.status, check.error_message, check.details),
            None => "not reached".into(),
        };
        Some(format!("{scenario}, {id} ({name}): {outcome}"))
    });
    no_faults(&lost.collect::<Vec<_>>())
}

fn checks(peers: &Peers, era: Era, server: &Server) -> Result<Checks> {
    let results = tempfile::tempdir()?;
    let mut suite = peers.node(CONFORMANCE);
    suite.args(["server", "--url", &server.mcp_url(), "--requirements", era.version()]);
    suite.args(["--timeout", "10000", "--output-dir"]).arg(results.path());
    // Its exit status is only a summary of the files.
    suite.stdout(Stdio::null()).status()?;

    let mut checks = Checks::new();
    for folder in fs::read_dir(results.path())? {
        let folder = folder?;
        let scenario = scenario(&folder.file_name().to_string_lossy())?;
        let file = fs::read(folder.path().join("checks.json"))?;
        for check in serde_json::from_slice::<Vec<Check>>(&file)? {
            let mut key = (scenario.clone(), check.id.clone(), check.name.clone(), 0);
            while checks.contains_key(&key) {
                key.3 += 1;
            }
            checks.insert(key, check);
        }
    }
    Ok(checks)
}

/// The `ping` of `server-ping-2026-07-28T09-30-00-000Z`.
fn scenario(folder: &str) -> Result<String> {
    let name = folder.strip_prefix("server-").and_then(|rest| rest.rsplitn(7, '-').nth(6));
    name.map(Into::into).with_context(|| format!("{folder} is no scenario's folder"))
}
