//! The gateway as its users meet it: over HTTP on loopback, with SQLite and a tool server.
#![cfg(test)]

mod admin;
mod approvals;
mod audit;
mod audit_search;
mod budgets;
mod config;
mod crowding;
mod harness;
mod hostile;
mod http_upstream;
#[cfg(feature = "intent-http")]
mod intent;
mod large_messages;
mod ledger;
#[cfg(unix)]
mod mcp;
mod memory;
mod models;
mod operating;
mod oversight;
mod policy;
mod principals;
mod privacy;
mod providers;
mod rate_limiters;
mod renewal;
mod requests;
mod revocation;
#[cfg(all(feature = "console", feature = "oauth"))]
mod settings_page;
mod signin;
mod state;
#[cfg(unix)]
mod stdio_upstream;
mod stored;
mod token_list;
mod tokens;
mod tool_server;
mod upkeep;
