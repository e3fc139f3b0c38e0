use std::time::Duration;

use ig_capability::{ArgumentRule, Token};
use ig_core::{SecretString, base64url, seconds_rounded_up};
use ig_provenance::SessionKey;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Client, Error, GatewayError};

/// The body of `POST /v1/admin/mint`. A field that is `None` restricts nothing.
///
/// ```
/// use ig_client::{Client, MintRequest};
/// use std::time::Duration;
///
/// # async fn run(admin: Client) -> Result<(), ig_client::Error> {
/// let request = MintRequest { max_calls: Some(20), ..MintRequest::new("bot") };
/// let minted = admin.mint(&request.expires_after(Duration::from_hours(1))).await?;
/// let agent = admin.clone().with_token(minted.token)?;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[expect(clippy::exhaustive_structs, reason = "callers write it as a literal")]
pub struct MintRequest {
    /// The agent that the token is for. Required.
    pub subject: String,
    /// Who mints it; `intentgate` by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub issuer: Option<String>,
    /// Its tenant; `default` by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tenant: Option<String>,
    /// Its zone; `default` by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub zone: Option<String>,
    /// Its lifetime. Zero never expires.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ttl_seconds: Option<u64>,
    /// The tool names or globs that it allows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tools: Option<Vec<String>>,
    /// The calls that it allows. Zero allows none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_calls: Option<u64>,
    /// The MCP servers whose tools it allows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub servers: Option<Vec<String>>,
    /// The calls that it allows a minute.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rate_per_min: Option<u64>,
    /// The cents that it may spend a minute.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_cents: Option<u64>,
    /// The highest risk score that it allows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub risk_max: Option<u64>,
    /// Whether to record that the user has just completed step-up authentication.
    pub step_up: bool,
    /// The agents that it may call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub callees: Option<Vec<String>>,
    /// The zones whose agents it may call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub callee_zones: Option<Vec<String>>,
    /// What the arguments of its tool calls must be. The Go gateway refuses this field.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub arguments: Vec<ArgumentRule>,
    /// Whether to return the key for the token's [`MemoryStore`](crate::MemoryStore).
    pub with_memory_signing_key: bool,
    /// Whether to return the key for [`Client::reveal`]. The Go gateway refuses this field.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub with_reveal_key: bool,
}

impl MintRequest {
    /// Asks for a token for the agent `subject`, with no restriction yet.
    pub fn new(subject: impl Into<String>) -> Self {
        Self { subject: subject.into(), ..Self::default() }
    }

    /// Sets the token's lifetime, rounded up to a second. It is at least one.
    #[must_use]
    pub fn expires_after(self, lifetime: Duration) -> Self {
        Self { ttl_seconds: Some(ttl_seconds(lifetime)), ..self }
    }

    /// Returns the first field that allows nothing in this gateway but means "no limit" in Go's.
    fn lost_on_go(&self) -> Option<&'static str> {
        // Both gateways drop blank names.
        let is_blank = |names: &Vec<String>| names.iter().all(|name| name.trim().is_empty());
        let callees: Vec<_> = self.callees.iter().chain(&self.callee_zones).collect();
        let fields = [
            ("an empty list of tools", self.tools.as_ref().is_some_and(is_blank)),
            ("an empty list of servers", self.servers.as_ref().is_some_and(is_blank)),
            ("an empty list of callees", !callees.is_empty() && callees.into_iter().all(is_blank)),
            ("a max_calls of zero", self.max_calls == Some(0)),
            ("a rate_per_min of zero", self.rate_per_min == Some(0)),
            ("a max_cents of zero", self.max_cents == Some(0)),
        ];
        fields.into_iter().find_map(|(field, is_lost)| is_lost.then_some(field))
    }
}

/// Converts a lifetime to at least one second, because on the wire zero means "never expires".
fn ttl_seconds(lifetime: Duration) -> u64 {
    seconds_rounded_up(lifetime).max(1)
}

/// The body of `POST /v1/admin/renew`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct RenewRequest {
    /// The token to renew. It may have expired.
    #[serde(serialize_with = "exposed")]
    pub token: SecretString,
    /// The new lifetime. By default, it is as long as the old one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ttl_seconds: Option<u64>,
    /// Whether to return the key for the token's memory, which a renewal does not change.
    #[serde(default)]
    pub with_memory_signing_key: bool,
    /// Whether to return a key for [`Client::reveal`]. An earlier one keeps working.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub with_reveal_key: bool,
}

impl RenewRequest {
    /// Requests a renewal of `token` with its original lifetime.
    pub fn new(token: impl Into<SecretString>) -> Self {
        Self {
            token: token.into(),
            ttl_seconds: None,
            with_memory_signing_key: false,
            with_reveal_key: false,
        }
    }

    /// Sets the new lifetime, rounded up to a second. It is at least one.
    #[must_use]
    pub fn expires_after(self, lifetime: Duration) -> Self {
        Self { ttl_seconds: Some(ttl_seconds(lifetime)), ..self }
    }
}

/// A token that the gateway minted or renewed.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Minted {
    /// The bearer string.
    pub token: SecretString,
    /// The token's id, which is used to revoke it and is also the id of its memory session.
    pub jti: String,
    /// The agent that the token was minted for.
    pub subject: String,
    /// When it expires, in RFC 3339, or empty for never.
    #[serde(default)]
    pub expires_at: String,
    /// The key for its memory, if that was asked for.
    #[serde(default, deserialize_with = "session_key")]
    pub memory_signing_key: Option<SessionKey>,
    /// The key that reveals its placeholders, if that was asked for. Keep it from the agent.
    #[serde(default)]
    pub reveal_key: Option<SecretString>,
}

/// The body of `POST /v1/admin/revoke`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[expect(clippy::exhaustive_structs, reason = "callers write it as a literal")]
pub struct RevokeRequest {
    /// The id of the token to revoke. Every token derived from it is revoked too.
    pub jti: String,
    /// The reason to record.
    pub reason: String,
    /// A token's [`fingerprint`](Token::fingerprint) in base64url, to revoke only that token and
    /// its descendants.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
    /// The same token's [`renewal_id`](Token::renewal_id) in base64url, to revoke its renewals too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub renewal_id: Option<String>,
    /// The tenant in which to revoke it. By default, every tenant that the admin token covers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tenant: Option<String>,
}

/// The reply of `POST /v1/admin/revoke`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct Revoked {
    ok: bool,
    /// True if the gateway never minted or saw a credential with this id. The id is still revoked.
    #[serde(default)]
    pub never_seen: bool,
}

/// The admin calls. They need the gateway's admin token in [`Client::with_token`].
impl Client {
    /// Mints a root token.
    ///
    /// # Errors
    ///
    /// The gateway refused the admin token or the request, or gave no usable answer. A request with
    /// an empty list or a limit of zero is only sent if the gateway is [known to be
    /// `igctl`](crate::GatewayKind).
    pub async fn mint(&self, request: &MintRequest) -> Result<Minted, Error> {
        if let Some(field) = request.lost_on_go() {
            self.require_igctl(field).await?;
        }
        self.post("/v1/admin/mint", request).await
    }

    /// Renews a token with a new expiry and the same limits and `jti`. Its placeholders and memory
    /// stay valid, and revoking the `jti` still applies to it.
    ///
    /// # Errors
    ///
    /// The gateway refuses a token that is forged, revoked, halted or of another admin's tenant.
    pub async fn renew(&self, request: &RenewRequest) -> Result<Minted, Error> {
        self.post("/v1/admin/renew", request).await
    }

    /// Revokes a token and all that were derived from it. Revoking it again succeeds.
    ///
    /// # Errors
    ///
    /// The gateway refused the admin token or the request, or gave no usable answer.
    pub async fn revoke(&self, jti: &str, reason: &str) -> Result<(), Error> {
        self.revoke_and_report(jti, reason).await.map(drop)
    }

    /// As [`revoke`](Self::revoke), and tells whether the gateway knew the id.
    ///
    /// # Errors
    ///
    /// The gateway refused the admin token or the request, or gave no usable answer.
    pub async fn revoke_and_report(&self, jti: &str, reason: &str) -> Result<Revoked, Error> {
        let request =
            RevokeRequest { jti: jti.into(), reason: reason.into(), ..Default::default() };
        let revoked: Revoked = self.post("/v1/admin/revoke", &request).await?;
        if revoked.ok { Ok(revoked) } else { Err(GatewayError::unconfirmed().into()) }
    }

    /// Revokes `token`, its renewals and all tokens derived from them. Its ancestors stay valid.
    ///
    /// # Errors
    ///
    /// The gateway refused the admin token or the request, or gave no usable answer. The Go gateway
    /// refuses to revoke a child alone.
    pub async fn revoke_child(&self, token: &Token, reason: &str) -> Result<(), Error> {
        let mut request = RevokeRequest {
            jti: token.header().id.clone(),
            reason: reason.into(),
            tenant: Some(token.header().tenant.clone()),
            ..RevokeRequest::default()
        };
        // Revoke the whole `jti` for a token with no caveats, which is its family's root, and for
        // an access token, which represents its whole sign-in.
        if !token.caveats().is_empty() && !token.is_access_token() {
            request.fingerprint = Some(base64url::encode(token.fingerprint()));
            request.renewal_id = Some(base64url::encode(token.renewal_id()));
        }
        self.command("/v1/admin/revoke", &request).await
    }
}

fn exposed<S: Serializer>(secret: &SecretString, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(secret.expose())
}

fn session_key<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<SessionKey>, D::Error> {
    let text = Option::<SecretString>::deserialize(deserializer)?;
    text.map(|text| SessionKey::from_base64(text.expose())).transpose().map_err(D::Error::custom)
}
