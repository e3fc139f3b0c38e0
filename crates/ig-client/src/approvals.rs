//! The admin calls for approvals.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{Client, Error};

/// A call that the policy wants a person to decide on. Times are RFC 3339.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Approval {
    /// Its id.
    pub pending_id: String,
    /// The caller's tenant.
    pub tenant: String,
    /// The `jti` of the caller's credential.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub capability_token_id: String,
    /// The `root_jti` of the caller's token.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub root_capability_token_id: String,
    /// The caller.
    pub agent_id: String,
    /// The tool.
    pub tool: String,
    /// The arguments as the caller sent them, with their placeholders.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub args: Option<Box<RawValue>>,
    /// A summary of the intent extracted from the user's prompt.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub intent_summary: String,
    /// Why the policy requires approval.
    pub reason: String,
    /// The current status.
    pub status: ApprovalStatus,
    /// When the approval was requested.
    pub created_at: String,
    /// When it expires. After that it can be neither decided nor used.
    pub expires_at: String,
    /// When it was decided.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub decided_at: String,
    /// Who decided it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub decided_by: String,
    /// The reviewer's note.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub decide_note: String,
    /// Whether the policy asks for a fresh sign-in.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub requires_step_up: bool,
    /// Whether the approval has been used to run the call.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub used: bool,
}

/// The status of an [`Approval`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(clippy::exhaustive_enums, reason = "a gateway must handle every status")]
pub enum ApprovalStatus {
    /// Nobody has decided.
    #[default]
    Pending,
    /// The call may run once, or has already run.
    Approved,
    /// The call may not run.
    Rejected,
    /// It expired before it was decided or used.
    Timeout,
}

/// The query of `GET /v1/admin/approvals`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[expect(clippy::exhaustive_structs, reason = "callers write it as a literal")]
pub struct ApprovalQuery {
    /// Only those with this status.
    pub status: Option<ApprovalStatus>,
    /// Only this tenant's.
    pub tenant: Option<String>,
    /// At most this many: 100 unless given, and 1000 at most.
    pub limit: Option<i64>,
    /// After skipping this many.
    pub offset: Option<u32>,
}

/// The body of `POST /v1/admin/approvals/{id}/decide`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[expect(clippy::exhaustive_structs, reason = "callers write it as a literal")]
pub struct DecisionRequest {
    /// Whether to approve or reject the call.
    pub decision: Decision,
    /// Who decides. It cannot be the caller.
    #[serde(default)]
    pub decided_by: String,
    /// The reviewer's note.
    #[serde(default)]
    pub note: String,
}

/// A reviewer's decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(clippy::exhaustive_enums, reason = "a person says yes or no")]
pub enum Decision {
    /// Let the call run once.
    Approve,
    /// Refuse it.
    Reject,
}

/// The reply of `POST /v1/admin/approvals/{id}/reveal`. Show it to a person, and never to the model.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RevealedApproval {
    /// The arguments as JSON, with each value in place of its placeholder.
    pub args: String,
    /// Each placeholder in the arguments.
    pub values: Vec<RevealedValue>,
}

/// What one placeholder in a call stands for.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RevealedValue {
    /// The keys that lead to it, joined by dots.
    pub argument: String,
    /// The placeholder.
    pub placeholder: String,
    /// The value's type.
    #[serde(rename = "type")]
    pub entity: String,
    /// `None` for a secret, which is shown to nobody, and for a value that has expired.
    pub value: Option<String>,
    /// Every place where the value was seen.
    pub origins: Vec<ValueOrigin>,
}

/// A tool's result that held a value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ValueOrigin {
    /// The server.
    pub server: String,
    /// The tool.
    pub tool: String,
    /// The typed field that held the value. `None` if it was in free text, which anyone may have
    /// written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
}

impl ValueOrigin {
    /// The `server` of a value that the user typed in a prompt.
    pub const USER: &str = "@user";
}

impl Client {
    /// Lists approvals, newest first. It needs an admin token.
    ///
    /// # Errors
    ///
    /// The gateway refused the admin token or the request, or gave no usable answer.
    pub async fn approvals(&self, query: &ApprovalQuery) -> Result<Vec<Approval>, Error> {
        #[derive(Deserialize)]
        struct ApprovalList {
            approvals: Vec<Approval>,
        }

        self.get("/v1/admin/approvals", query).await.map(|ApprovalList { approvals }| approvals)
    }

    /// Decides a pending approval. It needs an admin token.
    ///
    /// # Errors
    ///
    /// The id is unknown or already decided, the gateway refused the admin token, or it gave no
    /// usable answer.
    pub async fn decide(&self, id: &str, request: &DecisionRequest) -> Result<Approval, Error> {
        self.post(&path_of(id, "decide")?, request).await
    }

    /// The values behind the placeholders in an approval's arguments, and where each came from. It
    /// needs an admin token, and is recorded in the audit.
    ///
    /// # Errors
    ///
    /// The id is unknown, the gateway refused the admin token, or it gave no usable answer.
    pub async fn reveal_approval(&self, id: &str) -> Result<RevealedApproval, Error> {
        self.post(&path_of(id, "reveal")?, &serde_json::Map::new()).await
    }
}

fn path_of(id: &str, action: &str) -> Result<String, Error> {
    // The id goes into the URL, where any other character could change the path.
    if id.is_empty() || !id.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_".contains(&it)) {
        return Err(Error::invalid_input("an approval's id has letters, digits, - and _ only"));
    }
    Ok(format!("/v1/admin/approvals/{id}/{action}"))
}

impl fmt::Debug for RevealedApproval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RevealedApproval").field("values", &self.values).finish_non_exhaustive()
    }
}

impl fmt::Debug for RevealedValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut value = f.debug_struct("RevealedValue");
        value.field("placeholder", &self.placeholder).finish_non_exhaustive()
    }
}
