use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use ig_privacy_traits::{AsyncDetector, Class, Detector, EntityType};
use serde::Deserialize;

use crate::{Action, FieldRule};

/// One layer of a policy: only what differs from the layer below.
///
/// Build it with the methods, or deserialize it. Lists are added to those of lower layers, and all
/// other settings replace theirs.
///
/// ```
/// use ig_privacy::{PolicyConfig, Privacy};
///
/// let policy = PolicyConfig::new().pattern("BADGE".parse()?, r"badge (?<value>\d+)");
/// let session = Privacy::builder().policy(policy).build()?.session("chat");
/// assert_eq!(session.protect_sync("badge 4471")?, "badge [BADGE_1]");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct PolicyConfig {
    pub(super) min_confidence: Option<f32>,
    pub(super) types: BTreeMap<EntityType, Action>,
    pub(super) classes: BTreeMap<EntityType, Class>,
    pub(super) fields: BTreeMap<String, FieldRule>,
    pub(super) patterns: BTreeMap<EntityType, Vec<String>>,
    pub(super) deny: BTreeMap<EntityType, Vec<String>>,
    pub(super) allow: Vec<String>,
    #[serde(skip)]
    pub(super) detectors: Vec<Arc<dyn Detector>>,
    #[serde(skip)]
    pub(super) async_detectors: Vec<Arc<dyn AsyncDetector>>,
}

impl PolicyConfig {
    /// A layer that changes nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Ignores detections with a lower confidence than this. The default is 0.5.
    pub fn min_confidence(mut self, confidence: f32) -> Self {
        self.min_confidence = Some(confidence);
        self
    }

    /// Sets the action for a type. By default, credentials are blocked and other types are
    /// tokenized.
    pub fn action(mut self, entity: EntityType, action: Action) -> Self {
        self.types.insert(entity, action);
        self
    }

    /// Puts a type in a class.
    pub fn class(mut self, entity: EntityType, class: Class) -> Self {
        self.classes.insert(entity, class);
        self
    }

    /// Sets the rule of each field whose path ends in `path`, such as `ticket.ticket_id`.
    ///
    /// `*` is any one key, a leading `$.` is the root, and arrays are passed through.
    pub fn field(mut self, path: impl Into<String>, rule: impl Into<FieldRule>) -> Self {
        self.fields.insert(path.into(), rule.into());
        self
    }

    /// Finds a type by a regular expression. If that has a group named `value`, the rest is context.
    pub fn pattern(mut self, entity: EntityType, regex: impl Into<String>) -> Self {
        self.patterns.entry(entity).or_default().push(regex.into());
        self
    }

    /// Finds these words, in any case, as a type.
    pub fn deny(mut self, entity: EntityType, phrase: impl Into<String>) -> Self {
        self.deny.entry(entity).or_default().push(phrase.into());
        self
    }

    /// Leaves this phrase visible, in any case, unless a field's rule or a deny list hides it.
    pub fn allow(mut self, phrase: impl Into<String>) -> Self {
        self.allow.push(phrase.into());
        self
    }

    /// Also runs `detector`.
    pub fn detector(mut self, detector: impl Detector + 'static) -> Self {
        self.detectors.push(Arc::new(detector));
        self
    }

    /// Also runs `detector`, except in methods that skip asynchronous detectors.
    pub fn async_detector(mut self, detector: impl AsyncDetector + 'static) -> Self {
        self.async_detectors.push(Arc::new(detector));
        self
    }
}

// Leaves out the lists and patterns, which may themselves be personal data.
impl fmt::Debug for PolicyConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PolicyConfig").field("types", &self.types).finish_non_exhaustive()
    }
}

/// Detectors are equal only to their own clones.
impl PartialEq for PolicyConfig {
    fn eq(&self, other: &Self) -> bool {
        fn same<T: ?Sized>(ours: &[Arc<T>], theirs: &[Arc<T>]) -> bool {
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| Arc::ptr_eq(a, b))
        }
        self.min_confidence == other.min_confidence
            && self.types == other.types
            && self.classes == other.classes
            && self.fields == other.fields
            && self.patterns == other.patterns
            && self.deny == other.deny
            && self.allow == other.allow
            && same(&self.detectors, &other.detectors)
            && same(&self.async_detectors, &other.async_detectors)
    }
}
