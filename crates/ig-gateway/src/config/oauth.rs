//! A server's `oauth` table, in a build with the feature and in one without.

#[cfg(feature = "oauth")]
pub use ig_oauth::OAuthConfig;

use super::UpstreamConfig;

/// A stand-in that is parsed only so that the setting can be rejected by name.
#[cfg(not(feature = "oauth"))]
#[derive(Clone, Debug, PartialEq, serde::Deserialize)]
#[non_exhaustive]
pub struct OAuthConfig {}

impl UpstreamConfig {
    /// The secrets in its `oauth` table, as they were written.
    pub(crate) fn oauth_secrets(&self) -> Vec<&ig_core::SecretString> {
        #[cfg(feature = "oauth")]
        if let Some(oauth) = &self.oauth {
            return oauth.client_secret.iter().chain(&oauth.private_key).collect();
        }
        Vec::new()
    }
}
