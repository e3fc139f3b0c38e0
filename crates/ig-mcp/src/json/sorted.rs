use ig_core::canonical_json;

use super::fields::{Fields, write_object};
use super::value::Json;

impl Fields<'_> {
    /// Appends the object in canonical form, which does not depend on its spacing, escapes or key
    /// order.
    ///
    /// It recurses, so bound the depth of untrusted input first.
    pub fn write_sorted(&self, out: &mut String) {
        let mut fields: Vec<_> = self.iter().collect();
        fields.sort_by_key(|(key, _)| *key);
        write_object(out, fields, write_sorted);
    }
}

fn write_sorted(out: &mut String, value: &Json<'_>) {
    if let Ok(fields) = Fields::parse(value.text()) {
        fields.write_sorted(out);
    } else if let Some(items) = value.items() {
        canonical_json::write_array(out, &items, write_sorted);
    } else if let Some(text) = value.as_string() {
        canonical_json::write_string(out, &text);
    } else {
        out.push_str(value.text());
    }
}
