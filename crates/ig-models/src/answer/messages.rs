//! The answers of Anthropic's Messages.

use std::collections::BTreeMap;

use ig_privacy::json::Node;
use serde_json::{Value, json};

use super::call::Call;
use super::context::{Context, Syntax};
use super::events;
use super::text::Text;
use crate::error::Error;
use crate::json::{Edits, Read};

pub(super) async fn whole(
    context: &Context,
    root: Node<'_>,
    edits: &mut Edits,
) -> Result<(), Error> {
    let mut text = Text::default();
    for block in root.list("content") {
        if block.text_of("type") == "text" {
            text.whole(context, block, "text", edits).await?;
        }
        rest_of_block(context, block, edits).await?;
    }
    Ok(())
}

/// Only a `tool_use` is for the host. The provider runs the other tools itself.
async fn rest_of_block(context: &Context, block: Node<'_>, edits: &mut Edits) -> Result<(), Error> {
    if block.text_of("type") == "tool_use" {
        context.whole_call(&block.text_of("name"), block.get("input"), Syntax::Json, edits).await?;
    }
    block.list("citations").try_for_each(|citation| context.citation(citation, "", edits))
}

#[derive(Default)]
pub(super) struct MessagesStream {
    text: Text,
    /// The index of the block that the text's current part is in.
    text_index: u64,
    calls: BTreeMap<u64, Call>,
}

impl MessagesStream {
    /// Restores an event. Held-back text that does not belong in this event is written to `out`
    /// first.
    pub(super) async fn event(
        &mut self,
        context: &Context,
        event: Node<'_>,
        edits: &mut Edits,
        out: &mut String,
    ) -> Result<(), Error> {
        let index = event.get("index").and_then(Read::number).unwrap_or_default();
        let inner = event.get("delta").or(event.get("content_block")).unwrap_or(event);
        match (&*event.text_of("type"), &*inner.text_of("type")) {
            ("content_block_start", "text") | ("content_block_delta", "text_delta") => {
                if index != self.text_index {
                    self.end_text(context, out).await?;
                    self.text_index = index;
                }
                if let Some(string) = inner.string("text") {
                    edits.set_text(string, &self.text.push(context, &inner.text_of("text")));
                }
                rest_of_block(context, inner, edits).await?;
            }
            ("content_block_start", "tool_use") => {
                self.calls.insert(index, Call::new(&inner.text_of("name"), Syntax::Json));
                rest_of_block(context, inner, edits).await?;
            }
            ("content_block_delta", "input_json_delta") => {
                if let Some(call) = self.calls.get_mut(&index)
                    && let Some(string) = inner.string("partial_json")
                {
                    let shown = call.push(context, &inner.text_of("partial_json")).await?;
                    edits.set_text(string, &shown);
                }
            }
            ("content_block_delta", "citations_delta") => {
                context.citation(inner.get("citation").unwrap_or(inner), "", edits)?;
            }
            ("content_block_stop", _) if index == self.text_index => {
                self.end_text(context, out).await?;
                self.end_call(context, index, out).await?;
            }
            ("content_block_stop", _) => self.end_call(context, index, out).await?,
            ("message_start", _) => {
                whole(context, event.get("message").unwrap_or(event), edits).await?;
            }
            ("message_delta" | "message_stop", _) => {
                self.end_text(context, out).await?;
                while let Some(&index) = self.calls.keys().next() {
                    self.end_call(context, index, out).await?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    async fn end_text(&mut self, context: &Context, out: &mut String) -> Result<(), Error> {
        let rest = self.text.end(context).await?;
        if !rest.is_empty() {
            write_delta(out, self.text_index, &json!({"type": "text_delta", "text": rest}));
        }
        Ok(())
    }

    async fn end_call(
        &mut self,
        context: &Context,
        index: u64,
        out: &mut String,
    ) -> Result<(), Error> {
        let Some(mut call) = self.calls.remove(&index) else { return Ok(()) };
        let rest = call.end(context).await?;
        if !rest.is_empty() {
            write_delta(out, index, &json!({"type": "input_json_delta", "partial_json": rest}));
        }
        Ok(())
    }
}

fn write_delta(out: &mut String, index: u64, delta: &Value) {
    let event = json!({"type": "content_block_delta", "index": index, "delta": delta});
    events::write(out, "content_block_delta", &event.to_string());
}
