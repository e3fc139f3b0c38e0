//! Finds the blobs of a reply or of arguments, also in structured content and in JSON inside a text.

use ig_privacy::files::base64::{encode_base64, split_data_url};

use std::sync::LazyLock;

use ig_mcp::{Fields, Json};
use regex::Regex;
use serde_json::value::RawValue;

/// The depth is limited because each level parses everything below it again.
const MAX_DEPTH: usize = 32;

/// The members under which MCP's own blocks and resources lie.
const PROTOCOL_KEYS: [&str; 4] = ["content", "contents", "messages", "resource"];

/// A blob's key before a string, or `"base64"` after a key, at any depth of escaping. A `content` may
/// have been cut off from its `"base64"`.
static HINT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"(?-u)"blob\\*"\s*:\s*\\*"|"data\\*"\s*:\s*\\*"|"base64\\*"|"content\\*"\s*:\s*\\*"[A-Za-z0-9+/]{24}"#).ok()
});

/// A member that may hold a blob, in a text that is only a part of a JSON file.
static LOOSE_MEMBER: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#""(?:blob|data|content)"[ \t]*:[ \t]*("(?:[^"\\\n]|\\.)*")"#).ok()
});

/// A string that may be base64.
pub(super) struct Blob<'a> {
    /// Without the head of a `data:` URL.
    pub(super) base64: &'a str,
    /// The same with its escapes, as it stands in a JSON string.
    pub(super) written: &'a str,
    /// Whether it is in JSON inside a text, such as a file.
    pub(super) is_embedded: bool,
    /// Whether a change to it leaves the escapes of the text around it as they are.
    pub(super) keeps_escapes: bool,
    /// Whether its object says that it is a file's content. Other `data` may be anything.
    pub(super) is_declared: bool,
}

pub(super) enum Change {
    /// The blob becomes this, which is escaped for a JSON string.
    Replace(String),
    /// The blob is replaced by this notice.
    Withhold(&'static str),
}

type Visit<'a> = &'a mut dyn FnMut(Blob<'_>) -> Option<Change>;

/// Returns `json` with the changes that `visit` asks for, or `None` if there are none. All else keeps
/// its layout. What lies under a withheld block is not visited.
pub(super) fn rewrite(json: &str, visit: Visit<'_>) -> Option<String> {
    let top = Place { depth: 0, is_protocol: true, is_embedded: false, keeps_escapes: true };
    value(json, top, visit)
}

/// `text` as it stands between the quotes of a JSON string.
pub(super) fn escape(text: &str) -> String {
    let mut json = Json::string(text).into_text();
    json.pop();
    json.remove(0);
    json
}

#[derive(Clone, Copy)]
struct Place {
    depth: usize,
    /// Whether MCP defines this position. Elsewhere, a tool's own schema may define it.
    is_protocol: bool,
    is_embedded: bool,
    keeps_escapes: bool,
}

impl Place {
    fn inside(self, is_protocol: bool) -> Self {
        Self { depth: self.depth + 1, is_protocol: self.is_protocol && is_protocol, ..self }
    }
}

fn value(json: &str, place: Place, visit: Visit<'_>) -> Option<String> {
    if place.depth > MAX_DEPTH || HINT.as_ref().is_some_and(|hint| !hint.is_match(json)) {
        return None;
    }
    match json.trim_start().bytes().next()? {
        b'{' => object(json, place, visit),
        b'[' => array(json, place, visit),
        _ => string(json, place, visit),
    }
}

fn string(json: &str, place: Place, visit: Visit<'_>) -> Option<String> {
    let text: String = serde_json::from_str(json).ok()?;
    let mut inside = place.inside(false);
    inside.is_embedded = true;
    // The message's own escapes are no part of a file.
    inside.keeps_escapes &= !place.is_embedded || Json::string(&text).text() == json.trim();
    let changed = if serde_json::from_str::<&RawValue>(&text).is_ok() {
        value(&text, inside, visit)?
    } else {
        loose_members(&text, inside, visit)?
    };
    splice(json, vec![(json.trim(), Json::string(&changed).into_text())])
}

/// Visits the blobs in a text that is not JSON but has lines of it, as a diff or a partial read has.
fn loose_members(text: &str, place: Place, visit: Visit<'_>) -> Option<String> {
    let mut edits = Vec::new();
    for written in LOOSE_MEMBER.as_ref()?.captures_iter(text).filter_map(|member| member.get(1)) {
        if let Ok(member) = serde_json::from_str::<&RawValue>(written.as_str())
            && let Some(change) = blob(&member.into(), false, place, visit)
        {
            let base64 = match change {
                Change::Replace(base64) => base64,
                Change::Withhold(notice) => encode_base64(notice.as_bytes()),
            };
            edits.push((written.as_str(), format!("\"{base64}\"")));
        }
    }
    splice(text, edits)
}

fn array(json: &str, place: Place, visit: Visit<'_>) -> Option<String> {
    let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
    let mut edits = Vec::new();
    for item in items.into_iter().map(RawValue::get) {
        edits.extend(value(item, place.inside(true), visit).map(|changed| (item, changed)));
    }
    splice(json, edits)
}

fn object(json: &str, place: Place, visit: Visit<'_>) -> Option<String> {
    let fields = Fields::parse(json).ok()?;
    let is_media = matches!(fields.get_string("type").as_deref(), Some("image" | "audio" | "blob"));
    let is_base64 = fields.get_string("encoding").is_some_and(|encoding| encoding == "base64");
    let has_media_type = fields.get("mimeType").is_some();
    let mut edits = Vec::new();
    let mut is_withheld = false;
    for (key, member) in fields.iter() {
        let is_declared = match key {
            "blob" => Some(true),
            "data" => Some(is_media || is_base64 || has_media_type),
            "content" if is_base64 => Some(true),
            _ => None,
        };
        let change = is_declared.and_then(|is_declared| blob(member, is_declared, place, visit));
        let changed = match change {
            Some(Change::Replace(written)) => Some(format!("\"{written}\"")),
            // A model's API rejects an invalid image, so the whole block becomes a text block.
            Some(Change::Withhold(notice)) if is_media && place.is_protocol => {
                let block = Fields::new().with_string("type", "text");
                return Some(Json::from(block.with_string("text", notice)).into_text());
            }
            Some(Change::Withhold(notice)) => {
                is_withheld = true;
                Some(Json::string(&encode_base64(notice.as_bytes())).into_text())
            }
            None => value(member.text(), place.inside(PROTOCOL_KEYS.contains(&key)), visit),
        };
        edits.extend(changed.map(|changed| (member.text(), changed)));
    }
    if is_withheld {
        for (_, media_type) in fields.iter().filter(|(key, _)| *key == "mimeType") {
            edits.retain(|(part, _)| !std::ptr::eq(*part, media_type.text()));
            edits.push((media_type.text(), Json::string("text/plain").into_text()));
        }
    }
    splice(json, edits)
}

/// Visits a member if it is a string. A replacement gets the head of its `data:` URL back.
fn blob(member: &Json<'_>, is_declared: bool, place: Place, visit: Visit<'_>) -> Option<Change> {
    let text = member.as_string()?;
    let (head, base64) = split_data_url(&text);
    let (written_head, written) =
        split_data_url(member.text().strip_prefix('"')?.strip_suffix('"')?);
    let Place { is_embedded, keeps_escapes, .. } = place;
    let change = visit(Blob { base64, written, is_embedded, keeps_escapes, is_declared })?;
    Some(match change {
        Change::Replace(new) if written_head.is_empty() => Change::Replace(escape(head) + &new),
        Change::Replace(new) => Change::Replace(format!("{written_head}{new}")),
        Change::Withhold(_) => change,
    })
}

/// `json` with a new text in place of each of these slices of it. `None` if there are none.
fn splice(json: &str, mut edits: Vec<(&str, String)>) -> Option<String> {
    if edits.is_empty() {
        return None;
    }
    edits.sort_by_key(|(part, _)| part.as_ptr());
    let mut out = String::with_capacity(json.len());
    let mut rest = json;
    for (part, changed) in edits {
        let (before, from_part) = rest.split_at(part.as_ptr().addr() - rest.as_ptr().addr());
        out.extend([before, &changed]);
        rest = from_part.split_at(part.len()).1;
    }
    Some(out + rest)
}
