//! The answers of OpenAI's Chat Completions.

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
    for choice in root.list("choices") {
        let Some(message) = choice.get("message") else { continue };
        let mut content = Text::default();
        content.whole(context, message, "content", edits).await?;
        for part in message.list("content") {
            content.whole(context, part, "text", edits).await?;
        }
        for annotation in message.list("annotations") {
            context.citation(annotation, content.written(), edits)?;
        }
        Text::default().whole(context, message, "refusal", edits).await?;
        for call in calls_in(message) {
            let name = call.holder.text_of("name");
            context.whole_call(&name, call.arguments(), call.syntax, edits).await?;
        }
    }
    Ok(())
}

/// A tool call in a message, or a piece of one in a chunk.
struct WrittenCall<'a> {
    /// `None` for the `function_call` of the API's earlier form.
    index: Option<u64>,
    /// Whether it has an id, as the first piece of a call does.
    has_id: bool,
    /// The object with its name and its arguments.
    holder: Node<'a>,
    syntax: Syntax,
}

impl<'a> WrittenCall<'a> {
    fn arguments(&self) -> Option<Node<'a>> {
        self.holder.get(if self.syntax == Syntax::Json { "arguments" } else { "input" })
    }
}

fn calls_in(message: Node<'_>) -> Vec<WrittenCall<'_>> {
    let mut calls = Vec::new();
    for (position, call) in (0..).zip(message.list("tool_calls")) {
        let index = Some(call.get("index").and_then(Read::number).unwrap_or(position));
        let has_id = !call.text_of("id").is_empty();
        if let Some(holder) = call.get("function") {
            calls.push(WrittenCall { index, has_id, holder, syntax: Syntax::Json });
        } else if let Some(holder) = call.get("custom") {
            calls.push(WrittenCall { index, has_id, holder, syntax: Syntax::Text });
        }
    }
    if let Some(holder) = message.get("function_call") {
        calls.push(WrittenCall { index: None, has_id: false, holder, syntax: Syntax::Json });
    }
    calls
}

#[derive(Default)]
pub(super) struct ChatStream {
    choices: BTreeMap<u64, Choice>,
    /// Copied from the provider's chunks into the chunks that are added here.
    id: String,
    model: String,
    created: u64,
}

#[derive(Default)]
struct Choice {
    content: Text,
    refusal: Text,
    calls: BTreeMap<Option<u64>, Call>,
    is_finished: bool,
}

impl ChatStream {
    /// Restores a chunk. Held-back text that does not belong in this chunk is written to `out`
    /// first.
    pub(super) async fn chunk(
        &mut self,
        context: &Context,
        chunk: Node<'_>,
        edits: &mut Edits,
        out: &mut String,
    ) -> Result<(), Error> {
        if self.id.is_empty() {
            self.id = chunk.text_of("id").into();
            self.model = chunk.text_of("model").into();
            self.created = chunk.get("created").and_then(Read::number).unwrap_or_default();
        }
        for written in chunk.list("choices") {
            let index = written.get("index").and_then(Read::number).unwrap_or_default();
            let choice = self.choices.entry(index).or_default();
            choice.is_finished |= !written.text_of("finish_reason").is_empty();
            let added = choice.push(context, written.get("delta"), edits).await?;
            self.write(index, added, out);
        }
        Ok(())
    }

    /// Writes all that is still held back.
    pub(super) async fn end(&mut self, context: &Context, out: &mut String) -> Result<(), Error> {
        for (index, mut choice) in std::mem::take(&mut self.choices) {
            choice.is_finished = true;
            self.write(index, choice.push(context, None, &mut Edits::default()).await?, out);
        }
        Ok(())
    }

    /// Whether every choice has finished. Some providers send no `[DONE]`.
    pub(super) fn is_complete(&self) -> bool {
        !self.choices.is_empty() && self.choices.values().all(|choice| choice.is_finished)
    }

    fn write(&self, index: u64, deltas: Vec<Value>, out: &mut String) {
        for delta in deltas {
            let chunk = json!({
                "id": self.id,
                "object": "chat.completion.chunk",
                "created": self.created,
                "model": self.model,
                "choices": [{"index": index, "delta": delta, "finish_reason": null}],
            });
            events::write(out, "", &chunk.to_string());
        }
    }
}

impl Choice {
    /// Returns the deltas that must go out before this one.
    async fn push(
        &mut self,
        context: &Context,
        delta: Option<Node<'_>>,
        edits: &mut Edits,
    ) -> Result<Vec<Value>, Error> {
        let calls = delta.map(calls_in).unwrap_or_default();
        let mut added = Vec::new();
        for (key, text) in [("content", &mut self.content), ("refusal", &mut self.refusal)] {
            let string = delta.and_then(|delta| delta.string(key));
            let piece = string.and_then(Read::string_text);
            let mut shown = piece.map(|piece| text.push(context, &piece)).unwrap_or_default();
            if self.is_finished || !calls.is_empty() {
                shown += &text.end(context).await?;
            }
            match string {
                Some(string) => edits.set_text(string, &shown),
                None if !shown.is_empty() => added.push(json!({key: shown})),
                None => {}
            }
        }
        for annotation in delta.map(|delta| delta.list("annotations")).into_iter().flatten() {
            context.citation(annotation, self.content.written(), edits)?;
        }
        for written in calls {
            let call = self.calls.entry(written.index).or_default();
            let name = written.holder.text_of("name");
            // Some providers send each call whole, and give them all one index.
            if written.has_id && !name.is_empty() && name != call.name && call.has_begun() {
                let rest = call.end(context).await?;
                added.extend(call_delta(written.index, call.syntax, &rest));
                *call = Call::default();
            }
            call.syntax = written.syntax;
            call.push_name(&name)?;
            let Some(string) = written.arguments().filter(|it| it.is_string()) else { continue };
            let mut shown = call.push(context, &string.string_text().unwrap_or_default()).await?;
            if self.is_finished {
                shown += &call.end(context).await?;
            }
            edits.set_text(string, &shown);
        }
        if self.is_finished {
            for (index, call) in &mut self.calls {
                let rest = call.end(context).await?;
                added.extend(call_delta(*index, call.syntax, &rest));
            }
        }
        Ok(added)
    }
}

fn call_delta(index: Option<u64>, syntax: Syntax, piece: &str) -> Option<Value> {
    (!piece.is_empty()).then(|| match (index, syntax) {
        (None, _) => json!({"function_call": {"arguments": piece}}),
        (_, Syntax::Json) => {
            json!({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
        }
        (_, Syntax::Text) => json!({"tool_calls": [{"index": index, "custom": {"input": piece}}]}),
    })
}
