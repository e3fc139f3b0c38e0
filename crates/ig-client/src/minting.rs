//! Helpers for a program that has the master key and mints tokens locally, with the same request
//! and reply as the admin API.

use std::fmt::Write;
use std::time::{Duration, UNIX_EPOCH};

use ig_capability::{Restrictions, Token};
use ig_core::canonical_json::ObjectWriter;
use ig_core::{MasterKey, SecretString};
use ig_provenance::{ProvenanceError, SessionKey};

use crate::admin::{MintRequest, Minted};

/// Why a token cannot be reported as a [`Minted`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DescribeError {
    /// There is no memory key for the token.
    #[error(transparent)]
    MemoryKey(#[from] ProvenanceError),
    /// The expiry cannot be written as a date.
    #[error("the token would expire after the year 9999; leave out its lifetime instead")]
    ExpiryOutOfRange,
}

impl MintRequest {
    /// Returns the restrictions for a token minted from this request at `now`, in Unix seconds.
    pub fn restrictions(&self, now: i64) -> Restrictions {
        let mut all = Restrictions::new();
        if let Some(seconds) = self.ttl_seconds.filter(|seconds| *seconds > 0) {
            all = all.expires_in(Duration::from_secs(seconds), now);
        }
        if let Some(tools) = &self.tools {
            all = all.allow_tools(tidy(tools));
        }
        if let Some(calls) = self.max_calls {
            all = all.max_calls(calls);
        }
        if let Some(servers) = &self.servers {
            all = all.allow_servers(tidy(servers));
        }
        if let Some(calls) = self.rate_per_min {
            all = all.rate_per_min(calls);
        }
        if let Some(cents) = self.max_cents {
            all = all.max_cents(cents);
        }
        if let Some(score) = self.risk_max.filter(|score| *score > 0) {
            all = all.risk_max(score);
        }
        if self.step_up {
            all = all.step_up_at(now);
        }
        if self.callees.is_some() || self.callee_zones.is_some() {
            let callees = tidy(self.callees.iter().flatten());
            let zones = tidy(self.callee_zones.iter().flatten());
            all = all.allow_callees(callees, zones);
        }
        for rule in &self.arguments {
            all = all.argument(rule.clone());
        }
        all
    }
}

/// Trims each name and drops the blank ones.
fn tidy<'a>(names: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    names
        .into_iter()
        .map(|name| name.trim())
        .filter(|name| !name.is_empty())
        .map(Into::into)
        .collect()
}

impl Minted {
    /// Builds the JSON reply for `token`. If `memory_from` is the key that minted it, the reply
    /// includes its memory signing key.
    ///
    /// # Errors
    ///
    /// Fails if the token expires after the year 9999, or has no id to derive a memory key from.
    pub fn describe(
        token: &Token,
        memory_from: Option<&MasterKey>,
        reveal_key: Option<&SecretString>,
    ) -> Result<SecretString, DescribeError> {
        let header = token.header();
        let expires_at = match token.expires_at() {
            Some(expiry) => rfc_3339(expiry).ok_or(DescribeError::ExpiryOutOfRange)?,
            None => String::new(),
        };
        let memory_key = match memory_from {
            Some(key) => SessionKey::derive(key, &header.id)?.to_base64(),
            None => SecretString::default(),
        };

        let reveal_key = reveal_key.map_or("", |key| key.expose());

        let bearer = token.encode();
        // Allocate once, because reallocating would leave an unwiped copy of the token in memory.
        let mut json = String::with_capacity(2 * bearer.expose().len() + reveal_key.len() + 256);
        ObjectWriter::new(&mut json)
            .string("token", bearer.expose())
            .string("jti", &header.id)
            .string("subject", &header.subject)
            .string("expires_at", &expires_at)
            .omit_empty("memory_signing_key", memory_key.expose())
            .omit_empty("reveal_key", reveal_key)
            .finish();
        Ok(json.into())
    }
}

/// Gives `None` outside the years 1970 to 9999.
fn rfc_3339(unix_seconds: i64) -> Option<String> {
    let time = UNIX_EPOCH.checked_add(Duration::from_secs(unix_seconds.try_into().ok()?))?;
    let mut text = String::new();
    write!(text, "{}", humantime::format_rfc3339_seconds(time)).ok()?;
    Some(text)
}
