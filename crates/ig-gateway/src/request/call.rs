//! The requests that go through every stage.

use std::borrow::Cow;

use ig_core::{ErrorCode, strict::Members};
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::object::ObjectText;
use crate::protocol::{CALL_TOOL, GET_PROMPT, READ_RESOURCE};
use crate::verdict::Denial;

/// A call of a tool, or of what is guarded like one. The objects keep their text, so that numbers
/// stay exact.
pub(crate) struct ToolCall<'a> {
    pub(crate) kind: Kind,
    pub(crate) name: String,
    pub(crate) arguments: Option<&'a RawValue>,
    pub(crate) beside: Beside<'a>,
}

/// A use of a resource or a prompt.
pub(crate) struct Access<'a> {
    pub(crate) kind: Kind,
    /// Its URI or name.
    pub(crate) target: String,
    /// That and the other parameters, which caveats and the policy take for a tool's arguments.
    pub(crate) arguments: Box<RawValue>,
    pub(crate) beside: Beside<'a>,
}

/// What a call carries beside its arguments.
#[derive(Clone, Default)]
pub(crate) struct Beside<'a> {
    /// The keys of `_meta` that are for the tool, and its progress token.
    pub(crate) meta: ObjectText<'a>,
    pub(crate) input_responses: Option<&'a RawValue>,
    pub(crate) request_state: Option<&'a RawValue>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Tool,
    Read,
    Watch,
    CompleteUri,
    Prompt,
    CompletePrompt,
}

impl Kind {
    pub(crate) fn method(self) -> &'static str {
        match self {
            Self::Tool => CALL_TOOL,
            Self::Read => READ_RESOURCE,
            Self::Watch => "resources/subscribe",
            Self::Prompt => GET_PROMPT,
            Self::CompleteUri | Self::CompletePrompt => "completion/complete",
        }
    }

    pub(crate) fn is_of_resource(self) -> bool {
        matches!(self, Self::Read | Self::Watch | Self::CompleteUri)
    }

    /// The parameter that says which one is meant.
    pub(crate) fn key(self) -> &'static str {
        if self.is_of_resource() { "uri" } else { "name" }
    }

    /// The tool that tokens, rules and policies take an [`Access`] for.
    pub(crate) fn guarded_as(self) -> &'static str {
        if self.is_of_resource() { READ_RESOURCE } else { GET_PROMPT }
    }

    /// A client completes on every key press, and subscribes again whenever it connects.
    pub(crate) fn is_charged(self) -> bool {
        matches!(self, Self::Tool | Self::Read | Self::Prompt)
    }
}

impl<'a> ToolCall<'a> {
    pub(crate) fn argument_keys(&self) -> impl Iterator<Item = Cow<'a, str>> {
        let members = self.arguments.and_then(|it| serde_json::from_str(it.get()).ok());
        members.into_iter().flat_map(|Members::<IgnoredAny>(all)| all).map(|(key, _)| key)
    }

    pub(crate) fn meta(&self) -> ObjectText<'a> {
        self.beside.meta.clone()
    }
}

impl<'a> Access<'a> {
    pub(crate) fn new(
        kind: Kind,
        target: String,
        others: ObjectText<'_>,
        beside: Beside<'a>,
    ) -> Result<Self, Denial> {
        let arguments = RawValue::from_string(others.with_string(kind.key(), &target).text());
        let arguments =
            arguments.map_err(|error| Denial::refused(ErrorCode::InvalidParams, error))?;
        Ok(Self { kind, target, arguments, beside })
    }
}
