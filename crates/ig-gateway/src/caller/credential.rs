//! The holder of a verified token or JWT, or an anonymous caller.

use std::sync::Arc;

use ig_capability::VerifiedToken;
use ig_core::{MasterKey, crypto::sha256};
use ig_gate::{Principal, Value, VerifiedClaims};
use ig_mcp::client::Owner;
use serde_json::json;

use super::evidence::Evidence;
use super::token_cache::{CachedToken, renewal_id};
use crate::shares::CallerId;

pub(crate) struct Caller<'a> {
    credential: Credential<'a>,
    tenant: String,
    owner: Option<Owner>,
    /// The placeholder scope of a JWT's subject. A token has its own.
    subject_scope: Option<String>,
}

pub(crate) enum Credential<'a> {
    /// A token, and the key that minted it. After a rotation, that is not the current key.
    Token(Arc<CachedToken>, &'a MasterKey),
    /// A JWT's subject, or an anonymous caller.
    Principal(Principal),
}

impl<'a> Caller<'a> {
    pub(crate) fn with_token(cached: Arc<CachedToken>, minting_key: &'a MasterKey) -> Self {
        Self {
            tenant: cached.token().header().tenant.clone(),
            owner: Some(cached.derived().owner),
            subject_scope: None,
            credential: Credential::Token(cached, minting_key),
        }
    }

    pub(crate) fn with_principal(principal: Principal, tenant: String) -> Self {
        let credential = Credential::Principal(principal);
        let mut caller = Self { credential, tenant, owner: None, subject_scope: None };
        if let Some(claims) = caller.claims() {
            let scope =
                json!(["jwt", caller.tenant, claims.get("iss"), caller.agent()]).to_string();
            caller.owner = Some(sha256(scope.as_bytes()));
            caller.subject_scope = Some(scope);
        }
        caller
    }

    pub(crate) fn credential(&self) -> &Credential<'a> {
        &self.credential
    }

    pub(crate) fn cached_token(&self) -> Option<&CachedToken> {
        match &self.credential {
            Credential::Token(cached, _) => Some(cached),
            Credential::Principal(_) => None,
        }
    }

    pub(crate) fn token(&self) -> Option<&VerifiedToken> {
        self.cached_token().map(CachedToken::token)
    }

    pub(crate) fn claims(&self) -> Option<&VerifiedClaims> {
        match &self.credential {
            Credential::Principal(Principal::VerifiedAgent(it) | Principal::ScopedAgent(it)) => {
                Some(it.claims())
            }
            _ => None,
        }
    }

    pub(crate) fn tenant(&self) -> &str {
        &self.tenant
    }

    /// Identifies one exact token, or a JWT's subject across its JWTs. It is `None` for an
    /// anonymous caller.
    pub(crate) fn owner(&self) -> Option<Owner> {
        self.owner
    }

    /// The identity that owns the caller's MCP sessions. Unlike the owner, it stays the same when a
    /// token is renewed.
    pub(crate) fn session_owner(&self) -> Option<Owner> {
        match &self.credential {
            Credential::Token(cached, _) => Some(renewal_id(cached)),
            Credential::Principal(_) => self.owner,
        }
    }

    /// The id under which the caller's requests count against the per-caller limits.
    pub(crate) fn id(&self, evidence: &Evidence<'_>) -> CallerId {
        match (&self.credential, self.owner) {
            (Credential::Token(cached, _), _) => cached.derived().family,
            (Credential::Principal(_), Some(subject)) => subject,
            (Credential::Principal(_), None) => {
                let address = evidence.peer.map(|peer| peer.ip().to_string());
                sha256(address.unwrap_or_default().as_bytes())
            }
        }
    }

    /// The subject of the token or JWT. It is empty for an anonymous caller.
    pub(crate) fn agent(&self) -> &str {
        self.token().map_or_else(|| self.claim("sub"), |token| &token.header().subject)
    }

    /// The [`Person::id`](ig_signin::Person::id) of whoever signed in for the token, or of the
    /// JWT's subject. A minted token and an anonymous caller have none.
    #[cfg(feature = "signin")]
    pub(crate) fn person_id(&self) -> Option<String> {
        let provider = match self.token() {
            Some(token) => token.header().signed_in_with()?,
            None => self.claim("iss"),
        };
        let subject = Some(self.agent()).filter(|subject| !subject.is_empty())?;
        Some(ig_signin::person_id(&self.tenant, provider, subject))
    }

    #[cfg(not(feature = "signin"))]
    pub(crate) fn person_id(&self) -> Option<String> {
        None
    }

    /// The `jti` of the token or JWT, or else an empty text. Entra calls it `uti`.
    pub(crate) fn token_id(&self) -> &str {
        match (self.token(), self.claim("jti")) {
            (Some(token), _) => &token.header().id,
            (None, "") => self.claim("uti"),
            (None, id) => id,
        }
    }

    /// The id of the token's first ancestor. It is empty without a capability token.
    pub(crate) fn root_token_id(&self) -> &str {
        self.token().map_or("", |token| &token.header().root_id)
    }

    /// The placeholder scope, which a token family shares. An anonymous caller has none.
    pub(crate) fn scope(&self) -> Option<&str> {
        match &self.credential {
            Credential::Token(cached, _) => Some(&cached.derived().scope),
            Credential::Principal(_) => self.subject_scope.as_deref(),
        }
    }

    fn claim(&self, name: &str) -> &str {
        let claim = self.claims().and_then(|claims| claims.get(name));
        claim.and_then(Value::as_str).unwrap_or_default()
    }
}
