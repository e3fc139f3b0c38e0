//! A text that was restored for a person to read.

use std::collections::BTreeMap;
use std::fmt;

use ig_privacy_traits::EntityType;

use crate::AuditKind;

/// The result of [`Session::reveal`](crate::Session::reveal).
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Revealed {
    /// The text with its values.
    pub text: String,
    /// How many placeholders of each type were replaced.
    pub restored: BTreeMap<EntityType, u64>,
    /// How many placeholders of each type have a value but were not replaced.
    pub withheld: BTreeMap<EntityType, u64>,
}

impl Revealed {
    pub(crate) fn new(text: String, events: &[AuditKind]) -> Self {
        let mut revealed = Self { text, ..Self::default() };
        for event in events {
            let (counts, placeholder) = match event {
                AuditKind::Restored(placeholder) => (&mut revealed.restored, placeholder),
                AuditKind::Denied(placeholder) => (&mut revealed.withheld, placeholder),
                _ => continue,
            };
            *counts.entry(placeholder.entity).or_default() += 1;
        }
        revealed
    }
}

impl fmt::Debug for Revealed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Revealed").field("restored", &self.restored).finish_non_exhaustive()
    }
}
