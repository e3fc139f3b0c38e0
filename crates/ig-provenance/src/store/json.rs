//! JSON as the TypeScript SDK signs it: keys sorted by UTF-16 code unit, no white space and
//! JavaScript's floats. Unlike there, integers keep every digit.

use std::{string::String, vec::Vec};

use ig_core::strict::{Members, Unambiguous};
use serde::{Serialize, de::DeserializeSeed, de::Error as _};
use serde_json::{Error, value::RawValue};

pub(super) fn to_sorted(value: &(impl Serialize + ?Sized)) -> Result<String, Error> {
    // Going through text keeps 128-bit integers, which `serde_json::Value` cannot hold.
    let unsorted = serde_json::value::to_raw_value(value)?;
    Unambiguous::new(Unambiguous::READABLE_DEPTH).deserialize(&*unsorted)?;
    let mut sorted = String::with_capacity(unsorted.get().len());
    write(&mut sorted, unsorted.get())?;
    Ok(sorted)
}

fn write(out: &mut String, json: &str) -> Result<(), Error> {
    match json.as_bytes() {
        [b'{', ..] => {
            let Members::<&RawValue>(mut members) = serde_json::from_str(json)?;
            members.sort_by(|(left, _), (right, _)| left.encode_utf16().cmp(right.encode_utf16()));
            write_all(out, ['{', '}'], members, |out, (key, value)| {
                out.push_str(&serde_json::to_string(&key)?);
                out.push(':');
                write(out, value.get())
            })?;
        }
        [b'[', ..] => {
            let items: Vec<&RawValue> = serde_json::from_str(json)?;
            write_all(out, ['[', ']'], items, |out, item| write(out, item.get()))?;
        }
        [b'"', ..] if json.contains('\\') => {
            out.push_str(&serde_json::to_string(&serde_json::from_str::<String>(json)?)?);
        }
        [b'-' | b'0'..=b'9', ..] if json == "-0" || json.contains(['.', 'e', 'E']) => {
            out.push_str(ryu_js::Buffer::new().format::<f64>(json.parse().map_err(Error::custom)?));
        }
        _ => out.push_str(json),
    }
    Ok(())
}

fn write_all<T>(
    out: &mut String,
    [open, close]: [char; 2],
    items: Vec<T>,
    write_item: impl Fn(&mut String, T) -> Result<(), Error>,
) -> Result<(), Error> {
    out.push(open);
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.push(',');
        }
        write_item(out, item)?;
    }
    out.push(close);
    Ok(())
}
