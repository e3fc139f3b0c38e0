//! JSON exactly as Go's `encoding/json` writes it. Signatures cover these bytes.
//!
//! ```
//! use ig_core::canonical_json::ObjectWriter;
//!
//! let mut json = String::new();
//! ObjectWriter::new(&mut json).string("t", "a<b").omit_zero("exp", 0).finish();
//! assert_eq!(json, r#"{"t":"a\u003cb"}"#);
//! ```

use alloc::string::String;
use core::fmt::Write;

/// Appends one object to a string, with its fields in the order of the calls.
///
/// Field names are written as they are and must need no escaping.
#[derive(Debug)]
#[must_use = "the object is open until `finish` is called"]
pub struct ObjectWriter<'a> {
    out: &'a mut String,
    is_empty: bool,
}

impl<'a> ObjectWriter<'a> {
    /// Opens an object at the end of `out`.
    pub fn new(out: &'a mut String) -> Self {
        out.push('{');
        Self { out, is_empty: true }
    }

    /// Writes a string field.
    #[inline]
    pub fn string(self, name: &'static str, value: &str) -> Self {
        self.field(name, |out| write_string(out, value))
    }

    /// Writes an integer field.
    #[inline]
    pub fn integer(self, name: &'static str, value: i64) -> Self {
        self.field(name, |out| out.push_str(itoa::Buffer::new().format(value)))
    }

    /// Writes a string field unless it is empty.
    #[inline]
    pub fn omit_empty(self, name: &'static str, value: &str) -> Self {
        if value.is_empty() { self } else { self.string(name, value) }
    }

    /// Writes an integer field unless it is zero.
    #[inline]
    pub fn omit_zero(self, name: &'static str, value: i64) -> Self {
        if value == 0 { self } else { self.integer(name, value) }
    }

    /// Writes a boolean field unless it is false.
    #[inline]
    pub fn omit_false(self, name: &'static str, value: bool) -> Self {
        if value { self.field(name, |out| out.push_str("true")) } else { self }
    }

    /// Writes a list of strings unless it is empty.
    #[inline]
    pub fn omit_empty_list(self, name: &'static str, values: &[String]) -> Self {
        if values.is_empty() {
            return self;
        }
        self.field(name, |out| write_array(out, values, |out, value| write_string(out, value)))
    }

    /// Closes the object.
    pub fn finish(self) {
        self.out.push('}');
    }

    // Once this is inlined, the name is a constant and is copied without a function call.
    #[inline(always)]
    fn field(mut self, name: &'static str, write_value: impl FnOnce(&mut String)) -> Self {
        if !self.is_empty {
            self.out.push(',');
        }
        self.is_empty = false;
        self.out.push('"');
        self.out.push_str(name);
        self.out.push_str("\":");
        write_value(self.out);
        self
    }
}

/// Appends an array whose elements `write_item` writes.
pub fn write_array<T>(
    out: &mut String,
    items: impl IntoIterator<Item = T>,
    mut write_item: impl FnMut(&mut String, T),
) {
    out.push('[');
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.push(',');
        }
        write_item(out, item);
    }
    out.push(']');
}

/// Appends `value` as a quoted string.
pub fn write_string(out: &mut String, value: &str) {
    out.push('"');
    let (plain, rest) = split_plain(value);
    out.push_str(plain);
    for character in rest.chars() {
        match character {
            '"' => out.push_str("\\\""),
            '\\' => out.push_str("\\\\"),
            '\u{8}' => out.push_str("\\b"),
            '\t' => out.push_str("\\t"),
            '\n' => out.push_str("\\n"),
            '\u{c}' => out.push_str("\\f"),
            '\r' => out.push_str("\\r"),
            '\0'..' ' | '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => {
                // Writing to a string cannot fail.
                let _ = write!(out, "\\u{:04x}", u32::from(character));
            }
            _ => out.push(character),
        }
    }
    out.push('"');
}

/// Splits `text` before the first character that might need an escape.
#[inline]
pub fn split_plain(text: &str) -> (&str, &str) {
    let end = text.bytes().position(|byte| MAY_NEED_ESCAPE.get(usize::from(byte)) == Some(&true));
    // Every byte in the table starts a character, so the split is on a boundary.
    text.split_at(end.unwrap_or(text.len()))
}

#[expect(clippy::indexing_slicing, reason = "evaluated at compile time")]
static MAY_NEED_ESCAPE: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < table.len() {
        // 0xE2 is the first byte of U+2028 and U+2029.
        table[byte] = matches!(byte as u8, 0..b' ' | b'"' | b'\\' | b'<' | b'>' | b'&' | 0xE2);
        byte += 1;
    }
    table
};
