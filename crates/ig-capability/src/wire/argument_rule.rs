//! The canonical JSON of an argument rule. Unlike the fields shared with Go, it keeps zero values,
//! because zero is a valid bound.

use alloc::string::{String, ToString};

use ig_core::canonical_json::{write_array, write_string};

use crate::{ArgumentRule, Literal};

pub(super) fn write(out: &mut String, rule: &ArgumentRule) {
    let ArgumentRule { name, tools, equals, one_of, min, max, under } = rule;
    out.push_str("{\"name\":");
    write_string(out, name);
    if !tools.is_empty() {
        write_array(key(out, "tools"), tools, |out, tool| write_string(out, tool));
    }
    if let Some(value) = equals {
        write_literal(key(out, "equals"), value);
    }
    if let Some(values) = one_of {
        write_array(key(out, "one_of"), values, write_literal);
    }
    for (name, bound) in [("min", min), ("max", max)] {
        if let Some(bound) = bound {
            write_literal(key(out, name), &Literal::Integer(*bound));
        }
    }
    if let Some(folder) = under {
        write_string(key(out, "under"), folder);
    }
    out.push('}');
}

/// Starts a member that is not the object's first.
pub(super) fn key<'a>(out: &'a mut String, name: &str) -> &'a mut String {
    out.extend([",\"", name, "\":"]);
    out
}

fn write_literal(out: &mut String, value: &Literal) {
    match value {
        Literal::String(text) => write_string(out, text),
        Literal::Integer(number) => out.push_str(&number.to_string()),
        Literal::Boolean(truth) => out.push_str(&truth.to_string()),
    }
}
