use alloc::string::{String, ToString};

/// The longest word that is treated as a field name. Keys and tokens are longer than this.
const LONGEST_NAME: usize = 16;

/// Returns a serde error message without the input that it quotes, which may be a secret.
///
/// A misspelled field's name is kept.
///
/// ```
/// let error = serde_json::from_str::<u8>(r#""hunter2""#).unwrap_err();
/// assert_eq!(
///     ig_core::strict::unquoted(error),
///     "invalid type: string, expected u8 at line 1 column 9",
/// );
/// ```
pub fn unquoted(error: impl ToString) -> String {
    let report = error.to_string();
    let Some((found, expected)) = report.rsplit_once(", expected ") else { return report };
    let Some((kind, quoted)) = found.split_once(['"', '`']) else { return report };
    if kind == "unknown field " && quoted.strip_suffix('`').is_some_and(is_field_name) {
        return report;
    }
    [kind.trim_end(), ", expected ", expected].concat()
}

/// Whether `text` looks like the name of a field, and so is safe to quote in an error.
pub fn is_field_name(text: &str) -> bool {
    let is_word = text.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
    is_word && text.len() <= LONGEST_NAME
}
