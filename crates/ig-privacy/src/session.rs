use std::collections::HashSet;
use std::sync::Arc;
use std::{fmt, slice};

use crate::field::Classifier;
use crate::loose::{self, LooseSpelling, all_placeholders};
use crate::passage::{Passage, Syntax};
use crate::placeholder::placeholders;
use crate::protect::Protector;
use crate::vault::{Note, Request, Scope, WaitMode};
use crate::{
    AuditEvent, Content, Echoes, Error, Occurrence, Placeholder, Policy, RestoreOptions, Revealed,
    Schema, Source, StreamRestorer, Summary, occurrence, restore,
};

/// A handle on one scope, with one policy. All sessions of a scope share its values.
#[derive(Clone)]
pub struct Session {
    pub(crate) scope: Arc<Scope>,
    pub(crate) policy: Policy,
    pub(crate) schema: Option<Schema>,
    pub(crate) source: Option<Arc<Source>>,
    pub(crate) is_for_chat: bool,
}

impl Session {
    /// The scope's name.
    pub fn scope(&self) -> &str {
        &self.scope.name
    }

    /// The policy in force.
    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// The same scope under another policy.
    #[must_use]
    pub fn with_policy(&self, policy: &Policy) -> Self {
        Self { policy: policy.clone(), ..self.clone() }
    }

    /// The same scope, for JSON that `schema` describes.
    #[must_use]
    pub fn with_schema(&self, schema: &Schema) -> Self {
        Self { schema: Some(schema.clone()), ..self.clone() }
    }

    /// The same scope, for a tool's result. [`Source`] says what that changes.
    #[must_use]
    pub fn with_source(&self, source: Source) -> Self {
        Self { source: Some(Arc::new(source)), ..self.clone() }
    }

    /// The tool whose results it protects, if it was given one.
    pub fn source(&self) -> Option<&Source> {
        self.source.as_deref()
    }

    /// Replaces personal data with placeholders, and secrets with blocked markers.
    ///
    /// It returns once the store has every new value, so what it returns can always be restored.
    ///
    /// ```
    /// # use ig_privacy::*;
    /// # let session = Privacy::new()?.session("chat");
    /// # pollster::block_on(async {
    /// assert_eq!(session.protect("Mail ines@fernmail.net").await?, "Mail [EMAIL_1]");
    /// # Ok::<(), Box<dyn std::error::Error>>(()) })?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `content` should be JSON and is not, a detector fails, or the store fails. None of
    /// `content` may be passed on after an error.
    pub async fn protect<C: Content + ?Sized>(&self, content: &C) -> Result<C::Output, Error> {
        protect(self.protector(WaitMode::AsTask), content).await
    }

    /// As [`protect`](Self::protect), for the parts of one message. A value in any of them is caught
    /// in all, and they share one write to the store.
    ///
    /// ```
    /// # use ig_privacy::*;
    /// # let session = Privacy::new()?.session("chat");
    /// # pollster::block_on(async {
    /// let safe = session.protect_all(&["I typed tr0ub4dor", "password=tr0ub4dor"]).await?;
    /// assert_eq!(safe, ["I typed [BLOCKED_PASSWORD]", "password=[BLOCKED_PASSWORD]"]);
    /// # Ok::<(), Box<dyn std::error::Error>>(()) })?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`protect`](Self::protect), if any part fails.
    pub async fn protect_all<C: Content>(&self, parts: &[C]) -> Result<Vec<C::Output>, Error> {
        let sources = parts.iter().map(C::source).collect::<Result<Vec<_>, _>>()?;
        let mut passages: Vec<_> = sources.iter().map(|source| Passage::of::<C>(source)).collect();
        self.protector(WaitMode::AsTask).protect(&mut passages).await?;
        parts.iter().zip(passages).map(|(part, passage)| part.rebuild(passage.text)).collect()
    }

    /// Like [`protect_all`](Self::protect_all), but takes ownership of [JSON
    /// texts](crate::JsonText).
    ///
    /// An unchanged text is returned without a copy, and a changed one is freed as soon as it is
    /// replaced.
    ///
    /// # Errors
    ///
    /// As for [`protect`](Self::protect), if any part fails.
    pub async fn protect_json_texts(&self, parts: Vec<String>) -> Result<Vec<String>, Error> {
        let passage = |json: String| Passage { text: json.into(), syntax: Syntax::Json };
        let mut passages: Vec<_> = parts.into_iter().map(passage).collect();
        self.protector(WaitMode::AsTask).protect(&mut passages).await?;
        Ok(passages.into_iter().map(|passage| passage.text.into_owned()).collect())
    }

    /// As [`protect`](Self::protect), without the asynchronous detectors. Values that they found
    /// earlier in this scope are still caught.
    ///
    /// It blocks the thread while the store takes a new value, since only the store can say which
    /// number is free. The in-memory store answers at once.
    ///
    /// ```
    /// # use ig_privacy::*;
    /// # let session = Privacy::new()?.session("chat");
    /// assert_eq!(session.protect_sync("Mail ines@fernmail.net")?, "Mail [EMAIL_1]");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`protect`](Self::protect).
    pub fn protect_sync<C: Content + ?Sized>(&self, content: &C) -> Result<C::Output, Error> {
        let protector = self.protector(WaitMode::Blocking).without_async_detectors();
        pollster::block_on(protect(protector, content))
    }

    /// Puts back the values that `options` grant. Placeholders that this process has neither issued
    /// nor [read from the store](Self::refresh) stay as they are.
    ///
    /// It does not block, unless `options` name a [`Recipient`](crate::Recipient) and a value is
    /// restored where it could not be recognised again. Then it blocks the thread while that is
    /// recorded in the store.
    ///
    /// A placeholder that the scope issued is also restored when written as `\[EMAIL_1\]`, as
    /// `[EMAIL\_1]`, or as the whole word `EMAIL_1`.
    ///
    /// ```
    /// # use ig_privacy::*;
    /// # let session = Privacy::new()?.session("chat");
    /// session.protect_sync("ines@fernmail.net")?;
    /// let mailer = RestoreOptions::allow([EntityType::EMAIL]);
    /// assert_eq!(session.restore("To [EMAIL_1]", &mailer)?, "To ines@fernmail.net");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `content` should be JSON and is not, or holds what
    /// [`Withheld::Refuse`](crate::Withheld::Refuse) or a [`Recipient`](crate::Recipient) refuses.
    pub fn restore<C: Content + ?Sized>(
        &self,
        content: &C,
        options: &RestoreOptions,
    ) -> Result<C::Output, Error> {
        let source = content.source()?;
        let mut passage = Passage::of::<C>(&source);
        let notes = self.restore_in(&mut passage, options)?;
        if !notes.is_empty() {
            pollster::block_on(self.scope.add_notes(notes, WaitMode::Blocking))?;
        }
        content.rebuild(passage.text)
    }

    /// Like [`restore`](Self::restore), but first calls [`refresh`](Self::refresh) if `content` has
    /// a placeholder that this process does not know, or if the last refresh was over a second ago.
    ///
    /// ```
    /// # use ig_privacy::*;
    /// # let session = Privacy::new()?.session("chat");
    /// # pollster::block_on(async {
    /// session.protect_sync("ines@fernmail.net")?;
    /// let restored = session.restore_latest("[EMAIL_1]", &RestoreOptions::trusted()).await?;
    /// assert_eq!(restored, "ines@fernmail.net");
    /// # Ok::<(), Box<dyn std::error::Error>>(()) })?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`restore`](Self::restore), and if the store fails.
    pub async fn restore_latest<C: Content + ?Sized>(
        &self,
        content: &C,
        options: &RestoreOptions,
    ) -> Result<C::Output, Error> {
        let source = content.source()?;
        let mentioned = self.placeholders_in(&Passage::of::<C>(&source))?;
        if !mentioned.is_empty() {
            self.scope.mark_used();
            let is_known =
                mentioned.iter().all(|placeholder| self.scope.ledger().is_taken(placeholder));
            if is_known {
                self.scope.load(WaitMode::AsTask).await?
            } else {
                self.scope.catch_up(WaitMode::AsTask).await?
            }
        }
        let mut passage = Passage::of::<C>(&source);
        let notes = self.restore_in(&mut passage, options)?;
        if !notes.is_empty() {
            Box::pin(self.scope.add_notes(notes, WaitMode::AsTask)).await?;
        }
        content.rebuild(passage.text)
    }

    fn restore_in(
        &self,
        passage: &mut Passage<'_>,
        options: &RestoreOptions,
    ) -> Result<Vec<Note>, Error> {
        restore::restore(&self.scope, &self.policy.0, slice::from_mut(passage), options)
            .map(|outcome| outcome.notes)
    }

    /// The placeholders in `content` that stand for values, with their places and origins.
    ///
    /// # Errors
    ///
    /// Fails if `content` should be JSON, and is not.
    pub fn occurrences<C: Content + ?Sized>(&self, content: &C) -> Result<Vec<Occurrence>, Error> {
        occurrence::find(&self.scope.ledger(), &Passage::of::<C>(&content.source()?))
    }

    /// Returns the placeholders that any process may have issued. A word such as `UTF_8` is left
    /// out.
    fn placeholders_in(&self, passage: &Passage<'_>) -> Result<Vec<Placeholder>, Error> {
        let mut found = Vec::new();
        if !restore::may_hold_a_marker(&passage.text) {
            return Ok(found);
        }
        passage.walk::<()>(None, |leaf, _| {
            found.extend(placeholders(&leaf.text).map(|(_, placeholder)| placeholder));
            for LooseSpelling { placeholder, has_brackets, .. } in loose::spellings(&leaf.text) {
                if has_brackets
                    || !placeholder.is_numbered()
                    || self.policy.knows(placeholder.entity)
                {
                    found.push(placeholder);
                }
            }
            Ok(())
        })?;
        Ok(found)
    }

    /// Restores a text for a person to read: every value, but none [in a link's
    /// address](RestoreOptions::outside_links).
    ///
    /// # Errors
    ///
    /// Fails if the scope cannot be read from the store.
    pub async fn reveal(&self, text: &str) -> Result<Revealed, Error> {
        self.refresh().await?;
        let options = RestoreOptions::trusted().outside_links();
        let mut passage = Passage::of::<str>(text);
        let passages = slice::from_mut(&mut passage);
        let events = restore::restore(&self.scope, &self.policy.0, passages, &options)?.events;
        Ok(Revealed::new(passage.text.into_owned(), &events))
    }

    /// A detector of the values that the placeholders in `content` stand for.
    ///
    /// ```
    /// # use ig_privacy::*;
    /// # let session = Privacy::new()?.session("chat");
    /// session.protect_sync("Ring +44 20 7946 0321")?;
    /// let echoes = PolicyConfig::new().detector(session.echoes_of("[PHONE_1]")?);
    /// let watchful = session.with_policy(&session.policy().layered(echoes)?);
    /// assert_eq!(watchful.protect_sync("x+44 20 7946 0321y")?, "x[PHONE_1]y");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `content` should be JSON and is not.
    pub fn echoes_of<C: Content + ?Sized>(&self, content: &C) -> Result<Echoes, Error> {
        Echoes::new(&self.scope.ledger(), &Passage::of::<C>(&content.source()?))
    }

    /// Returns the placeholders in `protected` whose values appear in `original`.
    ///
    /// The author of `original` learns nothing from having these [restored](RestoreOptions::also).
    /// A placeholder that they wrote themselves is left out, as it would let them test a guess.
    pub fn issued_for(&self, original: &str, protected: &str) -> Vec<Placeholder> {
        let mut seen: HashSet<_> = all_placeholders(original).collect();
        let ledger = self.scope.ledger();
        let is_theirs = |placeholder: &Placeholder| {
            seen.insert(*placeholder)
                && ledger
                    .entry(placeholder)
                    .is_some_and(|entry| original.contains(entry.value.expose()))
        };
        placeholders(protected).map(|(_, placeholder)| placeholder).filter(is_theirs).collect()
    }

    /// Reads the scope from the store, unless that was done within the last second.
    ///
    /// Use it to detect a store outage before starting work whose result could not be protected.
    ///
    /// # Errors
    ///
    /// If the store fails, or holds records of the scope that these keys cannot read.
    pub async fn load(&self) -> Result<(), Error> {
        self.scope.mark_used();
        self.scope.load(WaitMode::AsTask).await
    }

    /// Restores a text piece by piece, as a model streams it.
    ///
    /// ```
    /// # use ig_privacy::*;
    /// # let session = Privacy::new()?.session("chat");
    /// session.protect_sync("ines@fernmail.net")?;
    /// let mut stream = session.stream_restorer(RestoreOptions::trusted());
    /// let text = stream.push("To [EMA") + &stream.push("IL_1].") + &stream.flush();
    /// assert_eq!(text, "To ines@fernmail.net.");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn stream_restorer(&self, options: RestoreOptions) -> StreamRestorer {
        StreamRestorer::new(Arc::clone(&self.scope), self.policy.clone(), options)
    }

    /// Restores a JSON text piece by piece, such as the arguments of a tool call that a model streams.
    ///
    /// Each value is escaped for its string, and a number comes back as a number. A key, and a string
    /// that starts as JSON does, are held back until they end. Where the JSON is not valid, it passes
    /// as it is.
    ///
    /// ```
    /// use ig_privacy::{Privacy, RestoreOptions};
    ///
    /// let session = Privacy::new()?.session("chat");
    /// session.protect_sync(&serde_json::json!({"address": "1 Elm St\nLeeds"}))?;
    ///
    /// let mut stream = session.json_stream_restorer(RestoreOptions::trusted());
    /// assert_eq!(stream.push(r#"{"note": "ship to [ADD"#), r#"{"note": "ship to "#);
    /// assert_eq!(stream.push(r#"RESS_1]"}"#), r#"1 Elm St\nLeeds"}"#);
    /// assert_eq!(stream.flush(), "");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn json_stream_restorer(&self, options: RestoreOptions) -> StreamRestorer {
        self.stream_restorer(options).for_json()
    }

    /// Whether `text` holds a placeholder that stands for a value in this scope.
    pub fn has_tokens(&self, text: &str) -> bool {
        self.scope.expire();
        let ledger = self.scope.ledger();
        all_placeholders(text).any(|placeholder| ledger.entry(&placeholder).is_some())
    }

    /// Reads what other processes have added to the scope, or learns that they destroyed it.
    ///
    /// # Errors
    ///
    /// If the store fails, or holds records of the scope that these keys cannot read.
    pub async fn refresh(&self) -> Result<(), Error> {
        self.scope.mark_used();
        self.scope.catch_up(WaitMode::AsTask).await
    }

    /// As [`refresh`](Self::refresh), for a caller that blocks its thread.
    pub(crate) fn refresh_sync(&self) -> Result<(), Error> {
        self.scope.mark_used();
        pollster::block_on(self.scope.catch_up(WaitMode::Blocking))
    }

    /// Waits until all of this process's changes to the scope are in the store.
    ///
    /// Values are stored before `protect` returns. The only pending change is the later expiry that
    /// a `restore` gave the scope, since `restore` does not wait for that write.
    ///
    /// # Errors
    ///
    /// If the store fails, or holds records of the scope that these keys cannot read.
    pub async fn flush(&self) -> Result<(), Error> {
        self.scope.issue(&Request::default(), WaitMode::AsTask).await.map(drop)
    }

    /// How many values the scope holds, and what this process has done in it.
    ///
    /// ```
    /// # use ig_privacy::*;
    /// # let session = Privacy::new()?.session("chat");
    /// session.protect_sync("ines@fernmail.net")?;
    /// let summary = serde_json::to_string(&session.summary())?;
    /// assert_eq!(summary, r#"{"values":{"EMAIL":1},"blocked":0,"restored":0,"denied":0}"#);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn summary(&self) -> Summary {
        self.scope.expire();
        let mut summary = self.scope.audit_log().totals.clone();
        for entry in self.scope.ledger().entries() {
            *summary.values.entry(entry.placeholder().entity).or_default() += 1;
        }
        summary
    }

    /// The latest 10,000 things that this process did in the scope, oldest first.
    ///
    /// ```
    /// # use ig_privacy::*;
    /// # let session = Privacy::new()?.session("chat");
    /// session.protect_sync("ines@fernmail.net")?;
    /// let events = serde_json::to_value(session.audit())?;
    /// assert_eq!(events[0]["kind"]["tokenized"], "[EMAIL_1]");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn audit(&self) -> Vec<AuditEvent> {
        self.scope.audit_log().events.iter().cloned().collect()
    }

    pub(crate) fn protector(&self, waiting: WaitMode) -> Protector<'_> {
        Protector::new(&self.scope, &self.policy.0, self.classifier(), waiting)
            .with_source(self.source.as_ref())
            .for_chat(self.is_for_chat)
    }

    pub(crate) fn classifier(&self) -> Classifier<'_> {
        Classifier { paths: &self.policy.0.paths, schema: self.schema.as_ref() }
    }
}

async fn protect<C: Content + ?Sized>(by: Protector<'_>, content: &C) -> Result<C::Output, Error> {
    let source = content.source()?;
    let mut passage = Passage::of::<C>(&source);
    by.protect(slice::from_mut(&mut passage)).await?;
    content.rebuild(passage.text)
}

// Leaves out the scope's name, which often identifies a person.
impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session").field("policy", &self.policy).finish_non_exhaustive()
    }
}
