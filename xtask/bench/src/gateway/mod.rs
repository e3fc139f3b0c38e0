//! Calls through `igctl serve`, which has one core to itself.

pub mod audit_queries;
pub mod calls;
pub mod client;
pub mod cores;
pub mod crowd;
pub mod growth;
pub mod large_request;
pub mod large_result;
pub mod scopes;
pub mod signin;
pub mod stdio;
pub mod stores;
pub mod tool_server;

mod call;
mod credentials;
mod http;
mod load;
mod nginx;
mod piped;
mod relay;
mod served;
mod wrk;
