//! What is stored of a login.

use std::time::Duration;

use ig_core::SecretString;
use ig_store_traits::UnixMillis;
use serde::{Deserialize, Serialize, Serializer};

/// A process uses its copy of a grant for this long, before it reads the store again.
pub(crate) const MAX_STALENESS: Duration = Duration::from_secs(1);

/// A token is refreshed in the background for the last third of its life, but no longer than this.
const LONGEST_EARLY_REFRESH: Duration = Duration::from_mins(5);

/// Requests wait for a new token once the old one has only an eighth of its life left, or this much
/// if that is less.
const LONGEST_MARGIN: Duration = Duration::from_secs(10);

/// A secret that may be written to the store, which encrypts it.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(transparent)]
pub(crate) struct StoredSecret(pub(crate) SecretString);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Grant {
    /// Tells this login from any other of the same account.
    pub(crate) login: u64,
    pub(crate) terms: Terms,
    pub(crate) tokens: Tokens,
    /// Whether a refresh has been sent, and its result is not stored yet.
    #[serde(default)]
    pub(crate) is_refreshing: bool,
}

/// The issuer, client and scopes of a grant. Its tokens are refreshed only at this endpoint,
/// whatever the server's metadata says later.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Terms {
    pub(crate) issuer: String,
    pub(crate) token_endpoint: String,
    pub(crate) revocation_endpoint: Option<String>,
    pub(crate) client: Client,
    pub(crate) resource: String,
    /// Those that were asked for.
    pub(crate) scopes: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Client {
    pub(crate) id: String,
    /// The secret from a dynamic registration. One from the settings is never stored.
    pub(crate) secret: Option<StoredSecret>,
    /// Whether a secret goes in the request's body, and not in a header.
    pub(crate) posts_secret: bool,
    /// The id of the record that keeps its dynamic registration, if it has one.
    pub(crate) registration: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Tokens {
    pub(crate) access: StoredSecret,
    pub(crate) refresh: Option<StoredSecret>,
    /// In Unix milliseconds, as is `expires_at`.
    pub(crate) issued_at: i64,
    pub(crate) expires_at: Option<i64>,
}

impl Tokens {
    pub(crate) fn age(&self) -> Duration {
        now().saturating_duration_since(UnixMillis(self.issued_at))
    }

    /// Whether it is time to refresh, though requests need not wait for that.
    pub(crate) fn is_due(&self) -> bool {
        self.ends_within(|life| (life / 3).min(LONGEST_EARLY_REFRESH))
    }

    /// Whether the access token might expire on its way to the server.
    pub(crate) fn is_spent(&self) -> bool {
        self.ends_within(|life| (life / 8).min(LONGEST_MARGIN))
    }

    pub(crate) fn has_expired(&self) -> bool {
        self.ends_within(|_| Duration::ZERO)
    }

    fn ends_within(&self, margin: impl Fn(Duration) -> Duration) -> bool {
        let Some(end) = self.expires_at.map(UnixMillis) else { return false };
        let life = end.saturating_duration_since(UnixMillis(self.issued_at));
        now().saturating_add(margin(life)) >= end
    }
}

impl StoredSecret {
    pub(crate) fn expose(&self) -> &str {
        self.0.expose()
    }
}

impl From<&String> for StoredSecret {
    fn from(text: &String) -> Self {
        Self(text.into())
    }
}

impl Serialize for StoredSecret {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.expose())
    }
}

pub(crate) fn now() -> UnixMillis {
    UnixMillis(ig_core::system::unix_millis())
}
