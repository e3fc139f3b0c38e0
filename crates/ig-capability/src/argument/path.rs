//! Checks paths by their text alone. A path that servers could interpret differently is refused.

use alloc::string::String;

/// Unicode normalisation turns these into `.`, `..`, `/`, `\` or `%`.
const LOOKALIKES: [char; 10] = [
    '\u{2024}', '\u{2025}', '\u{fe30}', '\u{fe52}', '\u{fe68}', '\u{fe6a}', '\u{ff05}', '\u{ff0e}',
    '\u{ff0f}', '\u{ff3c}',
];

/// An absolute path with no `.` or empty segments, and with `/` after each segment.
pub(crate) struct PlainPath(String);

impl PlainPath {
    pub(crate) fn new(text: &str) -> Option<Self> {
        // Two leading slashes name a host, on Windows and in a URL.
        let below_root = text.strip_prefix('/').filter(|rest| !rest.starts_with('/'))?;
        if text.contains(is_unsafe) || has_percent_escape(text) {
            return None;
        }
        let mut path = String::with_capacity(text.len() + 1);
        path.push('/');
        for segment in below_root.split('/').filter(|segment| !matches!(*segment, "" | ".")) {
            // Even `a/../b` may leave the folder, since `a` may be a link.
            if may_mean_parent(segment) {
                return None;
            }
            path.extend([segment, "/"]);
        }
        Some(Self(path))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    /// Both paths end with a slash, so `/database/` does not count as being under `/data/`.
    pub(crate) fn is_under(&self, folder: &Self) -> bool {
        self.0.starts_with(&folder.0)
    }
}

fn is_unsafe(character: char) -> bool {
    character == '\\' || character.is_control() || LOOKALIKES.contains(&character)
}

/// Whether `text` has any percent escape, including the `%u002e` form.
///
/// All are refused, because decoding twice can build `%2e` out of harmless escapes.
fn has_percent_escape(text: &str) -> bool {
    text.split('%').skip(1).any(|rest| {
        let digits = rest.strip_prefix(['u', 'U']).unwrap_or(rest).as_bytes().first_chunk::<2>();
        digits.is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit))
    })
}

/// Whether a server could read `segment` as `..`. Windows trims dots and spaces, and in a URL a
/// name ends at `;`, `?` or `#`.
fn may_mean_parent(segment: &str) -> bool {
    let name = segment.split([';', '?', '#']).next().unwrap_or(segment);
    name.contains("..") && name.chars().all(|it| it == '.' || it.is_whitespace())
}
