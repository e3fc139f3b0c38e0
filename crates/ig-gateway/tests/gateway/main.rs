//! The gateway as its users meet it: over HTTP on loopback, with SQLite and a tool server.
#![cfg(test)]

mod admin;
mod budgets;
mod config;
mod harness;
mod http_upstream;
mod memory;
mod requests;
mod state;
#[cfg(unix)]
mod stdio_upstream;
mod tokens;
mod tool_server;
