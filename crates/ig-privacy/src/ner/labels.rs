//! Maps a model's labels to entity types.

use std::collections::{BTreeMap, BTreeSet};

use ig_privacy_traits::EntityType;

use super::NerError;

/// The model's label for one word.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tag {
    pub(super) entity: EntityType,
    /// Whether it starts a value, rather than continues one.
    pub(super) begins: bool,
    pub(super) confidence: f32,
}

/// The model's labels, in the order of its outputs.
pub(super) struct Labels(Vec<Label>);

struct Label {
    entity: Option<EntityType>,
    begins: bool,
}

impl Labels {
    pub(super) fn new(
        names: &[String],
        types: &BTreeMap<String, EntityType>,
    ) -> Result<Self, NerError> {
        let known: BTreeSet<_> = names.iter().map(|name| bare_name(name)).collect();
        let listed = || known.iter().map(|name| name.to_string()).collect();
        if let Some(label) = types.keys().find(|label| !known.contains(label.as_str())) {
            return Err(NerError::UnknownLabel { label: label.clone(), known: listed() });
        }

        let labels = names.iter().map(|name| {
            let begins = begins_value(name);
            let name = bare_name(name);
            let default = matches!(name, "PER" | "PERSON").then_some(EntityType::PERSON);
            Label { entity: types.get(name).copied().or(default), begins }
        });
        let labels: Vec<_> = labels.collect();
        if labels.iter().all(|label| label.entity.is_none()) {
            return Err(NerError::NoMappedLabel(listed()));
        }
        Ok(Self(labels))
    }

    /// The likeliest label, if it is mapped.
    pub(super) fn tag(&self, probabilities: &[f32]) -> Option<Tag> {
        let scored = || self.0.iter().zip(probabilities);
        let (best, _) = scored().max_by(|(_, left), (_, right)| left.total_cmp(right))?;
        // Sum the probabilities of `B-PER` and `I-PER`, since both say that the word is a name.
        let same_type = scored().filter(|(label, _)| label.entity == best.entity);
        let confidence = same_type.map(|(_, probability)| probability).sum::<f32>().min(1.0);
        Some(Tag { entity: best.entity?, begins: best.begins, confidence })
    }
}

/// A label without the prefix of the BIO, BIOES or BILOU scheme.
fn bare_name(label: &str) -> &str {
    match label.split_once('-') {
        Some(("B" | "S" | "U" | "I" | "E" | "L", name)) => name,
        _ => label,
    }
}

fn begins_value(label: &str) -> bool {
    matches!(label.split_once('-'), Some(("B" | "S" | "U", _)))
}
