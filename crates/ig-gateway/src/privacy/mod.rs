//! Keeps personal data on the tool server's side of the gateway.

mod output_schema;
mod reply;

use std::time::Duration;

use ig_privacy::{Action, Detection, EntityType, PlaceholderStyle, Policy, PolicyConfig};
use ig_privacy::{Privacy, PrivacyBuilder, Session};
pub(crate) use output_schema::admitting_placeholders;
pub(crate) use reply::Shape;

use crate::{ConfigError, PrivacyConfig};

/// How long a caller's values stay in memory after its latest call.
const UNLOAD_AFTER: Duration = Duration::from_secs(120);

pub(crate) struct Veil {
    engine: Privacy,
    policy: Policy,
    /// A placeholder in place of a URI's host would make clients refuse the whole result.
    policy_for_uris: Policy,
}

impl Veil {
    pub(crate) fn new(config: &PrivacyConfig, vault: PrivacyBuilder) -> Result<Self, ConfigError> {
        let new = || {
            let retention = Duration::from_secs(config.retention_s.into());
            let vault = vault.retention(retention).unload_after(UNLOAD_AFTER).style(config.style);
            let engine = vault.policy(config.policy.clone()).build()?;
            let open_hosts = PolicyConfig::new().action(EntityType::IP_ADDRESS, Action::Public);
            let (policy, policy_for_uris) =
                (engine.policy(PolicyConfig::new())?, engine.policy(open_hosts)?);
            Ok(Self { engine, policy, policy_for_uris })
        };
        new()
            .map_err(|error: ig_privacy::ConfigError| ConfigError::invalid("privacy.policy", error))
    }

    pub(crate) fn knows(&self, entity: EntityType) -> bool {
        self.policy.knows(entity)
    }

    /// With no `scope`, the values are forgotten with the session, so that no other caller can have
    /// them restored.
    pub(crate) fn session(&self, scope: Option<&str>) -> Result<Session, ig_privacy::ConfigError> {
        match scope {
            Some(scope) => Ok(self.engine.session(scope)),
            None => {
                let engine = Privacy::builder().style(PlaceholderStyle::Opaque).build()?;
                Ok(engine.session("").with_policy(&self.policy))
            }
        }
    }

    pub(crate) fn redactor(&self) -> Redactor {
        Redactor(Some(self.policy.clone()))
    }
}

/// Cleans text that is kept or logged, and belongs to no scope. The default changes nothing.
#[derive(Clone, Default)]
pub(crate) struct Redactor(Option<Policy>);

impl Redactor {
    /// `text` with the name of its type in place of each value that the detectors find.
    pub(crate) fn redact(&self, text: &str) -> String {
        let found = self.0.as_ref().map(|policy| policy.detect_sync(text)).transpose();
        let Ok(found) = found else { return "[REDACTED]".into() };
        let (mut out, mut copied) = (String::new(), 0);
        for Detection { entity, range, .. } in found.into_iter().flatten() {
            out.extend([
                text.get(copied..range.start).unwrap_or_default(),
                "[REDACTED_",
                entity.as_str(),
                "]",
            ]);
            copied = range.end;
        }
        out + text.get(copied..).unwrap_or_default()
    }
}
