use std::str::FromStr;

use ig_privacy_traits::EntityType;
use serde::Deserialize;

use super::Field;
use crate::detect::keys::KeyMeaning;
use crate::{Action, ConfigError};

/// What to do with a field, and with all that is inside it.
///
/// In text it is `tokenize`, `block`, `public`, or the name of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
#[non_exhaustive]
pub enum FieldRule {
    /// The whole value has this type, and is treated as that type is.
    Type(EntityType),
    /// This action applies to the whole value. Its type comes from its key, or else is `FIELD`.
    Action(Action),
}

impl FieldRule {
    pub(super) fn field(self, key: KeyMeaning) -> Field {
        match (self, key) {
            (Self::Type(entity), _) => Field::Declared(entity, None),
            (Self::Action(Action::Public), _) => Field::Public,
            (Self::Action(action), KeyMeaning::Holds(entity)) => {
                Field::Declared(entity, Some(action))
            }
            (Self::Action(action), _) => Field::Declared(EntityType::FIELD, Some(action)),
        }
    }
}

impl From<EntityType> for FieldRule {
    fn from(entity: EntityType) -> Self {
        Self::Type(entity)
    }
}

impl From<Action> for FieldRule {
    fn from(action: Action) -> Self {
        Self::Action(action)
    }
}

impl FromStr for FieldRule {
    type Err = ConfigError;

    fn from_str(text: &str) -> Result<Self, ConfigError> {
        let invalid = || {
            let problem = "a field's rule is tokenize, block, public, or a type such as EMAIL";
            ConfigError::invalid(format_args!("{text:?}"), problem)
        };
        Ok(match text {
            "tokenize" => Action::Tokenize.into(),
            "block" => Action::Block.into(),
            "public" => Action::Public.into(),
            // Reject these, because `BLOCK` would otherwise parse as a type name, and the value
            // would be stored instead of blocked.
            "TOKENIZE" | "BLOCK" | "PUBLIC" => return Err(invalid()),
            name => Self::Type(name.parse().map_err(|_| invalid())?),
        })
    }
}

impl TryFrom<String> for FieldRule {
    type Error = ConfigError;

    fn try_from(text: String) -> Result<Self, ConfigError> {
        text.parse()
    }
}

/// Keys joined by dots. It matches the end of a field's path, or all of it if it starts with `$.`.
#[derive(Clone, Debug)]
pub(crate) struct FieldPath {
    /// With dots between, so that a flat key such as a column's header can match several.
    keys: String,
    is_from_root: bool,
}

impl FieldPath {
    pub(crate) fn parse(text: &str) -> Result<Self, ConfigError> {
        let keys = text.strip_prefix("$.").unwrap_or(text);
        let is_from_root = keys.len() < text.len();
        // Arrays are transparent in a path, whether or not it has `[]` or `[*]`.
        let keys = keys.replace("[]", "").replace("[*]", "");
        if keys.split('.').any(str::is_empty) {
            return Err(ConfigError::invalid(format_args!("field {text:?}"), "a key is empty"));
        }
        Ok(Self { keys, is_from_root })
    }

    /// Orders paths from the loosest to the most exact.
    pub(crate) fn exactness(&self) -> impl Ord + use<> {
        (self.keys.split('.').filter(|key| *key != "*").count(), self.is_from_root)
    }

    pub(super) fn matches<'a>(&self, keys_upwards: impl Iterator<Item = &'a str>) -> bool {
        let mut keys = keys_upwards.flat_map(|key| key.rsplit('.'));
        let is_next = |wanted: &str| {
            keys.next().is_some_and(|key| wanted == "*" || wanted.eq_ignore_ascii_case(key.trim()))
        };
        self.keys.rsplit('.').all(is_next) && (!self.is_from_root || keys.next().is_none())
    }
}
