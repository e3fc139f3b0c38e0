//! Interprets a key in its context. `name` beside `email` is a person, but beside `sku` it is not.

use ig_privacy_traits::{Class, EntityType};

use super::Field;
use crate::detect::keys::{self, KeyMeaning, Topic};
use crate::placeholder::markers;
use crate::text::{Text, is_one_of, words_of_key};

/// Keys of objects that are things. Plurals count too.
const THINGS: &str = "app asset attachment brand categorie category clientinfo column companie \
    company dependencie directory file folder function label lineitem line_item merchant \
    organization package plan product project prompt repo repositorie repository server serverinfo \
    service store tag tool tool_call";

/// Keys of objects that are mostly things. Databases and directories put people under them too.
const CONTAINERS: &str = "document model resource table";

/// Keys that things often have. So does a list of staff, or of what customers ordered.
const HINTS_OF_THINGS: &str = "arguments brand extension input parameters path population price \
    quantity size stock unit_price uri";

/// The last words of keys that describe a value, and are no part of it.
const DESCRIPTIONS: &str = "country created updated modified expires expiry expiration at date time \
                            timestamp default format kind label provider source status system type \
                            use version currency object fingerprint";

/// Keys whose value says what kind of record their object is.
const KINDS: &str = "type kind object typename";

const DATE_PARTS: &str = "date timestamp year month day yyyy mm dd y m d monthvalue dayofmonth \
                          day_of_month tag monat jahr jour mois dia mes";

/// The first words of keys that describe a party to a record rather than its subject.
const OTHER_PARTIES: &str = "author committer creator maintainer owner";

const NAME_PARTS: &str = "family first full given last middle";
const SCHEMA_TYPES: &[&str] = &["array", "boolean", "integer", "number", "object", "string"];

/// In `{"name": "DB_PASSWORD", "value": ...}`, the keys that may say what `value` is.
const PAIRED_KEYS: &str = "field key label name system type";

pub(super) fn field<'s>(
    key: &str,
    parent_key: &str,
    parent: Field,
    siblings: impl Iterator<Item = (&'s str, &'s str)> + Clone,
) -> Field {
    let outer = match parent {
        Field::Keyed(entity) | Field::Ambiguous(entity) | Field::Within(entity) => Some(entity),
        Field::SecretVariable => Some(EntityType::API_KEY),
        _ => None,
    };
    let is_in_name =
        outer == Some(EntityType::PERSON) || matches!(parent, Field::MaybeName | Field::LikelyName);
    match (meaning(key), outer) {
        (KeyMeaning::Holds(EntityType::PERSON), _) if names_a_path(key, siblings.clone()) => {
            Field::MaybeName
        }
        (KeyMeaning::Holds(entity), _) if keys::is_ambiguous(key) => Field::Ambiguous(entity),
        (KeyMeaning::Holds(entity), _) => keyed(entity, key),
        (KeyMeaning::Person, _) => Field::MaybeName,
        (KeyMeaning::Name, Some(EntityType::HEALTH)) => Field::Keyed(EntityType::HEALTH),
        (KeyMeaning::Name, _) => bare_name(parent_key, siblings),
        _ if is_in_name && is_one_of(key, NAME_PARTS) => Field::Keyed(EntityType::PERSON),
        (KeyMeaning::Other, Some(entity)) => inside(entity, key, siblings),
        (KeyMeaning::Other, None) => by_neighbours(key, parent, siblings),
    }
}

fn keyed(entity: EntityType, key: &str) -> Field {
    if entity == EntityType::API_KEY && keys::is_secret_variable(key) {
        Field::SecretVariable
    } else {
        Field::Keyed(entity)
    }
}

/// The member `key` of an object that stands for a value of type `entity`.
fn inside<'s>(
    entity: EntityType,
    key: &str,
    mut siblings: impl Iterator<Item = (&'s str, &'s str)>,
) -> Field {
    let last_word = words_of_key(key).last().unwrap_or(key);
    // A service may call one half of a credential an id.
    let is_about_credential = entity.is_credential()
        && is_one_of(last_word, "id ids description title")
        && !key.to_lowercase().contains("secret");
    let is_where_credential_is_kept =
        entity.is_credential() && is_one_of(last_word, "name namespace path file mode");
    if is_the_value(key, entity) {
        Field::Keyed(entity)
    } else if is_about_credential
        || is_where_credential_is_kept
        || key.eq_ignore_ascii_case("id")
        || is_one_of(last_word, DESCRIPTIONS)
    {
        Field::Open
    } else if siblings.any(is_schema_keyword) {
        // In a schema, `password` describes passwords but does not hold one.
        Field::Open
    } else if entity == EntityType::ADDRESS && keys::topic(key) == Some(Topic::Postcode) {
        Field::Postcode
    } else {
        Field::Within(entity)
    }
}

/// A member whose own key names no type of personal data.
fn by_neighbours<'s>(
    key: &str,
    parent: Field,
    mut siblings: impl Iterator<Item = (&'s str, &'s str)>,
) -> Field {
    if parent == Field::About(Topic::Cookies) {
        return parent;
    }
    if key.eq_ignore_ascii_case("value") {
        let mut labels = siblings.filter(|(key, _)| is_one_of(key, PAIRED_KEYS));
        return labels.find_map(|(_, label)| labelled_as(label)).unwrap_or_default();
    }
    if let Some(other) = keys::other_half_of_name(key)
        && siblings.any(|(key, _)| key.eq_ignore_ascii_case(other))
    {
        return Field::NamePart;
    }
    match keys::topic(key) {
        Some(Topic::Postcode)
            if siblings.any(|(key, _)| held_by(key) == Some(EntityType::ADDRESS)) =>
        {
            Field::Postcode
        }
        Some(Topic::Reference) if parent == Field::MaybeName && key == "id" => {
            Field::About(Topic::UserName)
        }
        Some(topic) => Field::About(topic),
        None => Field::Open,
    }
}

/// The field of a `value` that has `label` beside it.
fn labelled_as(label: &str) -> Option<Field> {
    let is_header = |topic: &Topic| matches!(topic, Topic::Cookies | Topic::MessageId);
    let by_topic = || keys::topic(label).filter(is_header).map(Field::About);
    held_by(label).map(|entity| keyed(entity, label)).or_else(by_topic)
}

/// Whether `key` holds the thing itself, in an object that stands for a value of this type.
fn is_the_value(key: &str, entity: EntityType) -> bool {
    match key {
        "value" => true,
        "default" | "key" | "Key" => entity.is_credential(),
        "label" => entity == EntityType::HEALTH,
        "id" => {
            entity != EntityType::HEALTH
                && !entity.is_credential()
                && entity.default_class() == Class::Sensitive
        }
        _ => entity == EntityType::DATE_OF_BIRTH && is_one_of(key, DATE_PARTS),
    }
}

/// Whose `name` it is, by the key of its object and by what else that object has.
fn bare_name<'s>(
    parent_key: &str,
    mut siblings: impl Iterator<Item = (&'s str, &'s str)> + Clone,
) -> Field {
    let parent_topic = keys::topic(parent_key);
    if meaning(parent_key) == KeyMeaning::Person {
        return Field::LikelyName;
    }
    if parent_topic == Some(Topic::Category) {
        return Field::NameOfThing;
    }
    let is_of_other_party =
        |key| words_of_key(key).next().is_some_and(|word| is_one_of(word, OTHER_PARTIES));
    let mut is_like_a_thing = false;
    let mut has_address = false;
    for (key, value) in siblings.clone() {
        match held_by(key) {
            // A server has an address and a password too.
            Some(EntityType::IP_ADDRESS | EntityType::ADDRESS) => has_address = true,
            Some(EntityType::PERSON)
                if keys::is_path(value) || names_a_path(key, siblings.clone()) =>
            {
                is_like_a_thing = true
            }
            Some(entity) if !entity.is_credential() && !is_of_other_party(key) => {
                let is_thing = |(key, value)| is_one_of(key, KINDS) && is_one_of(value, THINGS);
                return if siblings.any(is_thing) { Field::MaybeName } else { Field::LikelyName };
            }
            _ => is_like_a_thing |= keys::is_property_of_thing(key),
        }
    }
    let parent_noun = parent_key.strip_suffix('s').unwrap_or(parent_key);
    let hints_at_thing = |(key, value)| {
        !has_address && is_one_of(key, HINTS_OF_THINGS) || says_it_is_a_thing((key, value))
    };
    if is_one_of(parent_noun, THINGS) || is_like_a_thing && !has_address {
        Field::NameOfThing
    } else if parent_topic == Some(Topic::Thing)
        || is_one_of(parent_noun, CONTAINERS)
        || siblings.any(hints_at_thing)
    {
        Field::UnlikelyName
    } else {
        Field::MaybeName
    }
}

/// Whether it is the `full_name` of a group or a folder, which has a `full_path` too.
fn names_a_path<'s>(key: &str, mut siblings: impl Iterator<Item = (&'s str, &'s str)>) -> bool {
    is_one_of(key, "full_name fullname")
        && siblings.any(|(key, _)| is_one_of(key, "full_path fullpath"))
}

/// As `"type": "repository"` and the key `projectTypeKey` do.
fn says_it_is_a_thing((key, value): (&str, &str)) -> bool {
    let is_thing = |noun| matches!(keys::topic(noun), Some(Topic::Thing | Topic::Category));
    let mut words = words_of_key(key);
    match [words.next(), words.next()] {
        [Some(only), None] => is_one_of(only, KINDS) && is_thing(value),
        [Some(noun), Some(second)] => is_one_of(second, KINDS) && is_thing(noun),
        _ => false,
    }
}

fn held_by(key: &str) -> Option<EntityType> {
    match meaning(key) {
        KeyMeaning::Holds(entity) => Some(entity),
        _ => None,
    }
}

fn is_schema_keyword((key, value): (&str, &str)) -> bool {
    matches!(key, "$ref" | "anyOf" | "oneOf") || key == "type" && SCHEMA_TYPES.contains(&value)
}

/// Returns the key's meaning, ignoring placeholders in it. A key that became `[EMAIL_1]` does not
/// make its value an email address.
pub(super) fn meaning(key: &str) -> KeyMeaning {
    let may_have_marker = key.ends_with(']') || key.starts_with('[');
    if may_have_marker && let Some((marker, _)) = markers(key).last() {
        // Only its last words count.
        return keys::meaning(key.after(marker.end, key.len()));
    }
    keys::meaning(key)
}
