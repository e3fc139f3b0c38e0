//! Redacts and shortens a call's arguments for the audit log.

use ig_mcp::{Fields, Json, RawObject};
use ig_privacy::{JsonText, PlaceholderStyle, Policy, Privacy, RestoreOptions, Source, Withheld};
use serde_json::Value;

use super::Redactor;

/// Limits the size of the audit record, since the caller chooses the arguments.
const MAX_MEMBERS: usize = 32;
const MAX_STRING_CHARS: usize = 256;
const MAX_MEMBER_CHARS: usize = 1024;

/// What is kept in place of a text that could not be protected.
const UNPROTECTED: &str = "[REDACTED]";

/// Hides what the gateway's privacy policy finds, even where privacy is off for results.
pub(crate) struct AuditProtector(pub(crate) Policy);

impl AuditProtector {
    /// The arguments as JSON, with their own placeholders, and a type's name in place of each value.
    pub(crate) fn arguments(&self, redactor: &Redactor, arguments: RawObject<'_>) -> String {
        let shown = self.protect(redactor, arguments).map(|it| shortened(&it.fields()));
        shown.unwrap_or_else(|| Json::string(UNPROTECTED).into_text())
    }

    /// A text that may quote the arguments, protected in the same way.
    pub(crate) fn text(&self, redactor: &Redactor, text: &str) -> String {
        let protected = self.protect(redactor, Fields::new().with_string("text", text).to_object());
        let text = protected.and_then(|it| Some(it.fields().get_string("text")?.into_owned()));
        text.unwrap_or_else(|| UNPROTECTED.into())
    }

    fn protect(&self, redactor: &Redactor, object: RawObject<'_>) -> Option<RawObject<'static>> {
        let object = redactor.without_secrets(object)?;
        // The caller's own vault is left alone, so that keeping arguments changes no later result.
        let vault = Privacy::builder().style(PlaceholderStyle::Opaque).build().ok()?;
        let source = Source::new("", "").keeping_markers();
        let session = vault.session("").with_policy(&self.0).with_source(source);
        let protected = session.protect_sync(&JsonText(object.text())).ok()?;
        // These placeholders end with the session, so only their types are of use.
        let by_type = RestoreOptions::default().withheld(Withheld::Redact);
        RawObject::from_text(session.restore(&JsonText(&protected), &by_type).ok()?).ok()
    }
}

/// Cuts each argument by itself, so that a long `content` does not push out the `path` after it.
fn shortened(arguments: &Fields<'_>) -> String {
    let mut kept = Fields::new();
    for (key, value) in arguments.iter().take(MAX_MEMBERS) {
        kept.set(cut(key, MAX_STRING_CHARS), shortened_value(value));
    }
    kept.to_object().text().into()
}

fn shortened_value<'a>(json: &Json<'a>) -> Json<'a> {
    if json.text().len() <= MAX_STRING_CHARS {
        return json.clone();
    }
    let mut value = serde_json::from_str(json.text()).unwrap_or_else(|_| Value::from("…"));
    cut_strings(&mut value);
    let text = value.to_string();
    if text.chars().count() <= MAX_MEMBER_CHARS {
        value.into()
    } else {
        Json::string(&cut(&text, MAX_MEMBER_CHARS))
    }
}

fn cut_strings(value: &mut Value) {
    match value {
        Value::String(text) => *text = cut(text, MAX_STRING_CHARS),
        Value::Array(items) => items.iter_mut().for_each(cut_strings),
        Value::Object(members) => members.values_mut().for_each(cut_strings),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

fn cut(text: &str, max_chars: usize) -> String {
    let ending = if text.chars().nth(max_chars).is_some() { "…" } else { "" };
    format!("{text:.max_chars$}{ending}")
}
