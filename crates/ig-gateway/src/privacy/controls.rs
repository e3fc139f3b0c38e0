//! The privacy settings, ready to use.

use std::time::Duration;

use ig_privacy::{PlaceholderStyle, Policy, Privacy, PrivacyBuilder, Session};

use super::overrides::Overrides;
use crate::{Config, ConfigError};

/// How long a caller's values stay in memory after its latest call.
const UNLOAD_AFTER: Duration = Duration::from_secs(120);

/// How many small scopes stay in memory between calls. Each takes about 4 KB.
const MAX_IDLE_SCOPES: usize = 4096;

pub(crate) struct PrivacyControls {
    engine: Privacy,
    // The engine was built with these two.
    retention: Duration,
    style: PlaceholderStyle,
    pub(crate) policy: Policy,
    pub(crate) overrides: Overrides,
}

impl PrivacyControls {
    /// It keeps the engine of `previous` if it can, since blocked values are remembered only there.
    pub(crate) fn new(
        config: &Config,
        vault: PrivacyBuilder,
        previous: Option<&Self>,
    ) -> Result<Self, ConfigError> {
        let invalid = |error| ConfigError::invalid("privacy.policy", error);
        let retention = Duration::from_secs(config.privacy.retention_s.into());
        let style = config.privacy.style;
        let engine = match previous.filter(|it| it.retention == retention && it.style == style) {
            Some(previous) => previous.engine.clone(),
            None => {
                let vault = vault.retention(retention).unload_after(UNLOAD_AFTER).style(style);
                vault.max_idle_scopes(MAX_IDLE_SCOPES).build().map_err(invalid)?
            }
        };
        let policy = engine.policy(config.privacy.policy.clone()).map_err(invalid)?;
        let overrides = Overrides::new(config, &policy)?;
        Ok(Self { engine, retention, style, policy, overrides })
    }

    /// Drops the values that are cached in memory. Call it when the store no longer holds them.
    pub(crate) fn unload(&self) {
        self.engine.unload();
    }

    /// With no `scope`, the values are forgotten with the session, so that no other caller can have
    /// them restored.
    pub(crate) fn session(
        &self,
        scope: Option<&str>,
        policy: &Policy,
    ) -> Result<Session, ig_privacy::ConfigError> {
        let session = match scope {
            Some(scope) => self.engine.session(scope),
            None => Privacy::builder().style(PlaceholderStyle::Opaque).build()?.session(""),
        };
        Ok(session.with_policy(policy))
    }
}
