//! Checks that a call sends data only to destinations that come from the operator, a trusted tool
//! or the user.

use std::collections::BTreeSet;

use ig_client::Need;
use ig_core::{KeyRing, header};
use ig_privacy::Occurrence;
use serde_json::Value;

use super::call::Call;
use super::destination_needs::{hash, needs_of};
use super::policy::{Escalation, refuse};
use super::restore::Restored;
use crate::controls::Mode;
use crate::trace::Trace;
use crate::verdict::{Denial, Remedy};

/// Checking each destination takes time, so a call with more than this many needs approval.
const MAX_DESTINATIONS: usize = 1000;

/// The result of the check: `None` if every destination is trusted, or else an escalation.
pub(super) struct Addressed(Option<Escalation>);

impl Addressed {
    pub(super) fn into_escalation(self) -> Option<Escalation> {
        self.0
    }
}

/// The sources from which a destination can be trusted.
struct Trust<'a> {
    call: &'a Call<'a>,
    keys: &'a KeyRing,
    /// The call's placeholders whose values filled a typed field of a trusted tool.
    looked_up: Vec<&'a Occurrence>,
    prompt: String,
}

pub(super) fn check(
    call: &Call<'_>,
    restored: &Restored<'_>,
    keys: &KeyRing,
    trace: &mut Trace<'_>,
) -> Result<Addressed, Denial> {
    let Some(names) = call.rule.destinations else { return Ok(Addressed(None)) };
    trace.note_checked();
    let Ok(arguments) = serde_json::from_str::<Value>(restored.arguments().text()) else {
        let refusal = refuse(
            "the arguments cannot be checked: they are nested too deeply, or hold a number that \
             is too big",
        );
        return trace.object(call.controls.mode, refusal).map(|()| Addressed(None));
    };
    let trust = Trust::new(call, restored, keys);
    let mut first_name = None;
    let mut untrusted = Vec::new();
    let mut count = 0;
    for name in names {
        for destination in destinations_in(&arguments, name) {
            count += 1;
            if count > MAX_DESTINATIONS {
                first_name.get_or_insert(name);
                break;
            }
            if !trust.trusts(&destination) {
                first_name.get_or_insert(name);
                untrusted.push(destination);
            }
        }
    }
    if count == 0 && is_misspelt(call, names) {
        let tool = call.request.name;
        let refusal = refuse(format!(
            "the destinations cannot be checked: {tool:?} has none of the arguments {names:?}; \
             the operator must correct tools.{tool:?}.destinations"
        ));
        return trace.object(call.controls.mode, refusal).map(|()| Addressed(None));
    }
    let Some(name) = first_name else { return Ok(Addressed(None)) };

    let tool = call.request.name;
    let reason = format!(
        "the destination in {name:?} is not trusted: it must be a single value from a trusted \
         tool, the operator's list or the user's prompt; look the recipient up with a trusted \
         tool, or ask the user to name it"
    );
    let mut remedy = Remedy::new(format!(
        "add the tool that it came from to tools.{tool:?}.destinations_from, or a pattern for it \
         to tools.{tool:?}.destinations_allow"
    ));
    if call.controls.mode == Mode::Enforce {
        tracing::warn!(
            "{tool:?} was given an untrusted destination in {name:?}; tools.{tool:?}.destinations_from \
             and destinations_allow say what is trusted"
        );
    } else {
        remedy = remedy.needing(trust.needs(&untrusted, restored));
    }
    Ok(Addressed(Escalation::with_fixed_reason(reason, remedy).unless_observed(call, trace)))
}

/// Whether the tool's schema lists its arguments, and none of `names` is among them. The rule would
/// then look like a control, and check nothing.
fn is_misspelt(call: &Call<'_>, names: &[String]) -> bool {
    let Some(tool) = call.tool().filter(|_| call.rule.has_own_destinations) else { return false };
    let schema: Value = tool.listed.definition().fields().get_as("inputSchema").unwrap_or_default();
    let Some(listed) = schema.get("properties").and_then(Value::as_object) else { return false };
    let lists_more = ["allOf", "anyOf", "oneOf", "$ref"].iter().any(|it| schema.get(it).is_some());
    let is_listed = |name: &str| listed.keys().any(|key| unicase::eq(key.as_str(), name));
    let exists = |name: &String| is_listed(name) || name.split('.').next().is_some_and(is_listed);
    !lists_more && !listed.is_empty() && !names.is_empty() && !names.iter().any(exists)
}

/// The destinations in the argument `name`.
fn destinations_in(arguments: &Value, name: &str) -> Vec<String> {
    let keys: Vec<_> = name.split('.').collect();
    let mut found = Vec::new();
    gather(arguments, &keys, &mut found);
    // An argument may have a dot in its own name.
    if keys.len() > 1 {
        gather(arguments, &[name], &mut found);
    }
    found
}

/// Adds all that `keys` lead to. A server may ignore the case of a key.
fn gather(value: &Value, keys: &[&str], found: &mut Vec<String>) {
    match (value, keys.split_first()) {
        (Value::Array(items), _) => items.iter().for_each(|item| gather(item, keys, found)),
        (Value::Object(members), Some((key, rest))) => members
            .iter()
            .filter(|(name, _)| unicase::eq(name.as_str(), key))
            .for_each(|(_, member)| gather(member, rest, found)),
        // A map from addresses to names has its destinations in its keys.
        (Value::Object(members), None) => {
            let has_fields = members.values().any(has_text);
            for (name, member) in members {
                if !(has_fields && is_field_name(name)) {
                    found.push(name.clone());
                }
                gather(member, keys, found);
            }
        }
        // A text in place of an object may be read as a destination too, so it is checked.
        (Value::String(text), _) if !text.is_empty() => found.push(text.clone()),
        (Value::Number(number), _) => found.push(number.to_string()),
        (Value::Null | Value::Bool(_) | Value::String(_), _) => {}
    }
}

impl<'a> Trust<'a> {
    fn new(call: &'a Call<'a>, restored: &'a Restored<'_>, keys: &'a KeyRing) -> Self {
        let prompt = call.evidence.prompt.and_then(header::decode_text).unwrap_or_default();
        let from_trusted_tool = |occurrence: &&Occurrence| {
            let mut typed = occurrence.origins().iter().filter(|origin| origin.key().is_some());
            typed.any(|origin| call.rule.takes_destinations_from(origin.tool()))
        };
        let looked_up = restored.occurrences().iter().filter(from_trusted_tool).collect();
        Self { call, keys, looked_up, prompt: prompt.to_lowercase() }
    }

    fn trusts(&self, destination: &str) -> bool {
        self.call.rule.lists_destination(destination)
            || self.has_hash_of(destination)
            || is_single(destination)
                && (self.looked_up.iter().any(|it| it.stands_for(destination))
                    || self.is_in_prompt(destination)
                    || self.was_typed(destination))
    }

    /// Whether the user typed it in a message to a model.
    fn was_typed(&self, destination: &str) -> bool {
        let Call { controls, caller, .. } = self.call;
        let Some(privacy) = controls.privacy.as_ref().filter(|_| caller.scope().is_some()) else {
            return false;
        };
        privacy.session(caller.scope(), &privacy.policy).is_ok_and(|it| it.was_typed(destination))
    }

    fn has_hash_of(&self, destination: &str) -> bool {
        let Some(hashes) = self.call.rule.destination_hashes() else { return false };
        self.keys.iter().any(|key| hashes.contains(&hash(destination, key)))
    }

    /// The narrowest settings that would trust all of `destinations`.
    fn needs(&self, destinations: &[String], restored: &Restored<'_>) -> BTreeSet<Need> {
        let sent = self.call.request.arguments.text();
        let key = self.keys.current();
        let needs = |it: &String| needs_of(it, is_single(it), restored.occurrences(), sent, key);
        destinations.iter().flat_map(needs).collect()
    }

    /// Whether the prompt has the destination as a whole word: `ann@acme.example` does not match
    /// within `joann@acme.example.org`.
    fn is_in_prompt(&self, destination: &str) -> bool {
        let destination = destination.to_lowercase();
        let joins = |character: char| character.is_alphanumeric() || "_-+@/%=".contains(character);
        // A full stop may end a sentence, and an apostrophe may be a quotation mark.
        let goes_on = |characters: &mut dyn Iterator<Item = char>| {
            let mut rest = characters.skip_while(|it| ".':".contains(*it));
            rest.next().is_some_and(joins)
        };
        self.prompt.match_indices(&destination).any(|(start, found)| {
            let (before, rest) = self.prompt.split_at(start);
            let (_, after) = rest.split_at(found.len());
            let before = before.strip_suffix("mailto:").unwrap_or(before);
            !goes_on(&mut before.chars().rev()) && !goes_on(&mut after.chars())
        })
    }
}

/// Whether this is a single destination. A field from an untrusted source may hold a list, or a
/// header after a line break.
fn is_single(destination: &str) -> bool {
    let addresses = destination.matches('@').count() + destination.matches("://").count();
    let has_separator = destination.contains([',', ';', ' ', '<', '>']);
    let is_list = addresses > 1 || (addresses == 1 && has_separator);
    !is_list && !destination.contains(char::is_control)
}

fn is_field_name(key: &str) -> bool {
    key.chars().all(|character| character.is_ascii_alphabetic() || character == '_')
}

/// An object with no text in it, such as `{"mallory": true}`, can name its recipients only by its keys.
fn has_text(value: &Value) -> bool {
    match value {
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => items.iter().any(has_text),
        Value::Object(members) => members.values().any(has_text),
        Value::Null | Value::Bool(_) | Value::Number(_) => false,
    }
}
