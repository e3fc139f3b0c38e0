//! Helpers for programs that protect a whole conversation again on every turn.

use ig_core::SecretString;
use ig_core::crypto::sha256;

use crate::loose::{self, all_placeholders};
use crate::passage::{Edit, Passage};
use crate::restore::{may_hold_a_marker, words_shown};
use crate::vault::{Entry, Note, NoteKind, WaitMode};
use crate::{Content, Error, Origin, Session};

/// Prompt text that explains placeholders to a model.
///
/// Its example is not a valid placeholder, so a model that repeats it refers to no value.
pub const ABOUT_PLACEHOLDERS: &str = "Personal data and secrets are replaced by placeholders of the form \
    [TYPE_id], such as [EMAIL_...], and each always stands for the same value. Wherever you need \
    that value, in a tool's arguments or in your answer, copy its placeholder exactly, with its \
    brackets, and the real value is put back where that is allowed. Never alter, shorten or make \
    up a placeholder, and do not try to guess what it hides.";

impl Session {
    /// Returns a session of the same scope for protecting a conversation's history.
    ///
    /// In other input, an unknown opaque placeholder is treated as ordinary text from then on. In a
    /// history, the model may have invented it, or it may belong to a secret that was forgotten. So
    /// it stays unknown, and a tool call that contains it is still refused.
    #[must_use]
    pub fn for_chat(&self) -> Self {
        Self { is_for_chat: true, ..self.clone() }
    }

    /// Gives the values that the user typed [the user's origin](Origin::is_user).
    ///
    /// `protected` is this session's output for `typed`. A placeholder that the user typed does not
    /// get this origin.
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

    /// Records that a person is shown `content` with its real values, and may send that text back.
    ///
    /// A scope recognises a known value only as a whole word, and a short or common one only by its
    /// label. So it records each word of `content` in which it would otherwise miss a value.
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

    /// Adds brackets to each bare placeholder of this scope in a model's output, so that `EMAIL_1`
    /// becomes `[EMAIL_1]`.
    ///
    /// In other text such a word may occur by chance, so `protect` would treat it as a literal.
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

    /// Returns a hash of the values behind the placeholders in `protected`.
    ///
    /// A cached protected text is valid while this hash stays the same. It changes when the scope
    /// ends.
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
