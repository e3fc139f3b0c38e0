//! Repairs the items that a server lists. Clients validate a list as a whole, and reject it over
//! one bad member.

use crate::json::{Fields, Json};
use crate::method::Listing;

/// What MCP allows as the value of a member.
#[derive(Clone, Copy)]
enum Kind {
    Text,
    Flag,
    Number,
    Fraction,
    OneOf(&'static [&'static str]),
    ListOf(&'static Kind),
    /// An object. Members that are not named here may be anything.
    Object(&'static [Member]),
    /// The `properties` of a schema.
    Schemas,
}

struct Member {
    key: &'static str,
    kind: Kind,
    is_required: bool,
}

const fn required(key: &'static str, kind: Kind) -> Member {
    Member { key, kind, is_required: true }
}

const fn optional(key: &'static str, kind: Kind) -> Member {
    Member { key, kind, is_required: false }
}

const TEXTS: Kind = Kind::ListOf(&Kind::Text);

const ICON: Kind = Kind::Object(&[
    required("src", Kind::Text),
    optional("mimeType", Kind::Text),
    optional("sizes", TEXTS),
    optional("theme", Kind::OneOf(&["light", "dark"])),
]);

const SCHEMA: Kind = Kind::Object(&[
    optional("$schema", Kind::Text),
    optional("properties", Kind::Schemas),
    optional("required", TEXTS),
]);

const OF_ANY_ITEM: &[Member] = &[
    optional("title", Kind::Text),
    optional("description", Kind::Text),
    optional("icons", Kind::ListOf(&ICON)),
    optional("_meta", Kind::Object(&[])),
];

const OF_TOOL: &[Member] = &[
    optional("inputSchema", SCHEMA),
    optional("outputSchema", SCHEMA),
    optional(
        "annotations",
        Kind::Object(&[
            optional("title", Kind::Text),
            optional("readOnlyHint", Kind::Flag),
            optional("destructiveHint", Kind::Flag),
            optional("idempotentHint", Kind::Flag),
            optional("openWorldHint", Kind::Flag),
        ]),
    ),
];

const OF_PROMPT: &[Member] = &[optional(
    "arguments",
    Kind::ListOf(&Kind::Object(&[
        required("name", Kind::Text),
        optional("title", Kind::Text),
        optional("description", Kind::Text),
        optional("required", Kind::Flag),
    ])),
)];

const OF_RESOURCE: &[Member] = &[
    optional("mimeType", Kind::Text),
    optional("size", Kind::Number),
    optional(
        "annotations",
        Kind::Object(&[
            optional("audience", Kind::ListOf(&Kind::OneOf(&["user", "assistant"]))),
            optional("priority", Kind::Fraction),
            optional("lastModified", Kind::Text),
        ]),
    ),
];

impl Listing {
    /// Removes from a list item what MCP does not allow, such as a `null` description, and adds
    /// what MCP requires. Returns the keys of the members that were changed.
    ///
    /// ```
    /// let mut prompt = ig_mcp::Fields::parse(r#"{"name":"greet","description":null}"#)?;
    /// assert_eq!(ig_mcp::Listing::Prompts.repair(&mut prompt), ["description"]);
    /// assert_eq!(prompt.to_object().text(), r#"{"name":"greet"}"#);
    /// # Ok::<(), ig_mcp::NotAnObject>(())
    /// ```
    pub fn repair(self, item: &mut Fields<'_>) -> Vec<&'static str> {
        let own = match self {
            Self::Tools => OF_TOOL,
            Self::Prompts => OF_PROMPT,
            Self::Resources | Self::Templates => OF_RESOURCE,
        };
        let mut changed = repair_members(item, OF_ANY_ITEM);
        changed.extend(repair_members(item, own));
        if self == Self::Tools && make_input_an_object(item) {
            changed.push("inputSchema");
        }
        // A resource needs a name beside its URI.
        if item.get_string("name").is_none()
            && let Some(id) = item.get_string(self.id_key()).as_deref().map(Json::string)
        {
            item.set("name", id);
            changed.push("name");
        }
        changed
    }
}

/// Gives a tool an `inputSchema` of the type `object`. Returns whether it had none.
pub(crate) fn make_input_an_object(tool: &mut Fields<'_>) -> bool {
    let input = tool.get_fields("inputSchema").unwrap_or_default();
    if input.get_string("type").as_deref() == Some("object") {
        return false;
    }
    let input = input.with_string("type", "object").to_object();
    tool.set("inputSchema", input);
    true
}

fn repair_members(fields: &mut Fields<'_>, members: &[Member]) -> Vec<&'static str> {
    let mut changed = Vec::new();
    for Member { key, kind, .. } in members {
        let Some((_, value)) = fields.iter().find(|(other, _)| other == key) else { continue };
        let repaired = kind.repair(value);
        if repaired.as_ref() == Some(value) {
            continue;
        }
        match repaired.map(Json::into_owned) {
            Some(repaired) => fields.set(*key, repaired),
            None => drop(fields.remove(key)),
        }
        changed.push(*key);
    }
    changed
}

impl Kind {
    /// The repaired value, with its text unchanged if it is valid. It is `None` if none of it can
    /// be kept.
    fn repair<'a>(self, value: &'a Json<'_>) -> Option<Json<'a>> {
        let is_sound = match self {
            Self::Text => value.text().starts_with('"'),
            Self::Flag => value.parse::<bool>().is_some(),
            Self::Number => value.parse::<f64>().is_some(),
            Self::Fraction => value.parse().is_some_and(|it: f64| (0.0..=1.0).contains(&it)),
            Self::OneOf(words) => value.as_string().is_some_and(|word| words.contains(&&*word)),
            Self::ListOf(kind) => {
                let items = value.items()?;
                let kept: Vec<_> = items.iter().filter_map(|item| kind.repair(item)).collect();
                if kept != items {
                    return Some(Json::array(kept));
                }
                true
            }
            Self::Object(members) => {
                let mut fields = Fields::parse(value.text()).ok()?;
                let is_changed = !repair_members(&mut fields, members).is_empty();
                let is_whole =
                    members.iter().all(|it| !it.is_required || fields.get(it.key).is_some());
                if is_changed && is_whole {
                    return Some(fields.to_object().into());
                }
                is_whole
            }
            Self::Schemas => {
                let mut schemas = Fields::parse(value.text()).ok()?;
                if schemas.iter().any(|(_, schema)| !schema.is_object()) {
                    schemas.iter_mut().for_each(|(_, schema)| spell_as_object(schema));
                    return Some(schemas.to_object().into());
                }
                true
            }
        };
        is_sound.then(|| value.borrowed())
    }
}

/// JSON Schema has `true` for any value and `false` for none, but clients take only objects.
fn spell_as_object(schema: &mut Json<'_>) {
    if schema.text() == "false" {
        *schema = Fields::new().with("not", Fields::new()).into();
    } else if !schema.is_object() {
        *schema = Fields::new().into();
    }
}
