//! Restores a provider's answer, whole or as it streams.

mod call;
mod chat;
mod context;
mod events;
mod messages;
mod responses;
mod text;
mod usage;

use std::fmt;

use chat::ChatStream;
use context::Context;
use events::{Event, EventReader};
use ig_privacy::json::{Node, Tree};
use messages::MessagesStream;
use responses::ResponsesStream;
pub use usage::Usage;

use crate::api::Api;
use crate::error::Error;
use crate::json::{Edits, Read, only_object};
use crate::request::Asked;
use crate::settings::Settings;

const NOT_JSON: Error = Error::Answer("it is not a JSON object");

/// Restores the answer to one request.
///
/// Text for the person gets its values, but not inside the address of a link or an image. Reasoning
/// keeps its placeholders, since the provider checks it when it comes back.
pub struct Answer {
    context: Context,
    usage: Usage,
    reader: EventReader,
    format: Format,
    /// Whether the stream's last event has come.
    has_ended: bool,
    has_failed: bool,
}

enum Format {
    Chat(ChatStream),
    Responses(ResponsesStream),
    Messages(MessagesStream),
}

impl Answer {
    pub(crate) fn new(settings: Settings, api: Api, asked: Asked) -> Self {
        let format = match api {
            Api::ChatCompletions => Format::Chat(ChatStream::default()),
            Api::Responses => Format::Responses(ResponsesStream::default()),
            Api::Messages | Api::CountTokens => Format::Messages(MessagesStream::default()),
        };
        Self {
            context: Context { settings, asked },
            usage: Usage::default(),
            reader: EventReader::default(),
            format,
            has_ended: false,
            has_failed: false,
        }
    }

    /// Restores the JSON body of an answer that is not streamed.
    ///
    /// # Errors
    ///
    /// Fails if the body is not a JSON object, or the vault fails.
    pub async fn restore(&mut self, body: &str) -> Result<String, Error> {
        let context = &self.context;
        let body = &*context.settings.without_secrets(body).map_err(|_| NOT_JSON)?;
        let tree = Tree::parse(body).map_err(|_| NOT_JSON)?;
        let root = only_object(&tree).ok_or(NOT_JSON)?;
        self.usage.read(root);
        self.has_failed = root.get("error").is_some();
        let mut edits = Edits::default();
        match self.format {
            Format::Responses(_) if root.get("output").is_some() => {
                responses::whole(context, root, &mut edits).await?;
            }
            _ if self.has_failed => return context.settings.protect_json(body).await,
            Format::Responses(_) => {}
            Format::Chat(_) => chat::whole(context, root, &mut edits).await?,
            Format::Messages(_) => messages::whole(context, root, &mut edits).await?,
        }
        Ok(edits.apply(body).into_owned())
    }

    /// Reads the next bytes of an event stream, which may be split anywhere, and appends the
    /// completed events to `out`. It keeps what it has read in memory, so limit the length of the
    /// stream.
    ///
    /// # Errors
    ///
    /// Fails if an event cannot be read, or if the vault fails. End the stream with
    /// [`Api::error_event`] then.
    pub async fn push(&mut self, mut bytes: &[u8], out: &mut String) -> Result<(), Error> {
        while !self.has_ended
            && let Some(event) = self.reader.next(&mut bytes)?
        {
            self.event(&event, out).await?;
        }
        Ok(())
    }

    /// Call this at the end of the event stream. It appends the last event to `out`.
    ///
    /// # Errors
    ///
    /// Fails if the stream ended before the answer did. End it with [`Api::error_event`] then.
    pub async fn finish(&mut self, out: &mut String) -> Result<(), Error> {
        // Some providers leave out the empty line after their last event.
        self.push(b"\n\n", out).await.map_err(|_| Error::CutOff)?;
        let is_complete = matches!(&self.format, Format::Chat(chat) if chat.is_complete());
        if self.has_ended || is_complete { Ok(()) } else { Err(Error::CutOff) }
    }

    /// Whether the stream's last event has come.
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// Whether the provider has reported an error in place of a whole answer.
    pub fn has_failed(&self) -> bool {
        self.has_failed
    }

    /// The counts of tokens that the provider has given so far.
    pub fn usage(&self) -> Usage {
        self.usage
    }

    async fn event(&mut self, event: &Event, out: &mut String) -> Result<(), Error> {
        let context = &self.context;
        if event.data.is_empty() {
            out.push_str(":\n\n");
            return Ok(());
        }
        if event.data == "[DONE]" {
            let Format::Chat(chat) = &mut self.format else { return Ok(()) };
            chat.end(context, out).await?;
            self.has_ended = true;
            events::write(out, "", &event.data);
            return Ok(());
        }
        let data = &*context.settings.without_secrets(&event.data).map_err(|_| NOT_JSON)?;
        let tree = Tree::parse(data).map_err(|_| NOT_JSON)?;
        let root = only_object(&tree).ok_or(NOT_JSON)?;
        let kind = root.text_of("type");
        if root.get("error").is_some() || kind == "error" {
            self.has_failed = true;
            // SDKs raise an exception only for an event that has an `error` member.
            self.has_ended = root.get("error").is_some();
            let name = if matches!(self.format, Format::Chat(_)) { "" } else { "error" };
            events::write(out, name, &context.settings.protect_json(data).await?);
            return Ok(());
        }

        self.usage.read(root.get("response").or(root.get("message")).unwrap_or(root));
        let mut edits = Edits::default();
        match &mut self.format {
            Format::Chat(_) if context.asked.has_added_usage && has_only_usage(root) => {
                return Ok(());
            }
            Format::Chat(chat) => chat.chunk(context, root, &mut edits, out).await?,
            Format::Responses(stream) => stream.event(context, root, &mut edits, out).await?,
            Format::Messages(stream) => stream.event(context, root, &mut edits, out).await?,
        }
        self.has_ended = kind == "message_stop" || responses::LAST_EVENTS.contains(&&*kind);
        self.has_failed |= kind == "response.failed";
        events::write(out, &event.name, &edits.apply(data));
        Ok(())
    }
}

/// Whether a chunk has only `usage`. A caller that did not ask for one may assume that every chunk
/// has a choice.
fn has_only_usage(chunk: Node<'_>) -> bool {
    chunk.get("usage").is_some() && chunk.list("choices").next().is_none()
}

impl fmt::Debug for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Answer").field("usage", &self.usage).finish_non_exhaustive()
    }
}
