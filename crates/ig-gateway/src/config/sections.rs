//! The smaller tables of the settings.

use std::path::{Path, PathBuf};
use std::{fmt, sync::Arc, time::Duration};

use ig_gate::jwt::JwtAuth;
use ig_gate::{AuthPlugin, IntentExtractor, PolicyEngine, RateLimiter};
use ig_privacy::{PlaceholderStyle, PolicyConfig};
use serde::Deserialize;

use super::error::ConfigError;
use super::file::SettingsFile;

/// The issuer whose JWTs are accepted.
///
/// The keys come from the issuer's own metadata, unless one other source is set here or in
/// [`Config::jwt_secret`].
///
/// [`Config::jwt_secret`]: crate::Config::jwt_secret
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct JwtConfig {
    /// The `iss` that a token must have.
    pub issuer: String,
    /// The `aud` that a token must have, or its `client_id` if it has no `aud`.
    pub audience: String,
    /// An `https` URL of the issuer's keys.
    pub jwks_url: Option<String>,
    /// A file of the issuer's keys.
    pub jwks_file: Option<PathBuf>,
    /// A PEM file of the issuer's one public key.
    pub public_key_file: Option<PathBuf>,
    /// How far the issuer's clock may be off.
    pub leeway_s: u64,
    /// The claim that names the caller's tenant. Without it, every caller is in the tenant
    /// `default`.
    pub tenant_claim: Option<String>,
    /// The gateway's public URL, for its RFC 9728 metadata.
    pub resource: Option<String>,
    /// The claim that lists the caller's groups. Without it, the common providers' claims are read.
    pub groups_claim: Option<String>,
}

impl Default for JwtConfig {
    fn default() -> Self {
        Self {
            issuer: String::new(),
            audience: String::new(),
            jwks_url: None,
            jwks_file: None,
            public_key_file: None,
            leeway_s: JwtAuth::DEFAULT_LEEWAY.as_secs(),
            tenant_claim: None,
            resource: None,
            groups_claim: None,
        }
    }
}

/// What happens when the policy escalates.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ApprovalsConfig {
    /// Whether to ask a person for approval. If false, an escalated call is refused.
    pub enabled: bool,
    /// Whether to answer -32019 at once, instead of holding the call.
    #[serde(rename = "async")]
    pub is_async: bool,
    /// How long a call is held before its caller is told to repeat it later. Without it, that is
    /// 4 seconds for an MCP client, and as long as the approval lasts on `/v1/mcp`.
    pub hold_s: Option<u32>,
    /// How long a person has to decide, and then how long the caller has to use the approval.
    pub timeout_s: u32,
    /// How long an approval can still be looked at once it has expired.
    pub retention_s: u32,
}

/// What is hidden in results.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct PrivacyConfig {
    /// Whether to hide personal data. The gateway's own secrets are blocked either way.
    pub enabled: bool,
    /// How long a caller's placeholders last after its latest call.
    pub retention_s: u32,
    /// How placeholders look.
    pub style: PlaceholderStyle,
    /// Whether to withhold a blob that is not text, and so cannot be checked.
    pub withhold_binary: bool,
    /// Whether a value may return, without a grant, to the server that it came from.
    pub returning: bool,
    /// Your own types, fields, patterns and lists.
    pub policy: PolicyConfig,
}

/// Your own implementations, for an embedded gateway. Each replaces the one that the settings
/// select.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Plugins {
    /// Verifies every bearer that is not a capability token.
    pub auth: Option<Arc<dyn AuthPlugin>>,
    /// Extracts the intent from prompts. Its answers are cached as the settings say.
    pub intent: Option<Arc<dyn IntentExtractor>>,
    /// Decides whether a call is allowed, denied or sent for approval.
    pub policy: Option<Arc<dyn PolicyEngine>>,
    /// Counts calls for the tools' `rate_limit` rules, in place of the store. A key's tag is the
    /// tool's name, and its subject is a text that stands for one caller.
    pub rate_limiter: Option<Arc<dyn RateLimiter>>,
}

impl PrivacyConfig {
    /// Reads a [`policy`](Self::policy) from a TOML file of its own.
    ///
    /// # Errors
    ///
    /// Fails if the file cannot be read or has a mistake. The error names the file, and the line
    /// and key of a mistake.
    pub fn read_policy(path: &Path) -> Result<PolicyConfig, ConfigError> {
        SettingsFile::read(path).map(|(policy, _)| policy)
    }
}

impl ApprovalsConfig {
    /// Some agent frameworks time out a call after 5 seconds. With a longer hold, their model would
    /// get no answer, and an approval would run the tool with nobody waiting for the result.
    const MCP_HOLD_S: u32 = 4;

    pub(crate) fn hold(&self, is_mcp_client: bool) -> Duration {
        if self.is_async {
            return Duration::ZERO;
        }
        let seconds = self.hold_s.or(is_mcp_client.then_some(Self::MCP_HOLD_S));
        seconds.map_or(Duration::MAX, |seconds| Duration::from_secs(seconds.into()))
    }
}

impl Default for ApprovalsConfig {
    fn default() -> Self {
        Self { enabled: true, is_async: false, hold_s: None, timeout_s: 300, retention_s: 86_400 }
    }
}

impl Default for PrivacyConfig {
    fn default() -> Self {
        Self {
            enabled: true,
            retention_s: 7 * 24 * 3600,
            style: PlaceholderStyle::default(),
            withhold_binary: false,
            returning: true,
            policy: PolicyConfig::default(),
        }
    }
}

impl fmt::Debug for Plugins {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plugins").finish_non_exhaustive()
    }
}
