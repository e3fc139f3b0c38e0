use alloc::{string::String, vec, vec::Vec};

use crate::TokenError;

/// The part of a token that its issuer fixed. Every child carries it unchanged.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[expect(clippy::exhaustive_structs, reason = "schema 4 fixes its fields")]
pub struct Header {
    /// `v`: the schema version.
    pub version: i64,
    /// `jti`: the token's id, which is also the id of its memory session.
    pub id: String,
    /// `root_jti`: the id of the first token in its family.
    pub root_id: String,
    /// `iss`: who minted it.
    pub issuer: String,
    /// `tenant`: the tenant that it acts in.
    pub tenant: String,
    /// `zone`: the zone of its agent.
    pub zone: String,
    /// `sub`: the agent that it was minted for.
    pub subject: String,
    /// `iat`: when it was minted, in Unix seconds.
    pub issued_at: i64,
    /// `nbf`: when it becomes valid, in Unix seconds, or zero for at once.
    pub not_before: i64,
}

impl Header {
    /// The one schema version that verifies.
    pub const VERSION: i64 = 4;

    /// The tenant of a token or caller that names none.
    pub const DEFAULT_TENANT: &str = "default";

    /// What `iss` starts with if the subject has signed in. The rest names their provider.
    pub const SIGN_IN_PREFIX: &str = "signin:";

    /// The identity provider that vouched for the subject, if the token comes from a sign-in.
    pub fn signed_in_with(&self) -> Option<&str> {
        self.issuer.strip_prefix(Self::SIGN_IN_PREFIX)
    }

    /// Returns the ids whose revocation invalidates this token: its own and its root's.
    pub fn revocation_ids(&self) -> Vec<&str> {
        let mut ids = vec![self.id.as_str(), self.root_id.as_str()];
        ids.dedup();
        ids
    }

    pub(crate) fn validate(&self) -> Result<(), TokenError> {
        if self.version != Self::VERSION {
            return Err(TokenError::UnknownVersion);
        }
        let fields = [
            ("id (jti)", self.id.is_empty()),
            ("subject (sub)", self.subject.is_empty()),
            ("issued-at (iat)", self.issued_at == 0),
            ("root id (root_jti)", self.root_id.is_empty()),
            ("tenant", self.tenant.is_empty()),
            ("zone", self.zone.is_empty()),
        ];
        match fields.into_iter().find(|(_, is_missing)| *is_missing) {
            Some((name, _)) => Err(TokenError::MissingField(name)),
            None => Ok(()),
        }
    }
}
