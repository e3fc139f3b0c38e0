//! The admin call that lists tokens.

use serde::{Deserialize, Serialize};

use crate::{Client, Error};

/// The query of `GET /v1/admin/tokens`. Each field that is set must match.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[expect(clippy::exhaustive_structs, reason = "callers write it as a literal")]
pub struct TokenQuery {
    /// The tenant.
    pub tenant: Option<String>,
    /// The agent.
    pub subject: Option<String>,
    /// Leaves out the tokens that have expired or were revoked.
    pub live: Option<bool>,
    /// The [`next`](TokenPage::next) of the page before.
    pub after: Option<String>,
    /// At most this many: 100 unless given, and 1000 at most.
    pub limit: Option<i64>,
}

/// Some of the tokens, newest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct TokenPage {
    /// The tokens. A page can have few or none, and still have a next one.
    pub tokens: Vec<ListedToken>,
    /// Where the next page starts, unless this is the last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
}

/// A token that was minted or seen in use. It has no signature, and so is no secret.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ListedToken {
    /// Its place in the list, by which `POST /v1/admin/tokens/{id}/renew` names it.
    pub id: String,
    /// The id that it shares with its children and renewals.
    pub jti: String,
    /// The value that a [`RevokeRequest`](crate::RevokeRequest) needs to revoke this token without
    /// its parent.
    pub fingerprint: String,
    /// The value that the same request needs to revoke its renewals too.
    pub renewal_id: String,
    /// The agent that it is for.
    pub subject: String,
    /// The tenant that it acts in.
    pub tenant: String,
    /// Who minted or renewed it. Empty if it was only seen in use.
    pub minted_by: String,
    /// When it, or the token that it derives from, was minted. Times are in RFC 3339.
    pub issued_at: String,
    /// When it entered the list. For a child, that is its first use.
    pub listed_at: String,
    /// When it expires, or empty for never.
    pub expires_at: String,
    /// Whether it works now.
    pub status: TokenStatus,
    /// Whether it can be given a new expiry.
    pub is_renewable: bool,
    /// What it allows, as [`describe_limits`](crate::describe_limits) says it.
    pub allows: Vec<String>,
    /// Its budgets. Those that it shares with its parent come first.
    pub budgets: Vec<Budget>,
    /// The tokens derived from it that a gateway has seen, up to 100.
    pub children: Vec<ListedToken>,
}

/// Whether a token works.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum TokenStatus {
    /// It is valid, although its budgets may be used up.
    #[default]
    Active,
    /// It has expired.
    Expired,
    /// It was revoked, invalidated by a recovery from lost state, or signed by a retired master
    /// key.
    Revoked,
    /// A kill switch stops it for now.
    Halted,
}

/// One of a token's limits that is counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Budget {
    /// What is counted.
    pub kind: BudgetKind,
    /// The most that may be spent.
    pub limit: u64,
    /// What may still be spent. `None` once the token has expired, or if the store cannot say.
    pub left: Option<u64>,
}

/// What a [`Budget`] counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum BudgetKind {
    /// Calls over the token's life.
    #[default]
    Calls,
    /// Calls a minute.
    CallsPerMinute,
    /// Cents a minute.
    CentsPerMinute,
}

impl TokenStatus {
    /// Its name on the wire.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::Expired => "expired",
            Self::Revoked => "revoked",
            Self::Halted => "halted",
        }
    }
}

impl BudgetKind {
    /// What follows a number, such as "calls a minute".
    pub fn unit(self) -> &'static str {
        match self {
            Self::Calls => "calls",
            Self::CallsPerMinute => "calls a minute",
            Self::CentsPerMinute => "cents a minute",
        }
    }
}

impl Client {
    /// Lists the tokens that were minted or seen in use. It needs an admin token.
    ///
    /// # Errors
    ///
    /// The gateway refused the admin token or the request, or gave no usable answer.
    pub async fn tokens(&self, query: &TokenQuery) -> Result<TokenPage, Error> {
        self.get("/v1/admin/tokens", query).await
    }
}
