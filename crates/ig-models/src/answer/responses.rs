//! The answers of OpenAI's Responses. A stream gives each text in pieces, and then whole again.

use std::collections::BTreeMap;

use ig_privacy::json::Node;
use serde_json::{Map, Value};

use super::call::Call;
use super::context::{Context, Syntax};
use super::events;
use super::text::Text;
use crate::error::Error;
use crate::json::{Edits, Read};

/// The members of a delta that say where it belongs.
const PLACE_KEYS: [&str; 4] = ["type", "item_id", "output_index", "content_index"];

pub(super) const LAST_EVENTS: [&str; 3] =
    ["response.completed", "response.incomplete", "response.failed"];

pub(super) async fn whole(
    context: &Context,
    root: Node<'_>,
    edits: &mut Edits,
) -> Result<(), Error> {
    ResponsesStream::default().response(context, root, edits).await
}

#[derive(Default)]
pub(super) struct ResponsesStream {
    text: Text,
    /// Where the text's current part belongs.
    text_place: Place,
    /// The calls for the host, by their items.
    calls: BTreeMap<String, (Call, Place)>,
    is_streaming: bool,
    next_sequence_number: u64,
}

/// The source of each of the [`PLACE_KEYS`].
#[derive(Default, PartialEq)]
struct Place([Option<String>; PLACE_KEYS.len()]);

impl ResponsesStream {
    /// Restores an event. Held-back text that does not belong in this event is written to `out`
    /// first.
    pub(super) async fn event(
        &mut self,
        context: &Context,
        event: Node<'_>,
        edits: &mut Edits,
        out: &mut String,
    ) -> Result<(), Error> {
        self.is_streaming = true;
        let number = event.get("sequence_number");
        let given = number.and_then(Read::number).unwrap_or_default();
        self.next_sequence_number = self.next_sequence_number.max(given);
        self.restore(context, event, edits, out).await?;
        // The events that are added here take numbers too.
        if let Some(number) = number.filter(|_| self.next_sequence_number != given) {
            edits.replace(number.span(), self.next_sequence_number.to_string());
        }
        self.next_sequence_number = self.next_sequence_number.saturating_add(1);
        Ok(())
    }

    async fn restore(
        &mut self,
        context: &Context,
        event: Node<'_>,
        edits: &mut Edits,
        out: &mut String,
    ) -> Result<(), Error> {
        let kind = event.text_of("type");
        match kind.strip_prefix("response.").unwrap_or_default() {
            "output_text.delta" | "refusal.delta" => {
                let place = Place::of(event);
                if place != self.text_place {
                    self.end_text(context, out).await?;
                    self.text_place = place;
                }
                if let Some(string) = event.string("delta") {
                    edits.set_text(string, &self.text.push(context, &event.text_of("delta")));
                }
            }
            "output_text.done" | "refusal.done" | "content_part.done" => {
                self.end_text(context, out).await?;
                self.part(context, event.get("part").unwrap_or(event), edits).await?;
            }
            "output_text.annotation.added" => {
                let annotation = event.get("annotation").unwrap_or(event);
                context.citation(annotation, self.text.written(), edits)?;
            }
            "output_item.added" => {
                if let Some(item) = event.get("item")
                    && let Some(syntax) = syntax_of(item)
                {
                    let call = Call::new(&item.text_of("name"), syntax);
                    self.calls.insert(item_of(event), (call, Place::default()));
                }
            }
            "function_call_arguments.delta" | "custom_tool_call_input.delta" => {
                if let Some((call, place)) = self.calls.get_mut(&item_of(event))
                    && let Some(string) = event.string("delta")
                {
                    *place = Place::of(event);
                    edits.set_text(string, &call.push(context, &event.text_of("delta")).await?);
                }
            }
            "function_call_arguments.done" | "custom_tool_call_input.done" => {
                if let Some(call) = self.end_call(context, event, out).await? {
                    context.whole_call(&call.name, arguments_of(event), call.syntax, edits).await?;
                }
            }
            "output_item.done" => {
                let item = event.get("item").unwrap_or(event);
                if item.text_of("type") == "message" {
                    self.end_text(context, out).await?;
                }
                self.end_call(context, event, out).await?;
                self.item(context, item, edits).await?;
            }
            _ => {
                if LAST_EVENTS.contains(&&*kind) {
                    self.end_text(context, out).await?;
                }
                if let Some(response) = event.get("response") {
                    self.response(context, response, edits).await?;
                }
            }
        }
        Ok(())
    }

    async fn response(
        &mut self,
        context: &Context,
        response: Node<'_>,
        edits: &mut Edits,
    ) -> Result<(), Error> {
        if let Some(instructions) = response.string("instructions") {
            edits.replace(instructions.span(), context.asked.instructions.clone());
        }
        if let Some(error) = response.get("error").filter(|error| error.is_object()) {
            edits.replace(error.span(), context.settings.protect_json(error.source()).await?);
        }
        for item in response.list("output") {
            self.item(context, item, edits).await?;
        }
        Ok(())
    }

    async fn item(
        &mut self,
        context: &Context,
        item: Node<'_>,
        edits: &mut Edits,
    ) -> Result<(), Error> {
        if let Some(syntax) = syntax_of(item) {
            context.whole_call(&item.text_of("name"), arguments_of(item), syntax, edits).await?;
        } else if item.text_of("type") == "message" {
            for part in item.list("content") {
                self.part(context, part, edits).await?;
            }
        }
        Ok(())
    }

    /// Restores a complete text. If it was streamed before, it gets the same result as its pieces
    /// did.
    async fn part(
        &mut self,
        context: &Context,
        part: Node<'_>,
        edits: &mut Edits,
    ) -> Result<(), Error> {
        if part.text_of("type") == "reasoning_text" {
            return Ok(());
        }
        let key = if part.get("text").is_some() { "text" } else { "refusal" };
        let written = part.text_of(key);
        let shown = self.text.shown_before(&written).filter(|_| self.is_streaming);
        match part.string(key).zip(shown) {
            Some((string, shown)) => edits.set_text(string, shown),
            None => self.text.whole(context, part, key, edits).await?,
        }
        part.list("annotations").try_for_each(|it| context.citation(it, &written, edits))
    }

    async fn end_text(&mut self, context: &Context, out: &mut String) -> Result<(), Error> {
        let rest = self.text.end(context).await?;
        self.text_place.write_delta(&rest, &mut self.next_sequence_number, out);
        Ok(())
    }

    async fn end_call(
        &mut self,
        context: &Context,
        event: Node<'_>,
        out: &mut String,
    ) -> Result<Option<Call>, Error> {
        let Some((mut call, place)) = self.calls.remove(&item_of(event)) else { return Ok(None) };
        place.write_delta(&call.end(context).await?, &mut self.next_sequence_number, out);
        Ok(Some(call))
    }
}

impl Place {
    fn of(delta: Node<'_>) -> Self {
        let source = |node: Node<'_>| {
            let quote = if node.is_string() { "\"" } else { "" };
            [quote, node.source(), quote].concat()
        };
        Self(PLACE_KEYS.map(|key| delta.get(key).map(source)))
    }

    fn write_delta(&self, piece: &str, sequence_number: &mut u64, out: &mut String) {
        if piece.is_empty() {
            return;
        }
        let mut event = Map::new();
        for (key, source) in PLACE_KEYS.into_iter().zip(&self.0) {
            let value = source.as_ref().and_then(|source| serde_json::from_str(source).ok());
            event.extend(value.map(|value: Value| (key.to_owned(), value)));
        }
        let name = event.get("type").and_then(Value::as_str).unwrap_or_default().to_owned();
        if name == "response.output_text.delta" {
            event.insert("logprobs".into(), Value::Array(Vec::new()));
        }
        event.insert("delta".into(), piece.into());
        event.insert("sequence_number".into(), (*sequence_number).into());
        *sequence_number = sequence_number.saturating_add(1);
        events::write(out, &name, &Value::Object(event).to_string());
    }
}

/// `None` unless the item is a call for the host. The provider runs the other tools itself.
fn syntax_of(item: Node<'_>) -> Option<Syntax> {
    match &*item.text_of("type") {
        "function_call" => Some(Syntax::Json),
        "custom_tool_call" => Some(Syntax::Text),
        _ => None,
    }
}

fn arguments_of(call: Node<'_>) -> Option<Node<'_>> {
    call.get("arguments").or(call.get("input"))
}

/// Names the item that an event is about. Not every provider numbers them.
fn item_of(event: Node<'_>) -> String {
    let in_item = |key| event.get("item")?.get(key);
    let id = event.get("output_index").or(event.get("item_id"));
    let id = id.or_else(|| in_item("id")).or_else(|| in_item("call_id"));
    id.map(Node::source).unwrap_or_default().into()
}
