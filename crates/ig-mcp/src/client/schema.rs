//! The faults in a tool's schemas that make a client drop the tool, or its whole list.

use std::collections::HashSet;

use http::HeaderName;
use serde_json::{Map, Value};

pub(super) const HEADER_KEY: &str = "x-mcp-header";

const TYPES: [&str; 7] = ["array", "boolean", "integer", "null", "number", "object", "string"];

/// The keywords that hold a schema, or a list of them.
const HOLD_SCHEMAS: [&str; 15] = [
    "additionalItems",
    "additionalProperties",
    "allOf",
    "anyOf",
    "contains",
    "else",
    "if",
    "items",
    "not",
    "oneOf",
    "prefixItems",
    "propertyNames",
    "then",
    "unevaluatedItems",
    "unevaluatedProperties",
];

/// The keywords that hold schemas by name.
const NAME_SCHEMAS: [&str; 5] =
    ["$defs", "definitions", "dependentSchemas", "patternProperties", "properties"];

/// How a schema is reached from the top.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Top,
    /// Through `properties` alone.
    Property,
    Elsewhere,
}

/// Removes each `x-mcp-header` that breaks a rule of MCP, and returns a rule that was broken.
pub(super) fn remove_invalid_headers(input_schema: &mut Value) -> Option<&'static str> {
    let mut names = HashSet::new();
    let mut fault = None;
    for_each_schema(input_schema, &mut |schema, place| {
        let Some(name) = schema.get(HEADER_KEY) else { return };
        let name = name.as_str().and_then(|name| HeaderName::try_from(name).ok());
        let kind = schema.get("type").and_then(Value::as_str);
        let broken = match name {
            None => "is not a valid header name",
            Some(_) if place != Place::Property => "is not on a plain property",
            Some(_) if !matches!(kind, Some("string" | "integer" | "boolean")) => {
                "is on a property that is not a string, an integer or a boolean"
            }
            Some(name) if names.contains(&name) => "is there twice",
            Some(name) => {
                names.insert(name);
                return;
            }
        };
        fault = Some(broken);
        schema.remove(HEADER_KEY);
    });
    fault
}

/// Whether a client can compile the schema into a validator. The TypeScript client does that when
/// it lists tools.
pub(super) fn is_usable(output_schema: &Value) -> bool {
    let mut copy = output_schema.clone();
    let mut has_ids = false;
    let mut has_dangling_reference = false;
    let mut is_well_formed = true;
    for_each_schema(&mut copy, &mut |schema, place| {
        let is_type = |name: &Value| name.as_str().is_some_and(|name| TYPES.contains(&name));
        is_well_formed &= match schema.get("type") {
            Some(Value::Array(names)) => names.iter().all(is_type),
            Some(name) => is_type(name),
            None => !schema.contains_key("nullable"),
        };
        is_well_formed &= schema.get("required").is_none_or(Value::is_array);
        has_ids |= place != Place::Top && schema.contains_key("$id");
        let reference = schema.get("$ref").and_then(Value::as_str);
        has_dangling_reference |= reference.is_some_and(|it| is_dangling(it, output_schema));
    });
    // An inner `$id` gives references other meanings, which are not worked out here.
    is_well_formed && (has_ids || !has_dangling_reference)
}

fn is_dangling(reference: &str, top: &Value) -> bool {
    match reference.strip_prefix('#') {
        Some(path) => path.starts_with('/') && !path.contains('%') && top.pointer(path).is_none(),
        None => top.get("$id").is_none() && !reference.contains("://json-schema.org/"),
    }
}

fn for_each_schema(top: &mut Value, visit: &mut impl FnMut(&mut Map<String, Value>, Place)) {
    let mut unread = vec![(top, Place::Top)];
    while let Some((schema, place)) = unread.pop() {
        let schema = match schema {
            Value::Object(schema) => schema,
            Value::Array(schemas) => {
                unread.extend(schemas.iter_mut().map(|schema| (schema, Place::Elsewhere)));
                continue;
            }
            _ => continue,
        };
        visit(schema, place);
        for (keyword, value) in schema {
            if HOLD_SCHEMAS.contains(&keyword.as_str()) {
                unread.push((value, Place::Elsewhere));
            } else if NAME_SCHEMAS.contains(&keyword.as_str())
                && let Value::Object(named) = value
            {
                let is_plain = keyword == "properties" && place != Place::Elsewhere;
                let inner = if is_plain { Place::Property } else { Place::Elsewhere };
                unread.extend(named.values_mut().map(|schema| (schema, inner)));
            }
        }
    }
}
