use alloc::string::String;

use crate::{ArgumentFault, CaveatKind, InvalidRule};

/// Why a genuine token does not allow a request.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The token's `nbf` lies in the future.
    #[error("token not yet valid (nbf in future)")]
    NotYetValid,
    /// The first caveat that failed.
    #[error("caveat {index} ({kind}): {reason}")]
    Caveat {
        /// Its position in the token, from zero.
        index: usize,
        /// Its type.
        kind: CaveatKind,
        /// Why it refused the request.
        reason: Reason,
    },
}

/// Why a caveat refused a request.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Reason {
    /// The expiry has passed.
    #[error("expired")]
    Expired,
    /// The caller is another agent.
    #[error("token bound to {bound:?}, request from {caller:?}")]
    WrongAgent {
        /// The agent in the caveat.
        bound: String,
        /// The agent that called.
        caller: String,
    },
    /// This tool is not on the allow list.
    #[error("tool {0:?} not in allowed set")]
    ToolNotAllowed(String),
    /// This tool is on the deny list.
    #[error("tool {0:?} is forbidden")]
    ToolForbidden(String),
    /// This deny pattern is malformed, so nobody can tell what it was meant to forbid.
    #[error("pattern {0:?} is malformed, so every tool is forbidden")]
    MalformedDenyPattern(String),
    /// This tool belongs to no allowed server.
    #[error("tool {0:?} not on an allowed MCP server")]
    ServerNotAllowed(String),
    /// Neither the callee nor its zone is listed.
    #[error("token does not permit calling agent {agent:?} (zone {zone:?})")]
    CalleeNotAllowed {
        /// The agent to be called.
        agent: String,
        /// Its zone.
        zone: String,
    },
    /// The caller's risk score is above the ceiling.
    #[error("caller risk {risk} exceeds token ceiling {ceiling}")]
    TooRisky {
        /// The caller's score.
        risk: i64,
        /// The caveat's `risk_max`.
        ceiling: i64,
    },
    /// The token limits the risk score, but no score was supplied.
    #[error("the token caps the caller's risk, and no risk score is available")]
    RiskUnknown,
    /// An argument breaks the caveat's rule.
    #[error("argument {name:?} {fault}")]
    Argument {
        /// The argument, as the rule names it.
        name: String,
        /// What is wrong with it.
        fault: ArgumentFault,
    },
    /// The rule is malformed, so nobody can tell what it was meant to forbid.
    #[error("the rule is malformed, so every tool is forbidden: {0}")]
    InvalidRule(InvalidRule),
    /// This field, which the caveat needs, is empty.
    #[error("missing {0} value")]
    MissingValue(&'static str),
    /// This field is negative.
    #[error("negative {0} value")]
    NegativeValue(&'static str),
    /// The caveat's type is not known.
    #[error("unknown caveat type (deny by default)")]
    UnknownType,
}
