//! What the tool servers answer, over HTTP and stdio alike.

use serde_json::{Value, json};

/// How many tools a server lists, unless their number is what is measured.
pub const USUAL_COUNT: usize = 20;

pub const INVOICE: &str = "Invoice INV-1042 for 129.50 EUR was paid in full.";
pub const CONTACT: &str = "Invoice INV-1042 was sent to jo.baker@fernmail.net today.";

pub fn result(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}]})
}

pub fn handshake() -> Value {
    json!({
        "protocolVersion": "2025-11-25",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "bench", "version": "1"},
    })
}

/// What `server/discover` gets, so that the gateway goes on to `initialize`.
pub fn unknown_method() -> Value {
    json!({"code": -32601, "message": "Method not found"})
}

/// The three tools that work come last, where a linear search would show.
pub fn list(count: usize) -> Value {
    let real = ["read_invoice", "read_contact", "read_file"].map(String::from);
    let names = (real.len()..count).map(|index| format!("read_table_{index}")).chain(real);
    let schema = json!({"type": "object", "properties": {"invoice": {"type": "string"}}});
    let tool =
        |name| json!({"name": name, "description": "Reads a record.", "inputSchema": schema});
    json!({"tools": names.map(tool).collect::<Value>()})
}
