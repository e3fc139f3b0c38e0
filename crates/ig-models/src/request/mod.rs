//! Protects a request. Pieces that were sent before are sent again in the same form.

mod additions;
mod keys;
mod layout;
mod piece;

use std::sync::Arc;

pub(crate) use additions::Asked;
use ig_core::crypto::sha256;
use ig_privacy::json::Tree;
use ig_privacy::{Action, EntityType, JsonText, PolicyConfig, Session};
use layout::Layout;
use piece::{Author, Form, Opened, Piece};

use crate::api::Api;
use crate::error::Error;
use crate::json::{Edits, Read, only_object, unquoted};
use crate::memory::{Hash, Sent};
use crate::settings::Settings;

/// These types stay visible in URLs, because a provider needs them to fetch a file, as with the
/// signature of a presigned URL.
const PUBLIC_IN_ADDRESSES: [EntityType; 3] =
    [EntityType::IP_ADDRESS, EntityType::API_KEY, EntityType::JWT];

pub(crate) struct Protected {
    pub(crate) body: String,
    pub(crate) model: String,
    pub(crate) prompt: Option<String>,
    pub(crate) is_fetched_later: bool,
    pub(crate) asked: Asked,
}

/// One request on its way out.
struct Request<'a> {
    settings: &'a Settings,
    api: Api,
    body: &'a str,
}

/// A piece, and how far it has come.
struct Slot<'a> {
    piece: Piece<'a>,
    /// Its key in the memory, if it is part of the conversation's history.
    key: Option<Hash>,
    sent: Option<Arc<Sent>>,
}

pub(crate) async fn protect(settings: &Settings, api: Api, body: &str) -> Result<Protected, Error> {
    let body = &*settings.without_secrets(body).map_err(unreadable)?;
    let tree = Tree::parse(body).map_err(|error| unreadable(error.into()))?;
    let root = only_object(&tree).ok_or(Error::Request("it is not one JSON object"))?;
    if let Some(session) = &settings.session {
        // Another process may have just issued the placeholders in a tool's result.
        session.refresh().await?;
    }
    let request = Request { settings, api, body };
    let mut slots = request.slots(Layout::of(root));
    request.protect_new(&mut slots).await?;

    let mut edits = Edits::default();
    for slot in &slots {
        if let Some(json) = slot.sent.as_ref().and_then(|sent| sent.json.clone()) {
            edits.replace(slot.piece.span.clone(), json);
        }
    }
    let asked = Asked::read(api, root, body, &mut edits);
    if settings.session.is_some() {
        additions::add_note(api, root, &mut edits);
    }
    Ok(Protected {
        body: edits.apply(body).into_owned(),
        model: root.text_of("model").into(),
        prompt: latest_prompt(&slots),
        is_fetched_later: root.is_true("background") && !root.is_true("stream"),
        asked,
    })
}

impl<'a> Request<'a> {
    /// Looks up the history in the memory. Everything after the model's last message is always
    /// scanned, so that values which the scope has learnt since are hidden there.
    fn slots(&self, layout: Layout<'a>) -> Vec<Slot<'a>> {
        let last_of_model = layout.turns.iter().rposition(|piece| piece.author == Author::Model);
        let start = [self.settings.provider.as_bytes(), &[self.is_from_user().into()]].concat();
        let mut key = sha256(&start);
        let mut slots = Vec::with_capacity(layout.turns.len() + layout.settings.len());
        for (position, piece) in layout.turns.into_iter().enumerate() {
            let source = sha256(piece.source(self.body).as_bytes());
            key = sha256(&[&key[..], &source, &[piece.author.tag(), piece.form as u8]].concat());
            let is_history = last_of_model.is_some_and(|last| position <= last);
            let sent = is_history.then(|| self.sent_before(key, &piece)).flatten();
            slots.push(Slot { piece, key: Some(key), sent });
        }
        slots.extend(layout.settings.into_iter().map(|piece| Slot {
            piece,
            key: None,
            sent: None,
        }));
        slots
    }

    fn sent_before(&self, key: Hash, piece: &Piece<'_>) -> Option<Arc<Sent>> {
        let sent = self.settings.memory.sent(key)?;
        let json = sent.json.as_deref().unwrap_or(piece.source(self.body));
        (self.meaning_of(json) == sent.meaning).then_some(sent)
    }

    /// Fills every slot that is still empty.
    async fn protect_new(&self, slots: &mut [Slot<'a>]) -> Result<(), Error> {
        let mut new = Vec::new();
        for slot in slots.iter_mut().filter(|slot| slot.sent.is_none()) {
            match slot.piece.open(self.body, self.settings)? {
                Some(opened) => new.push((slot, opened)),
                None => self.fill(slot, None, None),
            }
        }
        let protected = self.search(&new).await?;
        for ((slot, opened), protected) in new.into_iter().zip(protected) {
            // Do not cache such a piece. The vault does not store a blocked value, so it is learnt
            // only by finding it again, and placeholders in base64 cannot be checked later.
            let has_changed = protected != opened.json;
            if has_changed && (protected.contains("[BLOCKED_") || slot.piece.form == Form::File) {
                slot.key = None;
            }
            let json = slot.piece.close(self.body, &opened, protected);
            let typed = self.note_author(&slot.piece, &json).await?;
            let json = (json != slot.piece.source(self.body)).then_some(json);
            self.fill(slot, json, typed);
        }
        Ok(())
    }

    /// Protects the pieces together, so that a value in any of them is caught in all.
    async fn search(&self, new: &[(&mut Slot<'a>, Opened<'_>)]) -> Result<Vec<String>, Error> {
        let Some(session) = &self.settings.session else {
            return Ok(new.iter().map(|(_, opened)| opened.json.to_string()).collect());
        };
        let mut texts = Vec::new();
        let mut addresses = Vec::new();
        for (slot, opened) in new {
            let list = if slot.piece.form == Form::Address { &mut addresses } else { &mut texts };
            list.push(JsonText(&opened.json));
        }
        let mut texts = session.protect_all(&texts).await?.into_iter();
        let mut addresses = protect_addresses(session, &addresses).await?.into_iter();
        let in_order = new.iter().map(|(slot, _)| {
            if slot.piece.form == Form::Address { addresses.next() } else { texts.next() }
        });
        in_order.collect::<Option<_>>().ok_or(Error::Request("a part of it was lost"))
    }

    /// Notes who wrote the piece, which has become `json`. Returns what the user typed of it.
    async fn note_author(&self, piece: &Piece<'_>, json: &str) -> Result<Option<String>, Error> {
        let memory = &self.settings.memory;
        match (piece.author, piece.form) {
            (Author::User(_), _) => return self.note_typed(&piece.text(), json).await,
            (Author::Model, Form::Arguments) => memory.add_arguments(&piece.text(), &piece.text()),
            (Author::Model | Author::Tool, Form::Value) => memory.add_foreign(&piece.text()),
            _ => {}
        }
        Ok(None)
    }

    async fn note_typed(&self, text: &str, json: &str) -> Result<Option<String>, Error> {
        if !self.is_from_user() {
            return Ok(None);
        }
        let typed = self.settings.memory.own_words(text);
        if typed.trim().is_empty() {
            return Ok(None);
        }
        let protected =
            if typed == text { unquoted(json) } else { self.settings.protect_text(&typed).await? };
        if let Some(session) = &self.settings.session {
            session.mark_typed(&typed, &protected).await?;
        }
        Ok(Some(protected))
    }

    fn fill(&self, slot: &mut Slot<'_>, json: Option<String>, typed: Option<String>) {
        let meaning = self.meaning_of(json.as_deref().unwrap_or(slot.piece.source(self.body)));
        let sent = Arc::new(Sent { json, meaning, typed });
        if let Some(key) = slot.key {
            self.settings.memory.add_sent(key, Arc::clone(&sent));
        }
        slot.sent = Some(sent);
    }

    fn meaning_of(&self, json: &str) -> Hash {
        self.settings.session.as_ref().map(|session| session.meaning_of(json)).unwrap_or_default()
    }

    /// Whether user messages count as typed by the user. A host may send any text as a user message
    /// just to count its tokens.
    fn is_from_user(&self) -> bool {
        self.settings.person.is_some() && self.api != Api::CountTokens
    }
}

async fn protect_addresses(session: &Session, urls: &[JsonText<'_>]) -> Result<Vec<String>, Error> {
    if urls.is_empty() {
        return Ok(Vec::new());
    }
    let open = |layer: PolicyConfig, entity| layer.action(entity, Action::Public);
    let layer = PUBLIC_IN_ADDRESSES.into_iter().fold(PolicyConfig::new(), open);
    let policy = session.policy().layered(layer);
    Ok(session.with_policy(policy.as_ref().unwrap_or(session.policy())).protect_all(urls).await?)
}

/// What the user typed in the last message in which they typed anything.
fn latest_prompt(slots: &[Slot<'_>]) -> Option<String> {
    fn typed<'s>(slot: &'s Slot<'_>) -> Option<&'s str> {
        slot.sent.as_ref()?.typed.as_deref()
    }
    let latest = slots.iter().rfind(|slot| typed(slot).is_some())?;
    let message = slots.iter().filter(|slot| slot.piece.author == latest.piece.author);
    Some(Vec::from_iter(message.filter_map(typed)).join("\n"))
}

fn unreadable(error: Error) -> Error {
    match error {
        Error::Privacy(ig_privacy::Error::Json { .. }) => Error::Request("it is not valid JSON"),
        other => other,
    }
}
