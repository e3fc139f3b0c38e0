//! What the gateway answers without asking the tool server.

use serde_json::json;

use crate::verdict::Answer;

const DEFAULT_REVISION: &str = "2025-03-26";
const REVISIONS: [&str; 3] = [DEFAULT_REVISION, "2025-06-18", "2025-11-25"];

/// Offers tools alone, as nothing else is guarded.
pub(super) fn initialize(requested: Option<&str>) -> Answer {
    let revision = requested.filter(|revision| REVISIONS.contains(revision));
    let result = json!({
        "protocolVersion": revision.unwrap_or(DEFAULT_REVISION),
        "serverInfo": {"name": "intentgate", "version": env!("CARGO_PKG_VERSION")},
        "capabilities": {"tools": {}},
    });
    Answer::Result(result.to_string())
}
