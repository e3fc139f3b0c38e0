//! Finds the request that an unreadable reply was for, so that it can fail without waiting for its
//! timeout.

use std::fmt;

use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};

/// What the members before the fault say.
#[derive(Default)]
struct Beginning {
    id: Option<u64>,
    is_reply: bool,
}

/// The id of `text`, if it begins as a reply does.
pub(super) fn reply_id(text: &str) -> Option<u64> {
    let mut beginning = Beginning::default();
    // Parsing is expected to fail. Whatever it has found by then is used.
    let _ = serde_json::Deserializer::from_str(text).deserialize_map(&mut beginning);
    beginning.id.or_else(|| last_id(text)).filter(|_| beginning.is_reply)
}

/// The id of a message that has it among its last members, as the TypeScript SDK writes it.
fn last_id(text: &str) -> Option<u64> {
    let (_, tail) = text.rsplit_once(r#""id""#)?;
    let tail = format!(r#"{{"id"{tail}"#);
    let mut ending = Beginning::default();
    let mut reader = serde_json::Deserializer::from_str(&tail);
    reader.deserialize_map(&mut ending).and_then(|()| reader.end()).ok()?;
    ending.id
}

impl<'de> Visitor<'de> for &mut Beginning {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<&str>()? {
            self.is_reply |= matches!(key, "result" | "error");
            if key == "id" {
                self.id = Some(map.next_value()?);
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }
}
