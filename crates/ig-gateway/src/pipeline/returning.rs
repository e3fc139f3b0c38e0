//! Tells the vault which tool a call is for, so that values can return to where they came from.

use ig_privacy::{Occurrence, Recipient, Source, World};

use super::call::Call;
use crate::controls::Controls;
use crate::upstream::ToolServer;

/// Limits the size of the audit record, since the caller chooses how many placeholders it sends.
const MAX_RECORDED: usize = 32;

/// The tool that the call's arguments go to.
pub(super) fn recipient(call: &Call<'_>) -> Recipient {
    let Some(server) = call.server else { return Recipient::new("", World::Open) };
    let tool = call.tool();
    let tool = tool.as_deref();

    let returning = &call.controls.returning;
    let by_operator = call.rule.closed_world.or(returning.is_closed_world(server.naming.server()));
    let by_definition = tool.and_then(|tool| tool.is_open_world).map(|is_open| !is_open);
    let world = match by_operator.or(by_definition) {
        _ if !returning.is_on => World::Open,
        Some(true) => World::Closed,
        Some(false) => World::Open,
        None => World::Unknown,
    };
    let recipient = Recipient::new(server.naming.identity(), world);
    match tool.and_then(|tool| tool.input_schema.as_ref()) {
        Some(schema) => recipient.schema(schema),
        None => recipient,
    }
}

/// Where a result of `tool`, under its dotted name, comes from.
pub(super) fn source(controls: &Controls, server: &ToolServer, tool: &str) -> Source {
    let source = Source::new(server.naming.identity(), tool);
    if is_given_placeholders(controls, server) { source.keeping_markers() } else { source }
}

/// Whether any of the server's tools is passed placeholders unchanged, so that its results may
/// contain them.
fn is_given_placeholders(controls: &Controls, server: &ToolServer) -> bool {
    let passes = |tool: &str| controls.rules.of(tool).pass_placeholders == Some(true);
    controls.rules.ever_pass_placeholders()
        && server.offer().catalog.served().any(|tool| passes(&server.naming.outer(tool.name())))
}

/// The types and origins of the values in a call, for the audit.
pub(super) fn describe(occurrences: &[Occurrence]) -> Vec<String> {
    let mut lines = Vec::new();
    for occurrence in occurrences {
        let entity = occurrence.placeholder().entity();
        let origins = occurrence.origins().iter().map(|origin| match origin.key() {
            None if origin.is_user() => format!("{entity} from user"),
            Some(key) => format!("{entity} from {}, field {key}", origin.tool()),
            None => format!("{entity} from {}, free text", origin.tool()),
        });
        let none = occurrence.origins().is_empty().then(|| format!("{entity} with no origin"));
        for line in origins.chain(none) {
            if lines.len() == MAX_RECORDED {
                return lines;
            }
            if !lines.contains(&line) {
                lines.push(line);
            }
        }
    }
    lines
}
