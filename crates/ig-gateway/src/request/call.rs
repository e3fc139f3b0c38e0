//! The requests that go through every stage.

use ig_mcp::{Arguments, Call, CallKind, Fields, Json, Method, RawObject};

use super::meta;

/// A call of a tool, or a use of a resource or a prompt that is guarded like one.
pub(crate) struct ToolCall<'a> {
    pub(crate) kind: CallKind,
    /// The name under which tokens, rules and policies know it.
    pub(crate) name: &'a str,
    /// The tool, resource or prompt, as the client wrote it.
    pub(crate) target: &'a str,
    /// With the placeholders that the client sent.
    pub(crate) arguments: &'a Arguments<'a>,
    /// The keys of `_meta` that are for the tool, and the progress token.
    pub(crate) meta: &'a Fields<'a>,
    pub(crate) input_responses: Option<&'a RawObject<'a>>,
    pub(crate) request_state: Option<&'a Json<'a>>,
}

impl<'a> ToolCall<'a> {
    pub(crate) fn new(sent: &'a Call<'a>, name: &'a str) -> Self {
        Self {
            kind: sent.kind,
            name,
            target: &sent.target,
            arguments: &sent.arguments,
            meta: &sent.meta,
            // An answer to the gateway's own question is not passed to the server.
            input_responses: sent.input_responses.as_ref().filter(|it| !is_for_gateway(it)),
            request_state: sent.request_state.as_ref(),
        }
    }

    /// Whether it counts against budgets and rate limits.
    pub(crate) fn is_charged(&self) -> bool {
        match self.kind {
            CallKind::Tool | CallKind::Read | CallKind::Prompt => true,
            // A client completes on every key press, and subscribes again whenever it connects.
            CallKind::Subscribe | CallKind::CompleteUri | CallKind::CompletePrompt => false,
        }
    }
}

fn is_for_gateway(answers: &RawObject<'_>) -> bool {
    answers.fields().get(meta::CONNECT).is_some()
}

/// The tool name under which tokens, rules and policies check a use of a resource or a prompt.
pub(crate) fn guarded_as(kind: CallKind) -> &'static str {
    let method = if kind.is_of_resource() { Method::ReadResource } else { Method::GetPrompt };
    method.name()
}
