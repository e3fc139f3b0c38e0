//! This program as a tool server on stdio, with a fixed result.

use std::io::{self, BufRead, BufReader, BufWriter, Write};

use anyhow::Result;
use serde_json::Value;

use super::tools;

pub const FLAG: &str = "--serve-stdio";

pub fn serve() -> Result<()> {
    let (mut input, mut output) = (BufReader::new(io::stdin()), BufWriter::new(io::stdout()));
    let (result, mut line) = (tools::result(tools::INVOICE).to_string(), String::new());
    while input.read_line(&mut line)? > 0 {
        let request: Value = serde_json::from_str(&line)?;
        if let Some(id) = request.get("id") {
            let (member, value) = match request["method"].as_str() {
                Some("tools/call") => ("result", result.clone()),
                Some("tools/list") => ("result", tools::list(tools::USUAL_COUNT).to_string()),
                Some("initialize") => ("result", tools::handshake().to_string()),
                _ => ("error", tools::unknown_method().to_string()),
            };
            writeln!(output, r#"{{"jsonrpc":"2.0","id":{id},"{member}":{value}}}"#)?;
        }
        if input.buffer().is_empty() {
            output.flush()?;
        }
        line.clear();
    }
    Ok(())
}
