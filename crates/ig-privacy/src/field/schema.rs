use std::ptr;
use std::sync::Arc;

use ig_privacy_traits::EntityType;
use serde_json::Value;

use super::FieldRule;
use crate::{Action, ConfigError};

const KEYWORD: &str = "x-privacy";

/// Keywords whose subschemas apply to the same value as their parent: always (`CERTAIN`), or
/// possibly (`POSSIBLE`).
const CERTAIN: &[&str] = &["allOf", "items"];
const POSSIBLE: &[&str] = &["allOf", "items", "anyOf", "oneOf", "then", "else", "prefixItems"];

/// The schemas of one place.
#[derive(Default)]
pub(super) struct Schemas<'a> {
    all: Vec<&'a Value>,
    /// How many schemas at the start of `all` apply whatever the value is.
    certain: usize,
}

/// A JSON Schema that says what its fields hold.
///
/// A field's `x-privacy` is a [`FieldRule`]. Without one, a `format` of `email`, `idn-email`,
/// `ipv4`, `ipv6` or `password` gives its type. Nothing is validated against the schema.
///
/// ```
/// # use ig_privacy::*;
/// # let session = Privacy::new()?.session("chat");
/// use serde_json::json;
///
/// let schema = Schema::new(json!({"properties": {"memo": {"x-privacy": "HEALTH"}}}))?;
/// let safe = session.with_schema(&schema).protect_sync(&json!({"memo": "asthma"}))?;
/// assert_eq!(safe, json!({"memo": "[HEALTH_1]"}));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Schema(Arc<Value>);

impl Schema {
    /// Reads `schema`.
    ///
    /// # Errors
    ///
    /// If an `x-privacy` is not a rule, or a `$ref` points to nothing in this schema.
    pub fn new(schema: Value) -> Result<Self, ConfigError> {
        let schema = Self(schema.into());
        let mut unchecked = vec![(&*schema.0, false)];
        while let Some((value, is_by_pattern)) = unchecked.pop() {
            if let Some(rule) = value.get(KEYWORD) {
                rule.as_str().unwrap_or_default().parse::<FieldRule>()?;
                if is_by_pattern {
                    return Err(ConfigError::invalid(
                        KEYWORD,
                        "it is not read under patternProperties",
                    ));
                }
            }
            if let Some(Value::String(target)) = value.get("$ref")
                && schema.referenced_by(value).is_none()
            {
                let setting = format_args!("$ref {target:?}");
                return Err(ConfigError::invalid(setting, "it is not in this schema"));
            }
            unchecked
                .extend(value.as_array().into_iter().flatten().map(|item| (item, is_by_pattern)));
            let members = value.as_object().into_iter().flatten();
            unchecked.extend(
                members.map(|(key, member)| (member, is_by_pattern || key == "patternProperties")),
            );
        }
        Ok(schema)
    }

    pub(super) fn roots(&self) -> Schemas<'_> {
        self.with_equivalents(vec![&self.0])
    }

    /// The schemas of the member `key`, in an object that `parents` describe.
    pub(super) fn members<'a>(&'a self, parents: &Schemas<'a>, key: &str) -> Schemas<'a> {
        let member = |parent: &&'a Value| {
            let named = parent.get("properties").and_then(|properties| properties.get(key));
            named.or_else(|| parent.get("additionalProperties"))
        };
        self.with_equivalents(parents.all.iter().filter_map(member).collect())
    }

    fn with_equivalents<'a>(&'a self, mut all: Vec<&'a Value>) -> Schemas<'a> {
        self.follow(CERTAIN, &mut all);
        let certain = all.len();
        self.follow(POSSIBLE, &mut all);
        Schemas { all, certain }
    }

    fn follow<'a>(&'a self, keywords: &[&str], schemas: &mut Vec<&'a Value>) {
        let mut next = 0;
        while let Some(&schema) = schemas.get(next) {
            let inner = keywords.iter().filter_map(|keyword| schema.get(keyword));
            let inner = inner.flat_map(|value| {
                value.as_array().map_or(std::slice::from_ref(value), |value| value)
            });
            for equivalent in inner.chain(self.referenced_by(schema)) {
                if !schemas.iter().any(|seen| ptr::eq(*seen, equivalent)) {
                    schemas.push(equivalent);
                }
            }
            next += 1;
        }
    }

    fn referenced_by(&self, schema: &Value) -> Option<&Value> {
        self.0.pointer(schema.get("$ref")?.as_str()?.strip_prefix('#')?)
    }
}

/// Where the alternatives of a place disagree, the strictest rule holds, and one alternative
/// cannot make the others public.
#[inline]
pub(super) fn rule(schemas: &Schemas<'_>) -> Option<FieldRule> {
    let strictness = |rule: &FieldRule| match rule {
        FieldRule::Action(Action::Public) => 0,
        FieldRule::Action(Action::Block) => 3,
        FieldRule::Type(entity) if entity.is_credential() => 2,
        _ => 1,
    };
    let rule = |(index, schema): (usize, &&Value)| {
        own_rule(schema).filter(|rule| index < schemas.certain || strictness(rule) > 0)
    };
    schemas.all.iter().enumerate().filter_map(rule).max_by_key(strictness)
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
