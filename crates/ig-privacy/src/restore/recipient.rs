//! Lets a value return, without a grant, to the server that it came from.

use std::ops::Range;

use ig_privacy_traits::EntityType;

use crate::detect::keys::{self, KeyMeaning};
use crate::field::{Field, Schema};
use crate::origin::Origin;
use crate::passage::{Leaf, Role};
use crate::vault::Entry;

/// Keys that hold a part of an address, though alone they do not show that a value is personal.
const ADDRESS_PARTS: &[&str] =
    &["city", "postalcode", "postcode", "province", "region", "state", "town", "zip", "zipcode"];

/// The tool that a restored text is for. Give it to
/// [`RestoreOptions::recipient`](crate::RestoreOptions::recipient). [`Source`](crate::Source) has
/// an example.
///
/// It also makes the restore fail with [`Error::ChangesMeaning`](crate::Error::ChangesMeaning)
/// where a quote in a value could change what the text around it means.
#[derive(Clone, Debug)]
#[must_use]
pub struct Recipient {
    pub(super) server: String,
    pub(super) world: World,
    pub(super) schema: Option<Schema>,
}

/// Whether a tool can send its arguments beyond its own server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum World {
    /// It keeps all data within its server. Any value from that server may return, even a secret.
    Closed,
    /// Not declared. A value from this server may return as a whole argument, if the argument's key
    /// or schema names the value's type, or its key matches the field that the value came from.
    Unknown,
    /// It can send data elsewhere, so nothing is restored without a grant.
    Open,
}

/// An argument that is one placeholder and nothing else.
#[derive(Clone, Copy)]
pub(super) struct Argument<'a> {
    key: &'a str,
    field: Field,
}

impl Recipient {
    /// A tool of `server`, which is the name that its [`Source`](crate::Source) has.
    pub fn new(server: &str, world: World) -> Self {
        Self { server: server.into(), world, schema: None }
    }

    /// Gives the schema of the tool's arguments, whose formats may say their types.
    pub fn schema(mut self, schema: &Schema) -> Self {
        self.schema = Some(schema.clone());
        self
    }

    /// Whether `entry` may return. `argument` is the one that it fills, if it fills one.
    pub(super) fn takes_back(&self, entry: &Entry, argument: Option<Argument<'_>>) -> bool {
        let is_from_here = entry.origins().iter().any(|origin| origin.server() == self.server);
        match self.world {
            World::Closed => is_from_here,
            World::Unknown => {
                is_from_here
                    && !entry.is_secret()
                    && argument.is_some_and(|argument| self.is_meant_for(argument, entry))
            }
            World::Open => false,
        }
    }

    /// Whether the argument is for values of this kind.
    pub(super) fn is_meant_for(
        &self,
        Argument { key, field }: Argument<'_>,
        entry: &Entry,
    ) -> bool {
        let says_type = |entity| is_declared_as(field, entity) || key_says(key, entity);
        let came_from_same_key =
            |origin: &Origin| origin.server() == self.server && origin.key() == Some(key);
        says_type(entry.placeholder().entity)
            || says_type(entry.guarded_as().entity)
            || entry.origins().iter().any(came_from_same_key)
    }
}

impl<'a> Argument<'a> {
    /// The argument that `range` fills. A member of JSON inside a text is a part of that text.
    pub(super) fn filled_by(range: &Range<usize>, leaf: &'a Leaf<'_>) -> Option<Self> {
        let is_whole = leaf.role == Role::String && range.len() == leaf.text.len();
        (is_whole && !leaf.is_embedded).then(|| Self { key: leaf.place.key(), field: leaf.field })
    }
}

fn is_declared_as(field: Field, entity: EntityType) -> bool {
    matches!(field, Field::Declared(declared, _) if declared == entity)
}

/// Whether the argument's own key names this type. The `body` inside an `email` is not an address.
fn key_says(key: &str, entity: EntityType) -> bool {
    if entity == EntityType::USERNAME {
        return keys::takes_user_name(key);
    }
    match keys::meaning(key) {
        KeyMeaning::Holds(held) => held == entity,
        KeyMeaning::Name | KeyMeaning::Person => entity == EntityType::PERSON,
        KeyMeaning::Other => {
            let letters = key.replace(['_', '-', ' '], "").to_ascii_lowercase();
            entity == EntityType::ADDRESS && ADDRESS_PARTS.iter().any(|it| letters.ends_with(it))
        }
    }
}
