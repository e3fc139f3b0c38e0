//! A request of 8 MB in small objects, through a gateway with a policy.

use std::fs;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::{credentials, http, served::Gateway, tool_server::INVOICE, tool_server::ToolServer};
use crate::{privacy::MB, report::Report, setup::Setup, table};

const TARGET_MIB: f64 = 150.0;

const POLICY: &str = r#"package intentgate.policy

decision := {"allow": count(input.args.rows) > 0}
"#;

/// The first stays within `limits.policy_values`, and the second does not.
const ROWS: [&str; 2] = [r#"{"id":104233,"sku":"KB-2041"}"#, r#"{"a":1}"#];

pub fn run(setup: Setup, report: &mut Report) -> Result<()> {
    let tool_server = ToolServer::start()?;
    let folder = tempfile::tempdir()?;
    let policy = folder.path().join("policy.rego");
    fs::write(&policy, POLICY)?;
    let headers = [http::bearer(&credentials::token()?)];
    table::start("A request of 8 MB, with a policy", "Each object | Outcome | Seconds | Peak MiB");
    let mut worst: f64 = 0.0;
    for row in ROWS {
        let rows = vec![row; setup.size(8 * MB) / (row.len() + 1)].join(",");
        let params = format!(r#"{{"name":"read_invoice","arguments":{{"rows":[{rows}]}}}}"#);
        let body = format!(r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{params}}}"#);
        let gateway =
            Gateway::start_with(&tool_server, |serve| serve.arg("--policy").arg(&policy))?;

        let started = Instant::now();
        let reply = http::send(gateway.address, "POST /v1/mcp", &headers, &body)?;
        let seconds = started.elapsed().as_secs_f64();
        let is_served = reply.contains(INVOICE);
        ensure!(is_served || reply.contains("limits.policy_values"), "it failed: {reply:.500}");
        let outcome = if is_served { "Served" } else { "Refused at `limits.policy_values`" };
        let peak = gateway.process.peak_mib()?;
        println!("| `{row}` | {outcome} | {seconds:.2} | {peak:.0} |");
        worst = worst.max(peak);
    }
    report.at_most("A request of 8 MB with a policy, at worst", worst, TARGET_MIB, " MiB");
    Ok(())
}
