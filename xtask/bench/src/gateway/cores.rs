//! How calls scale from one core to two.

use anyhow::Result;

use super::load::{Load, Speed, take_turns};
use super::{call::Call, credentials, served::Gateway, tool_server::ToolServer};
use crate::privacy::{corpus::PROSE, filler::Filler};
use crate::setup::Setup;
use crate::table::{self, grouped};

/// On a machine with two cores, the second is shared with the callers and the tool server. So the
/// table also says how many cores the gateway got.
pub fn run(setup: Setup) -> Result<()> {
    let tool_server = ToolServer::start()?;
    tool_server.set_file(&PROSE.sample(&mut Filler::new(), 200_000).text)?;
    let token = [credentials::token()?];
    let on_one = Gateway::start(&tool_server)?;
    let on_two = Gateway::start_on_two_cores(&tool_server)?;
    table::start(
        "From one core to two, in calls a second",
        "Result | One core | Two cores | Ratio | Cores that it got | Calls for each, of one core's",
    );
    let results = [
        ("A word", Call::MCP),
        ("An order", Call::ORDER),
        ("20 KB of source", Call::SOURCE),
        ("200 KB of prose", Call::FILE),
    ];
    let for_each_core = |speed: Speed| speed.per_second / speed.busy;
    for (name, call) in results {
        let loads = [Load::guarded(&on_one, call, &token)?, Load::guarded(&on_two, call, &token)?];
        let [one, two] = take_turns(loads, setup.rounds(3))?;
        println!(
            "| {name} | {} | {} | {:.2}x | {:.2} | {:.2}x |",
            grouped(one.per_second),
            grouped(two.per_second),
            two.per_second / one.per_second,
            two.busy,
            for_each_core(two) / for_each_core(one),
        );
    }
    Ok(())
}
