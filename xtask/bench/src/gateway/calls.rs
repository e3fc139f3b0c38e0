//! Small calls through the gateway, beside nginx proxying the same with no checks.

use std::fs;

use anyhow::Result;
use tempfile::TempDir;

use super::load::{CONNECTIONS, Load, Speed, take_turns};
use super::{call::Call, credentials, nginx::ToolServer, served::Gateway};
use crate::table::{self, grouped};
use crate::{report::Report, setup::Setup};

/// The least of nginx's calls a second.
const TOKEN_TARGET: f64 = 0.35;
const JWT_TARGET: f64 = 0.25;
/// The least of one token's calls a second.
const MANY_TOKENS_TARGET: f64 = 0.8;
/// The most of nginx's median latency.
const LATENCY_TARGET: f64 = 1.3;
/// An nginx that waits for the other core is slower than it could be, which would flatter us.
const LEAST_BUSY_PERCENT: f64 = 90.0;

pub fn run(setup: Setup, report: &mut Report) -> Result<()> {
    let tool_server = ToolServer::start()?;
    let (proxy, gateway) = (tool_server.proxy()?, Gateway::start(&tool_server)?);
    let (jwt, public_key) = credentials::jwt_and_key()?;
    let (jwt, settings) = ([jwt], jwt_settings(&public_key)?);
    let with_policy = Gateway::start_with(&tool_server, |serve| {
        serve.arg("--config").arg(settings.path().join("jwt.toml"))
    })?;
    let tokens = (0..setup.size(10_000)).map(|_| credentials::token());
    let tokens = tokens.collect::<Result<Vec<_>>>()?;
    let many_tokens = format!("{} tokens", grouped(tokens.len() as f64));
    let plain = |call| Load::plain(&proxy, &tool_server, call, &tokens[0]);
    let one_token = |call| Load::guarded(&gateway, call, &tokens[..1]);

    table::start(
        &format!("Small calls on {CONNECTIONS} connections"),
        "Route | Through | Calls/s | Of nginx | Median µs | Core busy",
    );
    for call @ Call { path, .. } in [Call::MCP, Call::V1] {
        let loads = [
            plain(call)?,
            one_token(call)?,
            Load::guarded(&with_policy, call, &jwt)?,
            Load::guarded(&gateway, call, &tokens)?,
        ];
        let [nginx, one, jwt, many] = take_turns(loads, setup.rounds(5))?;
        let row = |through: &str, Speed { per_second, median_micros, busy }| {
            let (rate, median) = (grouped(per_second), grouped(median_micros));
            let share = per_second / nginx.per_second;
            println!(
                "| `{path}` | {through} | {rate} | {share:.2}x | {median} | {:.0}% |",
                busy * 100.0
            );
            share
        };
        row("nginx, with no checks", nginx);
        let one = row("The gateway, with a token", one);
        let jwt = row("With a JWT and a policy", jwt);
        let many = row(&format!("With {many_tokens}"), many) / one;

        let name = format!("A fair peer: nginx's core is busy on `{path}`");
        report.at_least(&name, nginx.busy * 100.0, LEAST_BUSY_PERCENT, "%");
        report.at_least(&format!("`{path}` with a token / nginx"), one, TOKEN_TARGET, "x");
        report.at_least(&format!("`{path}` with a JWT and a policy / nginx"), jwt, JWT_TARGET, "x");
        report.at_least(
            &format!("`{path}` with {many_tokens} / one"),
            many,
            MANY_TOKENS_TARGET,
            "x",
        );
        if path == Call::MCP.path {
            report.headline("Calls with a token", "nginx, no checks", one, Some(TOKEN_TARGET));
            report.headline("With a JWT and a policy", "nginx, no checks", jwt, Some(JWT_TARGET));
        }
    }

    table::start("Median latency on one connection, in µs", "Route | nginx | The gateway | Ratio");
    for call @ Call { path, .. } in [Call::MCP, Call::V1] {
        let loads = [plain(call)?, one_token(call)?].map(|load| load.connections(1));
        let [nginx, ours] = take_turns(loads, setup.rounds(3))?.map(|speed| speed.median_micros);
        println!("| `{path}` | {nginx:.0} | {ours:.0} | {:.2}x |", ours / nginx);
        report.at_most(&format!("`{path}` latency / nginx's"), ours / nginx, LATENCY_TARGET, "x");
        if path == Call::MCP.path {
            let target = Some(1.0 / LATENCY_TARGET);
            report.headline("One call at a time", "nginx, no checks", nginx / ours, target);
        }
    }
    Ok(())
}

/// The files of a gateway that takes the JWT and asks a policy.
fn jwt_settings(public_key: &str) -> Result<TempDir> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("jwt.toml"), include_str!("jwt.toml"))?;
    fs::write(folder.path().join("policy.rego"), include_str!("policy.rego"))?;
    fs::write(folder.path().join("key.pem"), public_key)?;
    Ok(folder)
}
