//! Removes the exemptions that policy layers have added.

use super::{Policy, PolicyConfig, Rules};
use crate::{Action, FieldRule};

impl Policy {
    /// Returns this policy without the exemptions that its layers added on top of `base`.
    ///
    /// An exemption is an allow-list entry, or a type or field made public. Everything that the
    /// layers hide stays hidden. This policy must have been [layered](Self::layered) on `base`.
    #[must_use]
    pub fn without_exemptions_over(&self, base: &Self) -> Self {
        let mut rules = Rules::clone(&self.0);
        rules.allow = base.0.allow.clone();
        for (entity, action) in &mut rules.actions {
            if *action == Action::Public {
                *action = base.0.action(*entity);
            }
        }
        // The built-in detector must look for those types again.
        rules.add_types(&PolicyConfig::new());

        let added = rules.paths.split_off(base.0.paths.len().min(rules.paths.len()));
        let public = FieldRule::Action(Action::Public);
        rules.paths.extend(added.into_iter().filter(|(_, rule)| *rule != public));
        Self(rules.into())
    }
}
