//! The `privacy` setting of a server or of a tool's rule.

use std::fmt;

use ig_privacy::PolicyConfig;
use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// Overrides `[privacy]` for the results of one server or tool.
///
/// In a file it is `false`, `true`, or a table like `[privacy.policy]`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum PrivacyOverride {
    /// Personal data is passed through unchanged.
    Off,
    /// Personal data is hidden, with these settings applied on top of the gateway's privacy policy.
    On(Box<PolicyConfig>),
}

// An untagged enum would hide which key of the table is wrong.
impl<'de> Deserialize<'de> for PrivacyOverride {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(SwitchOrTable)
    }
}

struct SwitchOrTable;

impl<'de> Visitor<'de> for SwitchOrTable {
    type Value = PrivacyOverride;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("true, false, or a table like [privacy.policy]")
    }

    fn visit_bool<E>(self, is_on: bool) -> Result<Self::Value, E> {
        Ok(if is_on { PrivacyOverride::On(Box::default()) } else { PrivacyOverride::Off })
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Self::Value, A::Error> {
        Box::deserialize(MapAccessDeserializer::new(table)).map(PrivacyOverride::On)
    }
}
