//! What a program needs that protects a whole conversation again on every turn.

use ig_core::SecretString;
use ig_core::crypto::sha256;

use crate::loose::{self, all_placeholders};
use crate::passage::{Edit, Passage};
use crate::restore::{may_hold_a_marker, words_shown};
use crate::vault::{Entry, Note, NoteKind, WaitMode};
use crate::{Content, Error, Origin, Session};

/// What to tell a model of placeholders. Its example is none, so that a model that repeats it
/// names no value.
pub const ABOUT_PLACEHOLDERS: &str = "Personal data and secrets are replaced by placeholders of the form \
    [TYPE_id], such as [EMAIL_...], and each always stands for the same value. Wherever you need \
    that value, in a tool's arguments or in your answer, copy its placeholder exactly, with its \
    brackets, and the real value is put back where that is allowed. Never alter, shorten or make \
    up a placeholder, and do not try to guess what it hides.";

impl Session {
    /// The same scope, for a conversation's history.
    ///
    /// In other input, an opaque placeholder that stands for nothing is taken for ordinary text from
    /// then on. Here the model may have made it up, or it is that of a secret which has been
    /// forgotten, and a tool must still be refused it.
    #[must_use]
    pub fn for_chat(&self) -> Self {
        Self { is_for_chat: true, ..self.clone() }
    }

    /// Gives the values that the user typed [the user's origin](Origin::is_user). `protected` is what
    /// this session made of `typed`. A placeholder that the user wrote gains nothing.
    ///
    /// ```
    /// # use ig_privacy::*;
    /// # let session = Privacy::new()?.session("chat");
    /// let typed = "Write to ines@fernmail.net";
    /// pollster::block_on(session.mark_typed(typed, &session.protect_sync(typed)?))?;
    /// assert!(session.was_typed("ines@fernmail.net"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the store fails.
    pub async fn mark_typed(&self, typed: &str, protected: &str) -> Result<(), Error> {
        let issued = self.issued_for(typed, protected);
        let notes = {
            let ledger = self.scope.ledger();
            let entries = issued.iter().filter_map(|placeholder| ledger.entry(placeholder));
            let unmarked = entries.filter(|entry| !is_typed(entry));
            unmarked.map(|entry| Note::about(entry, NoteKind::Typed)).collect()
        };
        self.add_notes(notes).await
    }

    /// Whether `value` is exactly one that the user [typed](Self::mark_typed).
    pub fn was_typed(&self, value: &str) -> bool {
        self.scope.ledger().entry_for(value, is_typed).is_some()
    }

    /// Says that a person is shown `content` with its values, and may send that back.
    ///
    /// A scope catches a value only as a whole word, and a short or common one only by its label.
    /// So it learns each word here in which it would miss one.
    ///
    /// # Errors
    ///
    /// If `content` should be JSON and is not, or the store fails.
    pub async fn mark_shown<C: Content + ?Sized>(&self, content: &C) -> Result<(), Error> {
        let mut notes = Vec::new();
        Passage::of::<C>(&content.source()?).walk::<()>(None, |leaf, _| {
            notes.extend(words_shown(&self.policy.0, &self.scope.ledger(), leaf)?);
            Ok(())
        })?;
        self.add_notes(notes).await
    }

    /// A model's own words, with `[EMAIL_1]` for each `EMAIL_1` that this scope issued.
    ///
    /// In any other text such a word may stand by chance, so `protect` would make a literal of it.
    ///
    /// # Errors
    ///
    /// If `content` should be JSON and is not.
    pub fn with_brackets<C: Content + ?Sized>(&self, content: &C) -> Result<C::Output, Error> {
        let source = content.source()?;
        let mut passage = Passage::of::<C>(&source);
        let ledger = self.scope.ledger();
        if ledger.has_numbered_entries() && may_hold_a_marker(&source) {
            let edits = passage.walk(None, |leaf, edits| {
                let bare = loose::spellings(&leaf.text).filter(|it| !it.has_brackets);
                let issued = bare.filter(|it| ledger.entry(&it.placeholder).is_some());
                edits.extend(issued.map(|it| Edit::new(it.range, it.placeholder)));
                Ok(())
            })?;
            passage.apply(&edits, |edit, out| edit.with.write(out))?;
        }
        content.rebuild(passage.text)
    }

    /// A hash of what the placeholders in `protected` stand for. A protected text that you keep is
    /// good for as long as this stays the same, which it does not once the scope has ended.
    pub fn meaning_of(&self, protected: &str) -> [u8; 32] {
        let ledger = self.scope.ledger();
        let entries = all_placeholders(protected).map(|placeholder| ledger.entry(&placeholder));
        let values: Vec<&str> =
            entries.map(|entry| entry.map_or("", |entry| entry.value.expose())).collect();
        sha256(SecretString::from(values.join("\0")).expose().as_bytes())
    }

    async fn add_notes(&self, notes: Vec<Note>) -> Result<(), Error> {
        if notes.is_empty() {
            return Ok(());
        }
        Box::pin(self.scope.add_notes(notes, WaitMode::AsTask)).await
    }
}

fn is_typed(entry: &Entry) -> bool {
    entry.origins().iter().any(Origin::is_user)
}
