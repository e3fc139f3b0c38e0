#![doc = include_str!("../README.md")]
#![cfg_attr(docsrs, feature(doc_cfg))]

mod admin;
mod approvals;
mod audit;
#[cfg(feature = "blocking")]
pub mod blocking;
mod call;
mod client;
mod error;
mod gateway_kind;
mod kill_switch;
mod limits_in_words;
mod listing;
mod minting;
mod model_names;
mod observe;
mod result;
mod reveal;
mod stages;
mod token_list;
mod tools;
pub mod transport;

pub use admin::{MintRequest, Minted, RenewRequest, RevokeRequest, Revoked};
pub use approvals::{Approval, ApprovalQuery, ApprovalStatus, Decision, DecisionRequest};
pub use approvals::{RevealedApproval, RevealedValue, ValueOrigin};
pub use audit::{AuditBreak, AuditEvent, AuditQuery, AuditReport};
pub use call::{RequestId, ToolCall};
pub use client::Client;
pub use error::{Error, GatewayError, RpcError};
pub use gateway_kind::GatewayKind;
pub use ig_capability::{ArgumentRule, Caveat, Restrictions, Token};
pub use ig_core::{ErrorCode, SecretString};
pub use ig_provenance::{MemoryStore, SessionKey};
pub use kill_switch::{KillScope, KillSwitchEntry, KillSwitchRequest};
pub use limits_in_words::describe_limits;
pub use listing::Tool;
pub use minting::DescribeError;
pub use observe::{Finding, Need};
pub use result::{ContentBlock, GatewayMetadata, ToolResult};
pub use reveal::{RevealRequest, Revealed};
pub use stages::{Stage, StageOutcome, StageResult};
pub use token_list::{Budget, BudgetKind, ListedToken, TokenPage, TokenQuery, TokenStatus};
pub use tools::ChangedTool;
