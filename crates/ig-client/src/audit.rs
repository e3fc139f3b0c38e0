//! The audit record, and the admin calls that read it.

use ig_core::canonical_json::ObjectWriter;
use serde::{Deserialize, Serialize};

use crate::{Client, Error, Finding};

/// One decision or admin action, with IntentGate's field names. What does not apply is empty or zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct AuditEvent {
    /// Its position in the chain, once it is stored.
    pub id: i64,
    /// When it happened, in RFC 3339.
    pub ts: String,
    /// Always `intentgate.tool_call`.
    pub event: String,
    /// Always `7`.
    pub schema_version: String,
    /// `allow`, `block` or `escalate`.
    pub decision: String,
    /// The stage that decided.
    pub check: String,
    /// The reason for the decision.
    pub reason: String,
    /// The caller's tenant.
    pub tenant: String,
    /// The caller.
    pub agent_id: String,
    /// The memory session that the call cites.
    pub session_id: String,
    /// The tool, or an admin action such as `admin/revoke`.
    pub tool: String,
    /// The names of the arguments.
    pub arg_keys: Vec<String>,
    /// The type and origin of each placeholder in the arguments. The Go gateway has none.
    pub origins: Vec<String>,
    /// The `jti` of the caller's credential.
    pub capability_token_id: String,
    /// The `root_jti` of the caller's token.
    pub root_capability_token_id: String,
    /// How many caveats the token has.
    pub caveat_count: i64,
    /// The id of the call's approval.
    pub pending_id: String,
    /// Who decided the approval, or took the admin action.
    pub decided_by: String,
    /// A summary of the intent extracted from the user's prompt.
    pub intent_summary: String,
    /// How long the gateway took to decide.
    pub latency_ms: i64,
    /// The caller's address and port.
    pub remote_ip: String,
    /// The HTTP status with which the tool server failed.
    pub upstream_status: i64,
    /// Whether the policy asks for a fresh sign-in.
    pub requires_step_up: bool,
    /// The admin's `X-IntentGate-Elevation-Id`.
    pub elevation_id: String,
    /// The Go gateway's grant bundle.
    pub bundle_id: String,
    /// That bundle's digest.
    pub bundle_digest: String,
    /// The [name](crate::Stage::name) of the stage that decided the call. The Go gateway writes
    /// neither this field nor those below.
    pub stage: String,
    /// Which of `intent`, `provenance`, `destinations` and `policy` had something to check.
    /// [`stage_results`](Self::stage_results) reads it.
    pub checked: Vec<String>,
    /// The types of the values that were put back into the arguments.
    pub restored: Vec<String>,
    /// The types of the values that were hidden in the result. They are known only after the record
    /// is sealed, so they are stored outside the chain.
    pub hidden: Vec<String>,
    /// What the operator could change to allow a call that was refused.
    pub remedy: String,
    /// The arguments as JSON, protected and shortened, if the gateway is set to keep them.
    pub arguments: String,
    /// What the tool's rule says that a call costs.
    pub price_cents: i64,
    /// The model that a request to `models/NAME` names.
    pub model: String,
    /// The input tokens of that request, as counted by the provider.
    pub input_tokens: i64,
    /// The output tokens of the response.
    pub output_tokens: i64,
    /// The findings that would have stopped the call if the gateway were not in observe mode.
    pub observed: Vec<Finding>,
}

/// The query of `GET /v1/admin/audit`. Each field that is set must match.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[expect(clippy::exhaustive_structs, reason = "callers write it as a literal")]
pub struct AuditQuery {
    /// The tenant.
    pub tenant: Option<String>,
    /// The caller.
    pub agent_id: Option<String>,
    /// The tool.
    pub tool: Option<String>,
    /// The decision.
    pub decision: Option<String>,
    /// The stage that decided.
    pub check: Option<String>,
    /// The credential's `jti`, or its root's.
    pub jti: Option<String>,
    /// The elevation id.
    pub elevation_id: Option<String>,
    /// The earliest time, in RFC 3339.
    pub from: Option<String>,
    /// The latest time, in RFC 3339.
    pub to: Option<String>,
    /// Only records with a higher `id`.
    pub after_id: Option<u64>,
    /// Only records with a lower `id`.
    pub before_id: Option<u64>,
    /// Also count all that match.
    pub count: Option<bool>,
    /// At most this many: 100 unless given, and 1000 at most.
    pub limit: Option<i64>,
    /// After skipping this many.
    pub offset: Option<u32>,
}

/// The reply of `GET /v1/admin/audit/verify`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct AuditReport {
    /// Whether the whole chain passed verification.
    pub ok: bool,
    /// The tenant that was asked about, if any.
    pub tenant: String,
    /// How many records match the query and passed verification.
    pub verified: u64,
    /// How many records match the query and did not pass verification.
    pub skipped: u64,
    /// The id of the last matching record that passed verification.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub head_id: Option<u64>,
    /// That record's time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub head_at: Option<String>,
    /// The first fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub broken_at: Option<AuditBreak>,
    /// The records that mark a recovery from lost state. Records may be missing before each.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<AuditBreak>,
}

/// A point at which the audit chain fails verification.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct AuditBreak {
    /// The record's position.
    pub id: u64,
    /// The time that it claims.
    pub ts: String,
    /// The hash that it has, in hex.
    pub stored_hash: String,
    /// What is wrong.
    pub reason: String,
}

impl AuditEvent {
    /// The record as one line. Without an `id`, these are the bytes that the Go gateway hashes.
    pub fn to_json(&self) -> String {
        let mut json = String::with_capacity(512);
        ObjectWriter::new(&mut json)
            .omit_zero("id", self.id)
            .string("ts", &self.ts)
            .string("event", &self.event)
            .string("schema_version", &self.schema_version)
            .string("decision", &self.decision)
            .omit_empty("check", &self.check)
            .omit_empty("reason", &self.reason)
            .omit_empty("tenant", &self.tenant)
            .omit_empty("agent_id", &self.agent_id)
            .omit_empty("session_id", &self.session_id)
            .string("tool", &self.tool)
            .omit_empty_list("arg_keys", &self.arg_keys)
            .omit_empty_list("origins", &self.origins)
            .omit_empty("capability_token_id", &self.capability_token_id)
            .omit_empty("root_capability_token_id", &self.root_capability_token_id)
            .omit_zero("caveat_count", self.caveat_count)
            .omit_empty("pending_id", &self.pending_id)
            .omit_empty("decided_by", &self.decided_by)
            .omit_empty("intent_summary", &self.intent_summary)
            .integer("latency_ms", self.latency_ms)
            .omit_empty("remote_ip", &self.remote_ip)
            .omit_zero("upstream_status", self.upstream_status)
            .omit_false("requires_step_up", self.requires_step_up)
            .omit_empty("elevation_id", &self.elevation_id)
            .omit_empty("bundle_id", &self.bundle_id)
            .omit_empty("bundle_digest", &self.bundle_digest)
            .omit_empty("stage", &self.stage)
            .omit_empty_list("checked", &self.checked)
            .omit_empty_list("restored", &self.restored)
            .omit_empty_list("hidden", &self.hidden)
            .omit_empty("remedy", &self.remedy)
            .omit_empty("arguments", &self.arguments)
            .omit_zero("price_cents", self.price_cents)
            .omit_empty("model", &self.model)
            .omit_zero("input_tokens", self.input_tokens)
            .omit_zero("output_tokens", self.output_tokens)
            .finish();
        if !self.observed.is_empty()
            && let Ok(observed) = serde_json::to_string(&self.observed)
        {
            // Insert the field before the closing brace.
            json.insert_str(json.len() - 1, &format!(r#","observed":{observed}"#));
        }
        json
    }
}

/// These methods need an admin token.
impl Client {
    /// Lists audit records, newest first.
    ///
    /// # Errors
    ///
    /// The gateway refused the admin token or the request, or gave no usable answer.
    pub async fn audit(&self, query: &AuditQuery) -> Result<Vec<AuditEvent>, Error> {
        #[derive(Deserialize)]
        struct Reply {
            events: Vec<AuditEvent>,
        }

        self.get("/v1/admin/audit", query).await.map(|Reply { events }| events)
    }

    /// Has the gateway verify its audit chain.
    ///
    /// # Errors
    ///
    /// The gateway refused the admin token or the request, or gave no usable answer. A broken chain
    /// is a report, not an error.
    pub async fn verify_audit(&self) -> Result<AuditReport, Error> {
        self.get("/v1/admin/audit/verify", &()).await
    }
}
