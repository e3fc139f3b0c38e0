//! A `tools/call` as it goes over the wire.

use std::net::SocketAddr;

use anyhow::{Result, ensure};
use serde_json::json;

use super::{http, tool_server};

const REVISION: &str = "2026-07-28";

#[derive(Clone, Copy)]
pub struct Call {
    pub path: &'static str,
    tool: &'static str,
    /// What only a successful reply holds.
    pub expected: &'static str,
}

impl Call {
    pub const MCP: Self =
        Self { path: "/mcp", tool: "read_invoice", expected: tool_server::INVOICE };
    pub const V1: Self = Self { path: "/v1/mcp", ..Self::MCP };
    /// Its result has an email address.
    pub const CONTACT: Self = Self { tool: "read_contact", expected: "[EMAIL_", ..Self::MCP };
    pub const FILE: Self = Self { tool: "read_file", ..Self::CONTACT };

    pub const ORDER: Self = Self { tool: "read_order", ..Self::CONTACT };
    /// Its result has an email address that no earlier one had.
    pub const FIRST_ORDER: Self = Self { tool: "read_first_order", ..Self::CONTACT };
    pub const SOURCE: Self = Self { tool: "read_source", expected: "# Revision", ..Self::MCP };

    /// The same call, as it is made through a proxy that hides nothing.
    pub fn unprotected(self) -> Self {
        Self { expected: r#""content":"#, ..self }
    }

    pub fn on(self, path: &'static str) -> Self {
        Self { path, ..self }
    }

    /// Makes it once, and returns the reply.
    pub fn send(self, address: SocketAddr, token: &str) -> Result<String> {
        let target = format!("POST {}", self.path);
        let reply = http::send(address, &target, &self.headers(token), &self.body(1))?;
        ensure!(reply.contains(self.expected), "{} failed: {reply:.500}", self.tool);
        Ok(reply)
    }

    /// The request for a connection that stays open.
    pub fn request(self, address: SocketAddr, token: &str) -> String {
        let first_line = format!("POST {} HTTP/1.1", self.path);
        http::request(address, &first_line, &self.headers(token), &self.body(1))
    }

    fn is_standard(self) -> bool {
        self.path == Self::MCP.path
    }

    fn headers(self, token: &str) -> Vec<String> {
        let mut headers = vec![http::bearer(token)];
        if self.is_standard() {
            headers.extend([
                "Accept: application/json, text/event-stream".into(),
                format!("MCP-Protocol-Version: {REVISION}"),
                "Mcp-Method: tools/call".into(),
                format!("Mcp-Name: {}", self.tool),
            ]);
        }
        headers
    }

    pub fn body(self, id: u64) -> String {
        let mut params = json!({"name": self.tool, "arguments": {"invoice": "INV-1042"}});
        if self.is_standard() {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": REVISION,
                "io.modelcontextprotocol/clientCapabilities": {},
                "io.modelcontextprotocol/clientInfo": {"name": "bench", "version": "1"},
            });
        }
        json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}).to_string()
    }
}
