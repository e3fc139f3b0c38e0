//! The reply to each message, on either transport.

use std::collections::HashMap;
use std::{fs::File, io::Write};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

use super::results::{self, CONTACT, INVOICE, SERIAL, result};

/// The file that holds the result of `read_file`, and the brace that ends its reply.
pub(super) const FILE: &str = "file.json";

const FIRST_SERIAL: usize = 7_000_000_000;

pub(super) struct Answers {
    /// The results of each tool, which it returns in turn. Each is JSON, cut where the serial goes.
    results: HashMap<&'static str, Vec<Vec<String>>>,
    list: Value,
    pub(super) calls: usize,
}

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    method: String,
    #[serde(default)]
    params: Params<'a>,
}

#[derive(Default, Deserialize)]
struct Params<'a> {
    name: Option<&'a str>,
}

impl Answers {
    pub(super) fn new(tool_count: usize) -> Result<Self> {
        let texts = [
            ("read_invoice", vec![INVOICE.into()]),
            ("read_contact", vec![CONTACT.into()]),
            ("read_order", results::orders("<EMAIL>")),
            ("read_first_order", results::orders(&format!("buyer{SERIAL}@<domain>"))),
            ("read_source", results::sources()?),
        ];
        let cut =
            |text: &String| result(text).to_string().split(SERIAL).map(String::from).collect();
        let names = texts.iter().map(|(name, _)| *name).chain(["read_file"]);
        let list = list(Vec::from_iter(names), tool_count);
        let results = texts.map(|(name, texts)| (name, texts.iter().map(cut).collect())).into();
        Ok(Self { results, list, calls: 0 })
    }

    /// Appends the reply to `reply`. A notification has none. A large reply goes on in the file
    /// that this returns, since copying it here would hold up all other calls.
    pub(super) fn write(&mut self, message: &[u8], reply: &mut Vec<u8>) -> Result<Option<File>> {
        let message: Message = serde_json::from_slice(message)?;
        let Some(id) = message.id else { return Ok(None) };
        write!(reply, r#"{{"jsonrpc":"2.0","id":{},"#, id.get())?;
        match message.method.as_str() {
            "tools/call" => return self.write_call(message.params.name.context("no tool")?, reply),
            "tools/list" => write!(reply, r#""result":{}"#, self.list)?,
            "initialize" => write!(reply, r#""result":{}"#, handshake())?,
            // `server/discover` gets this, so that the gateway goes on to `initialize`.
            _ => write!(reply, r#""error":{{"code":-32601,"message":"Method not found"}}"#)?,
        }
        reply.push(b'}');
        Ok(None)
    }

    fn write_call(&mut self, tool: &str, reply: &mut Vec<u8>) -> Result<Option<File>> {
        self.calls += 1;
        reply.extend(br#""result":"#);
        let Some(results) = self.results.get(tool) else { return Ok(Some(File::open(FILE)?)) };
        let serial = (FIRST_SERIAL + self.calls).to_string();
        reply.extend(results[self.calls % results.len()].join(&serial).as_bytes());
        reply.push(b'}');
        Ok(None)
    }
}

fn handshake() -> Value {
    json!({
        "protocolVersion": "2025-11-25",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "bench", "version": "1"},
    })
}

/// The tools that work come last, where a linear search would show.
fn list(working: Vec<&str>, count: usize) -> Value {
    let others = (working.len()..count).map(|index| format!("read_table_{index}"));
    let names = others.chain(working.into_iter().map(String::from));
    let schema = json!({"type": "object", "properties": {"invoice": {"type": "string"}}});
    let tool =
        |name| json!({"name": name, "description": "Reads a record.", "inputSchema": schema});
    json!({"tools": names.map(tool).collect::<Value>()})
}
