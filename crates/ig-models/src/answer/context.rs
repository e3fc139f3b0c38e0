//! The context for restoring each part of an answer.

use ig_privacy::json::{Node, Tree};
use ig_privacy::{JsonText, Recipient, World};

use crate::error::Error;
use crate::json::{Edits, Read};
use crate::request::Asked;
use crate::settings::Settings;

pub(super) struct Context {
    pub(super) settings: Settings,
    pub(super) asked: Asked,
}

impl Context {
    /// Remembers a restored text, so that when it comes back as history it is sent as the model
    /// wrote it.
    pub(super) async fn remember_text(&self, written: &str, shown: &str) -> Result<(), Error> {
        self.settings.memory.add_text(written, shown);
        match &self.settings.session {
            Some(session) if written != shown && Tree::parse(written).is_ok() => {
                Ok(session.mark_shown(&JsonText(written)).await?)
            }
            Some(session) if written != shown => Ok(session.mark_shown(written).await?),
            _ => Ok(()),
        }
    }

    /// The arguments as the tool with this name gets them.
    pub(super) async fn arguments(
        &self,
        name: &str,
        written: &str,
        syntax: Syntax,
    ) -> Result<String, Error> {
        let mut shown = written.to_owned();
        if let Some((session, options)) = self.settings.for_tool(name) {
            let options = options.recipient(Recipient::new("", World::Open));
            let restored = match syntax {
                Syntax::Json => session.restore_latest(&JsonText(written), &options).await,
                Syntax::Text => session.restore_latest(written, &options).await,
            };
            match restored {
                Ok(restored) => shown = restored,
                Err(ig_privacy::Error::Json { .. } | ig_privacy::Error::ChangesMeaning(_)) => {}
                Err(error) => return Err(error.into()),
            }
        }
        self.settings.memory.add_arguments(written, &shown);
        Ok(shown)
    }

    /// Restores the whole arguments of a call, be they an object or a string.
    pub(super) async fn whole_call(
        &self,
        name: &str,
        arguments: Option<Node<'_>>,
        syntax: Syntax,
        edits: &mut Edits,
    ) -> Result<(), Error> {
        let Some(arguments) = arguments else { return Ok(()) };
        match arguments.string_text() {
            Some(text) => edits.set_text(arguments, &self.arguments(name, &text, syntax).await?),
            None => {
                let shown = self.arguments(name, arguments.source(), Syntax::Json).await?;
                edits.replace(arguments.span(), shown);
            }
        }
        Ok(())
    }

    /// Restores a citation of `written`: its titles and quotes, and where in the text it belongs.
    pub(super) fn citation(
        &self,
        citation: Node<'_>,
        written: &str,
        edits: &mut Edits,
    ) -> Result<(), Error> {
        let Some((session, options)) = self.settings.for_person() else { return Ok(()) };
        // The provider checks such a citation when it comes back.
        if citation.get("encrypted_index").is_some() {
            return Ok(());
        }
        let citation = citation.get("url_citation").unwrap_or(citation);
        for key in ["cited_text", "document_title", "title"] {
            if let Some(string) = citation.string(key) {
                edits.set_text(string, &session.restore(&*citation.text_of(key), &options)?);
            }
        }
        for index in ["start_index", "end_index"].into_iter().filter_map(|key| citation.get(key)) {
            let Some(count) = index.source().parse().ok() else { continue };
            let before: String = written.chars().take(count).collect();
            let past_the_end = count - before.chars().count();
            let shown = session.restore(&before, &options)?.chars().count();
            edits.replace(index.span(), shown.saturating_add(past_the_end).to_string());
        }
        Ok(())
    }
}

/// What a call's arguments are written in.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Syntax {
    #[default]
    Json,
    /// The input of a custom tool.
    Text,
}
