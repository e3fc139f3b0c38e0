//! `ig-client` beside IntentGate's Python SDK, one call at a time.

use std::{process::Command, time::Instant};

use anyhow::{Result, ensure};
use ig_client::{Client, ToolCall};
use serde_json::json;

use super::{credentials, served::Gateway, tool_server::INVOICE, tool_server::ToolServer};
use crate::process::output;
use crate::setup::{self, Setup};
use crate::table::{self, grouped};
use crate::{report::Report, timing::median};

const SECONDS: f64 = 1.0;

pub async fn run(setup: Setup, report: &mut Report) -> Result<()> {
    let (tool_server, token) = (ToolServer::start()?, credentials::token()?);
    let gateway = Gateway::start(&tool_server)?;
    table::start("Clients, in calls a second", "Calling | Python SDK | `ig-client` | Ratio");
    for (name, address) in
        [("The tool server directly", tool_server.address()), ("The gateway", gateway.address)]
    {
        let (url, mut python, mut ours) = (format!("http://{address}"), Vec::new(), Vec::new());
        for _ in 0..setup.rounds(3) {
            python.push(python_rate(&url, &token)?);
            ours.push(our_rate(&url, &token).await?);
        }
        let (python, ours) = (median(python), median(ours));
        println!("| {name} | {} | {} | {:.1}x |", grouped(python), grouped(ours), ours / python);
        if address == gateway.address {
            report.headline("ig-client", "the Python SDK", ours / python, None);
        }
    }
    Ok(())
}

fn python_rate(url: &str, token: &str) -> Result<f64> {
    let mut python = Command::new(setup::python()?);
    python.args(["-c", include_str!("sdk_calls.py"), url, &SECONDS.to_string(), INVOICE]);
    // A proxy of the user's must not get these calls.
    Ok(output(python.env_clear().env("INTENTGATE_TOKEN", token))?.trim().parse()?)
}

/// The same steps as `sdk_calls.py`.
async fn our_rate(url: &str, token: &str) -> Result<f64> {
    let client = Client::new(url)?.with_token(token)?;
    let call = async || {
        let call = ToolCall::new("read_invoice").arguments(&json!({"invoice": "INV-1042"}));
        let result = client.tool_call(call).await?;
        ensure!(result.text() == INVOICE, "wrong result: {result:?}");
        Ok(())
    };
    call().await?;
    let (mut calls, started) = (0.0, Instant::now());
    while started.elapsed().as_secs_f64() < SECONDS {
        call().await?;
        calls += 1.0;
    }
    Ok(calls / started.elapsed().as_secs_f64())
}
