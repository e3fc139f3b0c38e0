//! The stages of the gateway's pipeline, and each stage's outcome for a call.

use serde::Serialize;

use crate::{AuditEvent, Finding};

/// A stage that a tool call goes through. The variants are in pipeline order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Stage {
    /// The credential, revocations and kill switches.
    Identity,
    /// The tool's rule: who may call it, and how often.
    Ladder,
    /// Whether the token covers the tool.
    Caveats,
    /// Whether a server offers the tool, as it was pinned.
    Route,
    /// Whether the user's prompt calls for the tool.
    Intent,
    /// The memories that the call cites.
    Provenance,
    /// Whether the tool may be given the values of the placeholders.
    Restore,
    /// Whether the token covers the arguments.
    Arguments,
    /// Where the call sends data.
    Destinations,
    /// The policy.
    Policy,
    /// A person's decision.
    Approval,
    /// The token's budgets.
    Budget,
    /// Recording the call.
    Audit,
    /// The tool server.
    Upstream,
    /// Hiding personal data in the result.
    Protect,
}

/// The outcome of one stage for one call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct StageResult {
    /// The stage's [name](Stage::name).
    pub stage: &'static str,
    /// Its [title](Stage::title).
    pub title: &'static str,
    /// What it decided.
    pub outcome: StageOutcome,
    /// Why it objected, or the types that it restored or hid. May be empty.
    pub detail: String,
}

/// What a stage decided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StageOutcome {
    /// It had no objection.
    Passed,
    /// It was off, or the call gave it nothing to check.
    Skipped,
    /// It would have stopped the call, but the gateway was observing.
    Observed,
    /// It refused the call.
    Refused,
    /// It waits for a person.
    Waiting,
    /// Something was down, so there is no decision.
    Failed,
    /// An earlier stage stopped the call.
    NotReached,
}

impl Stage {
    /// Every stage, in order.
    pub const ALL: [Self; 15] = [
        Self::Identity,
        Self::Ladder,
        Self::Caveats,
        Self::Route,
        Self::Intent,
        Self::Provenance,
        Self::Restore,
        Self::Arguments,
        Self::Destinations,
        Self::Policy,
        Self::Approval,
        Self::Budget,
        Self::Audit,
        Self::Upstream,
        Self::Protect,
    ];

    /// Its name in the audit, in metrics and in traces.
    pub fn name(self) -> &'static str {
        match self {
            Self::Identity => "identity",
            Self::Ladder => "ladder",
            Self::Caveats => "caveats",
            Self::Route => "route",
            Self::Intent => "intent",
            Self::Provenance => "provenance",
            Self::Restore => "restore",
            Self::Arguments => "arguments",
            Self::Destinations => "destinations",
            Self::Policy => "policy",
            Self::Approval => "approval",
            Self::Budget => "budget",
            Self::Audit => "audit",
            Self::Upstream => "upstream",
            Self::Protect => "protect",
        }
    }

    /// Returns the stage's display name.
    pub fn title(self) -> &'static str {
        match self {
            Self::Identity => "Credential",
            Self::Ladder => "Tool rule",
            Self::Caveats => "Token's caveats",
            Self::Route => "Server and pin",
            Self::Intent => "Intent",
            Self::Provenance => "Memory provenance",
            Self::Restore => "Grants",
            Self::Arguments => "Argument caveats",
            Self::Destinations => "Destinations",
            Self::Policy => "Policy",
            Self::Approval => "Approval",
            Self::Budget => "Budget",
            Self::Audit => "Audit",
            Self::Upstream => "Tool server",
            Self::Protect => "Result",
        }
    }

    /// The stage that has this [name](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|stage| stage.name() == name)
    }
}

impl AuditEvent {
    /// Whether this is the record of a call that was sent to its tool.
    pub fn is_forwarded_call(&self) -> bool {
        self.decision == "allow" && self.stage == Stage::Audit.name()
    }

    /// Returns each stage's outcome for the call. Empty if this is not the record of a call.
    pub fn stage_results(&self) -> Vec<StageResult> {
        let Some(last) = Stage::named(&self.stage) else { return Vec::new() };
        // A call is recorded before its tool runs, so little is known of the later stages.
        let is_known = |stage: &Stage| {
            *stage <= last.max(Stage::Audit)
                || (*stage == Stage::Protect && !self.hidden.is_empty())
        };
        Stage::ALL.into_iter().filter(is_known).map(|stage| self.result_of(stage, last)).collect()
    }

    fn result_of(&self, stage: Stage, last: Stage) -> StageResult {
        let result = |outcome, detail| StageResult {
            stage: stage.name(),
            title: stage.title(),
            outcome,
            detail,
        };
        let is_stopped = self.decision != "allow";
        if is_stopped && stage == last {
            return result(self.how_it_stopped(last), self.reason.clone());
        }
        if is_stopped && stage > last {
            return result(StageOutcome::NotReached, String::new());
        }
        let is_from_here = |finding: &&Finding| finding.stage == stage.name();
        let objections: Vec<_> =
            self.observed.iter().filter(is_from_here).map(|it| it.reason.as_str()).collect();
        if !objections.is_empty() {
            return result(StageOutcome::Observed, objections.join("; "));
        }
        if !self.has_checked(stage) {
            return result(StageOutcome::Skipped, String::new());
        }
        let detail = match stage {
            Stage::Restore => format!("restored {}", self.restored.join(", ")),
            Stage::Approval => format!("approved by {}", self.decided_by),
            Stage::Protect if !self.hidden.is_empty() => format!("hid {}", self.hidden.join(", ")),
            _ => String::new(),
        };
        result(StageOutcome::Passed, detail)
    }

    fn how_it_stopped(&self, last: Stage) -> StageOutcome {
        // Refusals always have a remedy and outages never do, which tells the two apart.
        if self.decision == "escalate" {
            StageOutcome::Waiting
        } else if self.remedy.is_empty() || last >= Stage::Upstream {
            StageOutcome::Failed
        } else {
            StageOutcome::Refused
        }
    }

    fn has_checked(&self, stage: Stage) -> bool {
        match stage {
            Stage::Caveats | Stage::Arguments | Stage::Budget => {
                !self.root_capability_token_id.is_empty()
            }
            Stage::Restore => !self.restored.is_empty(),
            Stage::Approval => !self.decided_by.is_empty(),
            Stage::Intent | Stage::Provenance | Stage::Destinations | Stage::Policy => {
                self.checked.iter().any(|name| name == stage.name())
            }
            Stage::Identity
            | Stage::Ladder
            | Stage::Route
            | Stage::Audit
            | Stage::Upstream
            | Stage::Protect => true,
        }
    }
}
