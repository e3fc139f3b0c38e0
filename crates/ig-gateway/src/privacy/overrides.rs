//! Selects the privacy policy for a server or tool.

use std::collections::BTreeMap;
use std::iter;

use ig_privacy::{EntityType, Policy};
use quick_cache::sync::Cache;

use crate::{Config, ConfigError, PrivacyOverride, ToolRule};

/// How many pairs of a server and a tool keep their compiled policy.
const CACHED: usize = 4096;

/// The privacy settings in effect for one server or tool.
#[derive(Clone)]
pub(crate) struct EffectivePrivacy {
    pub(crate) policy: Policy,
    /// Whether its output is protected. Its arguments are checked either way.
    pub(crate) is_on: bool,
}

pub(crate) struct Overrides {
    base: Policy,
    is_on_by_default: bool,
    /// The server of `[upstream]` has an empty name.
    of_servers: BTreeMap<String, PrivacyOverride>,
    /// Each override, applied by itself on top of the base policy.
    layers: Vec<Policy>,
    is_empty: bool,
    compiled: Cache<(String, Option<String>), EffectivePrivacy>,
}

impl Overrides {
    pub(super) fn new(config: &Config, base: &Policy) -> Result<Self, ConfigError> {
        let unnamed = String::new();
        let servers = iter::once((&unnamed, &config.upstream)).chain(&config.servers);
        let of_servers: BTreeMap<_, _> =
            servers.filter_map(|(name, it)| Some((name.clone(), it.privacy.clone()?))).collect();

        let mut tables = Vec::new();
        for (name, setting) in &of_servers {
            let table = if name.is_empty() { "upstream".into() } else { format!("servers.{name}") };
            tables.push((table, setting));
        }
        for (tools, rule) in &config.tools {
            tables.extend(rule.privacy.iter().map(|setting| (format!("tools.{tools}"), setting)));
        }
        let mut layers = Vec::new();
        for (table, setting) in &tables {
            if let PrivacyOverride::On(layer) = setting {
                let invalid = |error| ConfigError::invalid(&format!("{table}.privacy"), error);
                layers.push(base.layered((**layer).clone()).map_err(invalid)?);
            }
        }
        Ok(Self {
            base: base.clone(),
            is_on_by_default: config.privacy.enabled,
            is_empty: tables.is_empty(),
            of_servers,
            layers,
            compiled: Cache::new(CACHED),
        })
    }

    /// Whether any server or tool has its results protected.
    pub(crate) fn is_ever_on(&self) -> bool {
        self.is_on_by_default || !self.layers.is_empty()
    }

    pub(crate) fn knows(&self, entity: EntityType) -> bool {
        self.base.knows(entity) || self.layers.iter().any(|layer| layer.knows(entity))
    }

    /// The policy for the reply to a call that was given real values. It drops the overrides'
    /// exemptions, or the model could read any placeholder's value by having the tool echo it.
    pub(crate) fn for_echoes(&self, policy: &Policy) -> Policy {
        if self.is_empty { policy.clone() } else { policy.without_exemptions_over(&self.base) }
    }

    /// `rules` are those that match `tool`, each with its name or glob, the most specific first.
    pub(crate) fn of<'a>(
        &'a self,
        server: &str,
        tool: Option<&str>,
        rules: impl Iterator<Item = (&'a str, &'a ToolRule)>,
    ) -> Result<EffectivePrivacy, ig_privacy::ConfigError> {
        if self.is_empty {
            return self.compile(&[]);
        }
        self.compiled.get_or_insert_with(&(server.into(), tool.map(Into::into)), || {
            // A server's setting overrides the rule `*`, and every other rule overrides the
            // server's.
            let (for_all, exact): (Vec<_>, Vec<_>) = rules.partition(|(tools, _)| *tools == "*");
            let setting = |(_, rule): (_, &'a ToolRule)| rule.privacy.as_ref();
            let mut settings: Vec<_> = exact.into_iter().filter_map(setting).collect();
            settings.extend(self.of_servers.get(server));
            settings.extend(for_all.into_iter().filter_map(setting));
            self.compile(&settings)
        })
    }

    /// The most specific setting decides whether privacy is on. The policy tables are layered, so
    /// that a tool's table does not drop what its server's table hides.
    fn compile(
        &self,
        settings: &[&PrivacyOverride],
    ) -> Result<EffectivePrivacy, ig_privacy::ConfigError> {
        let mut policy = self.base.clone();
        for setting in settings.iter().rev() {
            if let PrivacyOverride::On(layer) = setting {
                policy = policy.layered((**layer).clone())?;
            }
        }
        let is_on = match settings.first() {
            Some(setting) => matches!(setting, PrivacyOverride::On(_)),
            None => self.is_on_by_default,
        };
        Ok(EffectivePrivacy { policy, is_on })
    }
}
