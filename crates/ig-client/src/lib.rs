//! The agent's side of the gateway: call tools, cite memory and delegate.
//!
//! ```no_run
//! use ig_client::{Client, Error, Restrictions, Token, ToolCall};
//! use serde_json::json;
//!
//! # async fn run(token: &str) -> Result<(), Box<dyn std::error::Error>> {
//! let client = Client::new("http://127.0.0.1:8080")?.with_token(token)?;
//! let call = ToolCall::new("read_text_file").arguments(&json!({"path": "notes.txt"}));
//! match client.tool_call(call).await {
//!     Ok(result) => println!("{}", result.text()),
//!     Err(Error::Budget(_)) => println!("out of calls"),
//!     Err(other) => return Err(other.into()),
//! }
//!
//! // A sub-agent gets one call, without the gateway being asked.
//! let narrower = Token::decode(token)?.attenuate(Restrictions::new().max_calls(1))?;
//! let sub_agent = client.clone().with_token(narrower.encode())?;
//! # Ok(()) }
//! ```
//!
//! A call is sent at most once. Whether to repeat one that failed is the caller's decision.

mod admin;
mod approvals;
mod audit;
#[cfg(feature = "blocking")]
pub mod blocking;
mod call;
mod client;
mod error;
mod kill_switch;
mod result;
mod tools;
pub mod transport;

pub use admin::{MintRequest, Minted, RevokeRequest};
pub use approvals::{Approval, ApprovalQuery, ApprovalStatus, Decision, DecisionRequest};
pub use audit::{AuditBreak, AuditEvent, AuditQuery, AuditReport};
pub use call::{RequestId, ToolCall};
pub use client::Client;
pub use error::{Error, GatewayError, RpcError};
pub use ig_capability::{ArgumentRule, Restrictions, Token};
pub use ig_core::{ErrorCode, SecretString};
pub use ig_provenance::{MemoryStore, SessionKey};
pub use kill_switch::{KillScope, KillSwitchEntry, KillSwitchRequest};
pub use result::{ContentBlock, GatewayMetadata, ToolResult};
pub use tools::ChangedTool;
