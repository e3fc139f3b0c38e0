//! Exposes the private parsers to the fuzz targets in `xtask/fuzz`.

use ig_mcp::{CallKind, Dialect};
use serde_json::value::RawValue;

use crate::Limits;
use crate::config::desktop::{self, DesktopFile};
use crate::config::variables;
use crate::request;

/// A client's message that is accepted.
#[derive(Debug)]
pub struct Accepted {
    /// The JSON of its id, which is `null` if it has none.
    pub id: String,
    /// The name of its method, which is empty if it has none.
    pub method: String,
    /// The name of the tool, if it calls one.
    pub tool: Option<String>,
    /// The arguments of that call.
    pub arguments: Option<Box<RawValue>>,
}

/// Reads a client's message as `/v1/mcp` does, or as `/mcp`.
pub fn request(body: &[u8], is_v1: bool) -> Option<Accepted> {
    let dialect = if is_v1 { Dialect::ToolsOnly } else { Dialect::Standard };
    let envelope = request::read(body, &Limits::default(), dialect);
    let call = envelope.message.as_ref().ok()?.call().filter(|call| call.kind == CallKind::Tool);
    Some(Accepted {
        id: envelope.id.as_ref().map_or("null", |id| id.as_json().text()).into(),
        method: envelope.method_name.to_string(),
        tool: call.map(|call| call.target.clone()),
        arguments: call.and_then(|call| call.arguments.as_raw()).map(ToOwned::to_owned),
    })
}

/// Reads a desktop client's file and the variables in it, without opening what it names.
pub fn desktop_file(text: &str) {
    drop(DesktopFile::parse(text));
    drop(variables::expand(text));
}

/// Reads an `envFile`.
pub fn env_file(text: &str) -> Result<(), String> {
    desktop::env_file::parse(text).map(drop)
}
