use std::{ptr, sync::Arc};

use ig_privacy_traits::EntityType;
use serde_json::Value;

use super::FieldRule;
use crate::{Action, ConfigError};

const KEYWORD: &str = "x-privacy";

/// Keywords whose schemas describe the same place as the schema that has them.
const SAME_PLACE: [&str; 7] = ["allOf", "anyOf", "oneOf", "then", "else", "items", "prefixItems"];

/// A JSON Schema that says what its fields hold.
///
/// A field's `x-privacy` is a [`FieldRule`]. Without one, a `format` of `email`, `idn-email`,
/// `ipv4`, `ipv6` or `password` gives its type. Nothing is validated against the schema.
#[derive(Clone, Debug)]
pub struct Schema(Arc<Value>);

impl Schema {
    /// Fails if an `x-privacy` is not a rule, or a `$ref` points to nothing in this schema.
    pub fn new(schema: Value) -> Result<Self, ConfigError> {
        let schema = Self(schema.into());
        let mut unchecked = vec![&*schema.0];
        while let Some(value) = unchecked.pop() {
            if let Some(rule) = value.get(KEYWORD) {
                rule.as_str().unwrap_or_default().parse::<FieldRule>()?;
            }
            if let Some(Value::String(target)) = value.get("$ref")
                && schema.referenced_by(value).is_none()
            {
                let setting = format_args!("$ref {target:?}");
                return Err(ConfigError::invalid(setting, "it is not in this schema"));
            }
            unchecked.extend(value.as_array().into_iter().flatten());
            unchecked.extend(value.as_object().into_iter().flat_map(|object| object.values()));
        }
        Ok(schema)
    }

    pub(super) fn roots(&self) -> Vec<&Value> {
        self.with_equivalents(vec![&self.0])
    }

    /// The schemas of the member `key`, in an object that `parents` describe.
    pub(super) fn members<'a>(&'a self, parents: &[&'a Value], key: &str) -> Vec<&'a Value> {
        let member = |parent: &&'a Value| {
            let named = parent.get("properties").and_then(|properties| properties.get(key));
            named.or_else(|| parent.get("additionalProperties"))
        };
        self.with_equivalents(parents.iter().filter_map(member).collect())
    }

    fn with_equivalents<'a>(&'a self, mut schemas: Vec<&'a Value>) -> Vec<&'a Value> {
        let mut next = 0;
        while let Some(&schema) = schemas.get(next) {
            let inner = SAME_PLACE.iter().filter_map(|keyword| schema.get(keyword));
            let inner =
                inner.flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), |it| it));
            for equivalent in inner.chain(self.referenced_by(schema)) {
                if !schemas.iter().any(|seen| ptr::eq(*seen, equivalent)) {
                    schemas.push(equivalent);
                }
            }
            next += 1;
        }
        schemas
    }

    fn referenced_by(&self, schema: &Value) -> Option<&Value> {
        self.0.pointer(schema.get("$ref")?.as_str()?.strip_prefix('#')?)
    }
}

/// Where the alternatives of a place disagree, the strictest rule holds.
pub(super) fn rule(schemas: &[&Value]) -> Option<FieldRule> {
    let strictness = |rule: &FieldRule| match rule {
        FieldRule::Action(Action::Public) => 0,
        FieldRule::Action(Action::Block) => 3,
        FieldRule::Type(entity) if entity.is_credential() => 2,
        _ => 1,
    };
    schemas.iter().filter_map(|schema| own_rule(schema)).max_by_key(strictness)
}

fn own_rule(schema: &Value) -> Option<FieldRule> {
    if let Some(rule) = schema.get(KEYWORD) {
        return rule.as_str()?.parse().ok();
    }
    match schema.get("format")?.as_str()? {
        "email" | "idn-email" => Some(EntityType::EMAIL.into()),
        "ipv4" | "ipv6" => Some(EntityType::IP_ADDRESS.into()),
        "password" => Some(EntityType::PASSWORD.into()),
        _ => None,
    }
}
