//! A policy's layers, compiled into one.

mod config;
mod exemptions;
mod pattern;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use ig_privacy_traits::{AsyncDetector, Class, Detector, EntityType};

use self::pattern::Pattern;
use crate::field::FieldPath;
use crate::phrases::PhraseSet;
use crate::{Action, BuiltInDetector, ConfigError, FieldRule};

pub use config::PolicyConfig;

/// What to find, and what to do with it. Compile it once; clones share it.
///
/// ```
/// use ig_privacy::{Policy, PolicyConfig};
///
/// let policy = Policy::default().layered(PolicyConfig::new().allow("help@fernmail.net"))?;
/// assert_eq!(policy.detect_sync("help@fernmail.net, ines@fernmail.net")?.len(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub struct Policy(pub(crate) Arc<Rules>);

#[derive(Clone)]
pub(crate) struct Rules {
    pub(crate) min_confidence: f32,
    actions: BTreeMap<EntityType, Action>,
    classes: BTreeMap<EntityType, Class>,
    /// The types that any layer names, beyond the built-in ones.
    own_types: Vec<EntityType>,
    /// Whether there are custom detectors. If so, any type might be detected.
    has_own_detectors: bool,
    pub(crate) paths: Vec<(FieldPath, FieldRule)>,
    pub(crate) deny: PhraseSet<EntityType>,
    pub(crate) allow: PhraseSet<()>,
    pub(crate) built_in: Arc<BuiltInDetector>,
    pub(crate) detectors: Vec<Arc<dyn Detector>>,
    pub(crate) async_detectors: Vec<Arc<dyn AsyncDetector>>,
}

impl Policy {
    /// This policy with `layer` on top.
    ///
    /// # Errors
    ///
    /// If a setting of `layer` is unusable, such as a pattern that does not compile or a type that
    /// nothing finds.
    pub fn layered(&self, layer: PolicyConfig) -> Result<Self, ConfigError> {
        let mut rules = Rules::clone(&self.0);
        rules.min_confidence = layer.min_confidence.unwrap_or(rules.min_confidence);
        if !(0.0..=1.0).contains(&rules.min_confidence) {
            return Err(ConfigError::invalid("min_confidence", "it must be from 0 to 1"));
        }
        rules.add_types(&layer);
        rules.add_fields(&layer)?;
        rules.add_lists(&layer)?;
        for (&entity, patterns) in &layer.patterns {
            for pattern in patterns {
                rules.detectors.push(Arc::new(Pattern::compile(entity, pattern)?));
            }
        }
        let has_detectors = !layer.detectors.is_empty() || !layer.async_detectors.is_empty();
        rules.detectors.extend(layer.detectors);
        rules.async_detectors.extend(layer.async_detectors);
        rules.has_own_detectors |= has_detectors;
        for &entity in layer.types.keys().chain(layer.classes.keys()) {
            if rules.has_own_detectors {
                rules.own_types.push(entity);
            } else if !rules.knows(entity) {
                return Err(ConfigError::invalid(
                    entity,
                    "it is not built in, and no pattern, deny list or field rule defines it",
                ));
            }
        }
        Ok(Self(rules.into()))
    }

    /// Whether the type is built in, or named by this policy.
    pub fn knows(&self, entity: EntityType) -> bool {
        self.0.knows(entity)
    }
}

impl fmt::Debug for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Policy").field("types", &self.0.actions).finish_non_exhaustive()
    }
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            min_confidence: 0.5,
            actions: BTreeMap::new(),
            classes: BTreeMap::new(),
            own_types: Vec::new(),
            has_own_detectors: false,
            paths: Vec::new(),
            deny: PhraseSet::default(),
            allow: PhraseSet::default(),
            built_in: Arc::default(),
            detectors: Vec::new(),
            async_detectors: Vec::new(),
        }
    }
}

impl Rules {
    pub(crate) fn action(&self, entity: EntityType) -> Action {
        let default = if entity.is_credential() { Action::Block } else { Action::Tokenize };
        self.actions.get(&entity).copied().unwrap_or(default)
    }

    /// Whether the type is blocked only because it is a credential, and by no rule of the policy.
    pub(crate) fn is_blocked_by_default(&self, entity: EntityType) -> bool {
        entity.is_credential() && !self.actions.contains_key(&entity)
    }

    pub(crate) fn class(&self, entity: EntityType) -> Class {
        self.classes.get(&entity).copied().unwrap_or(entity.default_class())
    }

    pub(crate) fn knows(&self, entity: EntityType) -> bool {
        EntityType::BUILT_IN.contains(&entity) || self.own_types.contains(&entity)
    }

    fn add_types(&mut self, layer: &PolicyConfig) {
        self.actions.extend(&layer.types);
        self.classes.extend(&layer.classes);

        self.own_types.extend(layer.patterns.keys().chain(layer.deny.keys()));
        let hidden =
            EntityType::BUILT_IN.iter().filter(|entity| self.action(**entity) != Action::Public);
        self.built_in = BuiltInDetector::only(hidden.copied()).into();
    }

    fn add_fields(&mut self, layer: &PolicyConfig) -> Result<(), ConfigError> {
        let mut paths = Vec::new();
        for (path, &rule) in &layer.fields {
            paths.push((FieldPath::parse(path)?, rule));
            if let FieldRule::Type(entity) = rule {
                self.own_types.push(entity);
            }
        }
        paths.sort_by_key(|(path, _)| path.exactness());
        self.paths.extend(paths);
        Ok(())
    }

    fn add_lists(&mut self, layer: &PolicyConfig) -> Result<(), ConfigError> {
        if layer.deny.values().flatten().chain(&layer.allow).any(|entry| entry.trim().is_empty()) {
            return Err(ConfigError::invalid("an allow or deny list", "an entry is blank"));
        }
        for (&entity, phrases) in &layer.deny {
            phrases.iter().for_each(|phrase| self.deny.insert(phrase.trim(), entity));
        }
        layer.allow.iter().for_each(|phrase| self.allow.insert(phrase.trim(), ()));
        Ok(())
    }
}
