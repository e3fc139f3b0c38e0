//! Reads the members of a client's object one by one, and rejects those that are left over.

use std::borrow::Cow;

use ig_core::ErrorCode;
use serde_json::value::RawValue;

use super::error::InvalidMessage;
use crate::json::RawObject;

pub(super) type Member<'a> = (Cow<'a, str>, &'a RawValue);

/// The members of an object that nothing has taken yet.
pub(super) struct MemberReader<'a> {
    unread: Vec<Member<'a>>,
    taken: Vec<&'static str>,
    /// The code of each refusal.
    code: ErrorCode,
}

impl<'a> MemberReader<'a> {
    pub(super) fn new(members: Vec<Member<'a>>, code: ErrorCode) -> Self {
        Self { unread: members, taken: Vec::new(), code }
    }

    pub(super) fn take(&mut self, key: &'static str) -> Option<&'a RawValue> {
        self.taken.push(key);
        let position = self.unread.iter().position(|(name, _)| name == key)?;
        Some(self.unread.swap_remove(position).1)
    }

    pub(super) fn take_unless_null(&mut self, key: &'static str) -> Option<&'a RawValue> {
        self.take(key).filter(|value| value.get() != "null")
    }

    pub(super) fn string(
        &mut self,
        key: &'static str,
    ) -> Result<Option<Cow<'a, str>>, InvalidMessage> {
        #[derive(serde::Deserialize)]
        struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

        let Some(value) = self.take_unless_null(key) else { return Ok(None) };
        match serde_json::from_str(value.get()) {
            Ok(Text(text)) => Ok(Some(text)),
            Err(_) => Err(self.refuse(format_args!("{key:?} must be a string"))),
        }
    }

    pub(super) fn raw_object(
        &mut self,
        key: &'static str,
    ) -> Result<Option<&'a RawValue>, InvalidMessage> {
        match self.take_unless_null(key) {
            Some(value) if !value.get().starts_with('{') => {
                Err(self.refuse(format_args!("{key:?} must be an object")))
            }
            value => Ok(value),
        }
    }

    pub(super) fn object(
        &mut self,
        key: &'static str,
    ) -> Result<Option<RawObject<'a>>, InvalidMessage> {
        Ok(self.raw_object(key)?.map(RawObject::known))
    }

    /// Reads a name, and rejects one that a server might interpret as a different name.
    pub(super) fn name(
        &mut self,
        key: &'static str,
        max_bytes: usize,
    ) -> Result<String, InvalidMessage> {
        let problem = match self.string(key)?.filter(|name| !name.is_empty()) {
            None => "is required".into(),
            Some(name) if name.len() > max_bytes => {
                format!("is longer than the limit of {max_bytes} bytes")
            }
            Some(name) if is_plain(&name) => return Ok(name.into()),
            Some(_) => "has a control character or white space around it".into(),
        };
        Err(self.refuse(format_args!("params.{key} {problem}")))
    }

    /// Ignores the unread members, except that it rejects a known key in a different case.
    pub(super) fn finish_leniently(mut self) -> Result<(), InvalidMessage> {
        let taken = &self.taken;
        self.unread.retain(|(key, _)| taken.iter().any(|known| unicase::eq(*known, &**key)));
        self.finish()
    }

    /// Rejects any unread member, which includes a known key in a different case.
    pub(super) fn finish(self) -> Result<(), InvalidMessage> {
        match self.unread.first() {
            Some((key, _)) => Err(self.refuse(format_args!("unknown key {key:?}"))),
            None => Ok(()),
        }
    }

    pub(super) fn refuse(&self, reason: impl ToString) -> InvalidMessage {
        InvalidMessage::new(self.code, reason)
    }
}

/// Whether a name stays the same for a server that trims it, or stops at a NUL.
pub(super) fn is_plain(name: &str) -> bool {
    name.trim() == name && !name.contains(char::is_control)
}
