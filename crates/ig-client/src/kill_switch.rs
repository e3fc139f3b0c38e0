//! The admin calls that halt callers.

use serde::{Deserialize, Serialize};

use crate::{Client, Error};

/// Whom a kill switch halts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(clippy::exhaustive_enums, reason = "a gateway must handle every scope")]
pub enum KillScope {
    /// Everyone.
    Global,
    /// One tenant.
    Tenant,
    /// One agent of one tenant.
    Agent,
}

/// The body of `POST /v1/admin/kill-switch`, and of its `/release`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[expect(clippy::exhaustive_structs, reason = "callers write it as a literal")]
pub struct KillSwitchRequest {
    /// Whom to halt.
    pub scope: KillScope,
    /// The tenant. A tenant's admin may leave it empty.
    #[serde(default)]
    pub tenant: String,
    /// The agent.
    #[serde(default)]
    pub value: String,
    /// The reason to record.
    #[serde(default)]
    pub reason: String,
}

/// A kill switch that is engaged.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(clippy::exhaustive_structs, reason = "it mirrors a stored record, whose fields are fixed")]
pub struct KillSwitchEntry {
    /// Whom it halts.
    #[serde(rename = "type")]
    pub scope: KillScope,
    /// The tenant.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub tenant: String,
    /// The agent.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub value: String,
    /// The reason given.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// When it was engaged, in RFC 3339.
    pub set_at: String,
    /// Who engaged it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub set_by: String,
}

/// These methods need an admin token.
impl Client {
    /// Halts the calls of an agent, a tenant or everyone.
    ///
    /// # Errors
    ///
    /// The gateway refused the admin token or the request, or gave no usable answer.
    pub async fn engage_kill_switch(&self, request: &KillSwitchRequest) -> Result<(), Error> {
        self.command("/v1/admin/kill-switch", request).await
    }

    /// Releases the switch with exactly this target.
    ///
    /// # Errors
    ///
    /// The gateway refused the admin token or the request, or gave no usable answer.
    pub async fn release_kill_switch(&self, request: &KillSwitchRequest) -> Result<(), Error> {
        self.command("/v1/admin/kill-switch/release", request).await
    }

    /// Lists the switches that are engaged.
    ///
    /// # Errors
    ///
    /// The gateway refused the admin token or the request, or gave no usable answer.
    pub async fn kill_switches(&self) -> Result<Vec<KillSwitchEntry>, Error> {
        #[derive(Deserialize)]
        struct KillSwitchList {
            kill_switch: Vec<KillSwitchEntry>,
        }

        self.get("/v1/admin/kill-switch", &())
            .await
            .map(|KillSwitchList { kill_switch }| kill_switch)
    }
}
