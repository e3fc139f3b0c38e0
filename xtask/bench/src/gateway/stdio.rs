//! A tool server on stdio, beside one on HTTP.

use anyhow::Result;

use super::load::{CONNECTIONS, Load, take_turns};
use super::{call::Call, credentials, served::Gateway, tool_server::ToolServer};
use crate::setup::Setup;
use crate::table::{self, grouped};

pub fn run(setup: Setup) -> Result<()> {
    let (tool_server, token) = (ToolServer::start()?, [credentials::token()?]);
    let (http, stdio) = (Gateway::start(&tool_server)?, Gateway::on_stdio()?);
    let load = |gateway| Load::guarded(gateway, Call::MCP, &token);
    let loads = [load(&http)?, load(&stdio)?];
    let busy = take_turns(loads, setup.rounds(3))?;
    let alone = take_turns([load(&http)?, load(&stdio)?].map(|it| it.connections(1)), 1)?;

    table::start(
        "Tool servers",
        &format!("Tool server | Calls/s on {CONNECTIONS} connections | Of HTTP | Median µs on one"),
    );
    for (index, name) in ["HTTP", "stdio"].into_iter().enumerate() {
        let (rate, median) = (busy[index].per_second, alone[index].median_micros);
        println!(
            "| {name} | {} | {:.2}x | {median:.0} |",
            grouped(rate),
            rate / busy[0].per_second
        );
    }
    Ok(())
}
