//! A value that has a placeholder, and what is known of it.

use std::sync::Arc;

use ig_core::SecretString;
use ig_privacy_traits::{Class, EntityType};

use crate::Placeholder;
use crate::origin::Origin;
use crate::placeholder::Id;

/// A stored value. A scope may have millions, so this type is kept small.
pub(crate) struct Entry {
    pub(crate) value: SecretString,
    id: Id,
    /// Copy-on-write: the values of one column share their details until one of them changes.
    details: Arc<Details>,
}

#[derive(Clone)]
pub(super) struct Details {
    pub(super) kind: Kind,
    pub(super) origins: Vec<Origin>,
    pub(super) spellings: Vec<Spelling>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Kind {
    /// The type in the placeholder.
    pub(super) entity: EntityType,
    pub(super) guarded_as: Classification,
    pub(super) is_number: bool,
    pub(super) is_secret: bool,
    pub(super) is_guess: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Classification {
    pub(crate) entity: EntityType,
    pub(crate) class: Class,
}

/// How a value was written inside `depth` JSON strings, if it had unnecessary escapes.
#[derive(Clone)]
pub(crate) struct Spelling {
    pub(crate) depth: u8,
    pub(crate) text: SecretString,
}

/// Where a value stands. A JSON number and the string of its digits need two placeholders, since
/// each must come back as it was.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    InText,
    JsonString,
    JsonNumber,
}

impl Form {
    pub(super) fn accepts(self, is_number: bool) -> bool {
        self == Self::InText || is_number == (self == Self::JsonNumber)
    }
}

impl Kind {
    /// The kind of a non-secret text value that was detected with confidence.
    pub(super) fn new(entity: EntityType, class: Class) -> Self {
        let guarded_as = Classification { entity, class };
        Self { entity, guarded_as, is_number: false, is_secret: false, is_guess: false }
    }
}

impl Entry {
    pub(super) fn new(id: Id, value: &str, details: Arc<Details>) -> Self {
        Self { value: value.into(), id, details }
    }

    pub(crate) fn placeholder(&self) -> Placeholder {
        Placeholder { entity: self.details.kind.entity, id: self.id }
    }

    /// Returns the type and class that a grant must cover: the strictest that the value was seen
    /// as.
    pub(crate) fn guarded_as(&self) -> Classification {
        self.details.kind.guarded_as
    }

    pub(crate) fn is_number(&self) -> bool {
        self.details.kind.is_number
    }

    /// A secret is in no store, and no grant restores it.
    pub(crate) fn is_secret(&self) -> bool {
        self.details.kind.is_secret
    }

    pub(super) fn is_guess(&self) -> bool {
        self.details.kind.is_guess
    }

    pub(crate) fn origins(&self) -> &[Origin] {
        &self.details.origins
    }

    /// How the value was written inside `depth` JSON strings, if that was not the plainest way.
    pub(crate) fn spelling(&self, depth: u8) -> Option<&str> {
        let spelling = self.details.spellings.iter().find(|spelling| spelling.depth == depth)?;
        Some(spelling.text.expose())
    }

    /// Returns its details for modification, cloning them first if they are shared.
    pub(super) fn details_mut(&mut self) -> &mut Details {
        Arc::make_mut(&mut self.details)
    }
}
