//! What remembering the origins of values adds to a call.

use anyhow::Result;
use ig_privacy::{JsonText, PlaceholderStyle, Privacy, Session, Source};

use super::load::{Load, take_turns};
use super::{call::Call, credentials, served::Gateway, tool_server, tool_server::ToolServer};
use crate::privacy::{corpus::TICKET, filler::Filler};
use crate::timing::{median, median_of_each};
use crate::{report::Report, setup::Setup, table};

/// The most that origins may add, in percent of a call.
const TARGET_PERCENT: f64 = 5.0;

const ARGUMENTS: &str = r#"{"invoice":"INV-1042"}"#;

/// A gateway cannot run without origins, so the library shows what they cost. Its values are all
/// new, which is the most work, and the call's are known, which is the least.
pub fn run(setup: Setup, report: &mut Report) -> Result<()> {
    let mut filler = Filler::new();
    let results: Vec<_> =
        (0..500).map(|_| tool_server::result(&filler.fill(TICKET)).to_string()).collect();
    let mut plain = Vec::new();
    let mut sourced = Vec::new();
    for _ in 0..setup.rounds(9) {
        plain.push(protect_each(&results, Session::clone)?);
        sourced.push(protect_each(&results, |session| {
            session.with_source(Source::new("desk", "read_file").answering(ARGUMENTS))
        })?);
    }
    let plain = median(plain);
    let sourced = median(sourced);

    let tool_server = ToolServer::start()?;
    tool_server.set_file(&filler.fill(TICKET))?;
    let gateway = Gateway::start(&tool_server)?;
    let load = Load::guarded(&gateway, Call::FILE, &[credentials::token()?])?;
    let [speed] = take_turns([load], setup.rounds(3))?;
    let call = 1e6 / speed.per_second;

    let percent = 100.0 * (sourced - plain) / call;
    table::start(
        "Origins, on a ticket of 1 KB with six values, in µs",
        "Protecting | With origins | A whole call | Added",
    );
    println!("| {plain:.1} | {sourced:.1} | {call:.1} | {percent:.1}% |");
    report.at_most("Origins / a call", percent, TARGET_PERCENT, "%");
    Ok(())
}

/// The median microseconds of protecting each result once, in a new scope.
fn protect_each(results: &[String], for_call: impl Fn(&Session) -> Session) -> Result<f64> {
    let session = Privacy::builder().style(PlaceholderStyle::Opaque).build()?.session("bench");
    median_of_each(results, |result| Ok(for_call(&session).protect_sync(&JsonText(result))?))
}
