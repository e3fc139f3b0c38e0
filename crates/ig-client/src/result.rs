use std::{fmt, time::Duration};

use ig_core::strict::null_as_default;
use serde::de::{Deserializer, Visitor};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, value::RawValue};

/// What a tool returned for an allowed call. It serializes as an MCP result.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolResult {
    /// The pieces of the answer.
    #[serde(default, deserialize_with = "null_as_default")]
    pub content: Vec<ContentBlock>,
    /// The answer as JSON, if the tool gives one. Its numbers are as the tool wrote them.
    #[serde(rename = "structuredContent", skip_serializing_if = "Option::is_none")]
    pub structured_content: Option<Box<RawValue>>,
    /// Whether the tool itself reports a failure. The gateway's refusals are errors instead.
    #[serde(rename = "isError", default, deserialize_with = "null_as_default")]
    pub is_error: bool,
    /// The gateway's `_intentgate` note on the call.
    #[serde(rename = "_intentgate", skip_serializing_if = "Option::is_none")]
    pub intentgate: Option<GatewayMetadata>,
}

impl ToolResult {
    /// The text of all blocks, joined by line breaks.
    pub fn text(&self) -> String {
        let texts = self.content.iter().filter_map(|block| block.text.as_deref());
        texts.collect::<Vec<_>>().join("\n")
    }
}

/// One piece of a tool's answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ContentBlock {
    /// `text`, `image`, `resource` and so on.
    #[serde(rename = "type", default)]
    pub kind: String,
    /// The text of a `text` block.
    #[serde(default, deserialize_with = "lossy_text", skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// Every other field, such as an image's `data` and `mimeType`.
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

/// The gateway's decision on a call.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct GatewayMetadata {
    /// Always `allow`.
    pub decision: String,
    /// Why, such as `forwarded`.
    pub reason: String,
    /// The stage that decided, if the gateway names one.
    pub check: String,
    /// The time that the call spent in and behind the gateway.
    pub latency_ms: u64,
}

impl GatewayMetadata {
    /// The time that the call spent in and behind the gateway.
    pub fn latency(&self) -> Duration {
        Duration::from_millis(self.latency_ms)
    }
}

/// A JavaScript tool that cuts a string can leave half a surrogate pair. The call has run by then,
/// so the text is kept, with replacement characters.
fn lossy_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    struct LossyText;

    impl<'de> Visitor<'de> for LossyText {
        type Value = Option<String>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a string")
        }

        fn visit_none<E>(self) -> Result<Self::Value, E> {
            Ok(None)
        }

        fn visit_some<D: Deserializer<'de>>(self, text: D) -> Result<Self::Value, D::Error> {
            text.deserialize_bytes(self)
        }

        fn visit_bytes<E>(self, text: &[u8]) -> Result<Self::Value, E> {
            Ok(Some(String::from_utf8_lossy(text).into_owned()))
        }

        fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
            Ok(Some(text.into()))
        }
    }

    deserializer.deserialize_option(LossyText)
}
