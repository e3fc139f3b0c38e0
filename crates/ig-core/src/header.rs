//! The protocol's HTTP headers.

use alloc::{borrow::Cow, format, string::String};

use base64::prelude::{BASE64_STANDARD, Engine};

/// Carries the user's prompt, as [`encode_prompt`] or [`encode_text`] writes it.
pub const INTENT_PROMPT: &str = "x-intent-prompt";

/// Carries the memory entries that a call cites.
pub const MEMORY_PROVENANCE: &str = "x-intent-memory-provenance";

/// Set to [`SPARSE`] when the cited entries are not a contiguous prefix of the memory chain.
pub const MEMORY_CITATION: &str = "x-intent-memory-citation";

/// The one value of [`MEMORY_CITATION`].
pub const SPARSE: &str = "sparse";

/// Carries the approval id when a call is retried after it was put on hold.
pub const APPROVAL_ID: &str = "x-intentgate-approval-id";

const BEARER: &str = "Bearer ";

/// An `Authorization` header uses another scheme than `Bearer`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected \"Bearer <token>\" Authorization header")]
#[expect(clippy::exhaustive_structs, reason = "callers make it for a value that is not text")]
pub struct NotBearer;

/// Returns the credential in an `Authorization` value, which is empty if there is none.
///
/// # Errors
///
/// The scheme is not `Bearer` in exactly that case, which is all that the Go gateway takes.
pub fn bearer_token(value: &str) -> Result<&str, NotBearer> {
    if value.is_empty() {
        return Ok("");
    }
    if !value.starts_with(BEARER) {
        return Err(NotBearer);
    }
    bearer_token_any_case(value)
}

/// Returns the credential in an `Authorization` value, with the scheme in any case as HTTP allows.
///
/// # Errors
///
/// The value does not start with the scheme and a space.
pub fn bearer_token_any_case(value: &str) -> Result<&str, NotBearer> {
    match value.split_at_checked(BEARER.len()) {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case(BEARER) => Ok(token.trim()),
        _ => Err(NotBearer),
    }
}

/// Encodes any text as a header value.
///
/// The text is left as it is if a header can carry it without loss. Otherwise it is written in
/// MCP's `=?base64?...?=` form.
pub fn encode_text(text: &str) -> Cow<'_, str> {
    let survives = text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\t'))
        && text.trim_ascii() == text
        && !looks_encoded(text);
    if survives {
        text.into()
    } else {
        format!("=?base64?{}?=", BASE64_STANDARD.encode(text)).into()
    }
}

/// Makes a prompt fit in a header in a form that the Go gateway reads too: raw UTF-8 on one line.
///
/// Each line break or other control character becomes a space, and white space at the ends is
/// dropped. Only a prompt that would be mistaken for the `=?base64?...?=` form is put in that form.
///
/// ```
/// let header = ig_core::header::encode_prompt("Payer le café\r\ntoday\n");
/// assert_eq!(header, "Payer le café today");
/// ```
pub fn encode_prompt(prompt: &str) -> String {
    let breaks_the_line = |character: char| {
        (character.is_control() && character != '\t')
            || matches!(character, '\u{2028}' | '\u{2029}')
    };
    let folded = prompt.replace("\r\n", " ").replace(breaks_the_line, " ");
    let line = folded.trim();
    if looks_encoded(line) { encode_text(line).into_owned() } else { line.into() }
}

fn looks_encoded(text: &str) -> bool {
    text.starts_with("=?base64?") && text.ends_with("?=")
}

/// Reads what [`encode_text`] wrote, or raw UTF-8. `None` if it is neither.
pub fn decode_text(value: &[u8]) -> Option<Cow<'_, str>> {
    match value.strip_prefix(b"=?base64?").and_then(|rest| rest.strip_suffix(b"?=")) {
        Some(encoded) => {
            String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok().map(Cow::Owned)
        }
        None => str::from_utf8(value).ok().map(Cow::Borrowed),
    }
}
