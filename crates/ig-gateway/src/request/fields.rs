use std::borrow::Cow;

use ig_core::ErrorCode::{self, InvalidParams, InvalidRequest};
use ig_core::strict::Members;
use serde_json::value::RawValue;

use crate::verdict::Denial;

pub(super) type Member<'a> = (Cow<'a, str>, &'a RawValue);

/// The members of an object that nothing has taken yet.
pub(super) struct Fields<'a> {
    members: Vec<Member<'a>>,
    code: ErrorCode,
    taken: Vec<&'static str>,
}

impl<'a> Fields<'a> {
    pub(super) fn envelope(members: Vec<Member<'a>>) -> Self {
        Self { members, code: InvalidRequest, taken: Vec::new() }
    }

    pub(super) fn params(params: Option<&'a RawValue>) -> Result<Self, Denial> {
        let members: Option<Members<'a, _>> =
            serde_json::from_str(params.unwrap_or(RawValue::NULL).get())
                .map_err(|_| Denial::refused(InvalidParams, "\"params\" must be an object"))?;
        Ok(Self {
            members: members.map_or_else(Vec::new, |Members(all)| all),
            code: InvalidParams,
            taken: Vec::new(),
        })
    }

    pub(super) fn take(&mut self, key: &'static str) -> Option<&'a RawValue> {
        self.taken.push(key);
        let position = self.members.iter().position(|(name, _)| name == key)?;
        Some(self.members.swap_remove(position).1)
    }

    pub(super) fn string(&mut self, key: &'static str) -> Result<Option<String>, Denial> {
        serde_json::from_str(self.take(key).unwrap_or(RawValue::NULL).get())
            .map_err(|_| self.refuse(format_args!("{key:?} must be a string")))
    }

    pub(super) fn object(&mut self, key: &'static str) -> Result<Option<&'a RawValue>, Denial> {
        match self.take(key).filter(|value| value.get() != "null") {
            Some(value) if !value.get().starts_with('{') => {
                Err(self.refuse(format_args!("{key:?} must be an object")))
            }
            value => Ok(value),
        }
    }

    /// A string that a server could not take for another, as it might by trimming it or stopping at a NUL.
    pub(super) fn name(&mut self, key: &'static str, limit: usize) -> Result<String, Denial> {
        let name = self.string(key)?.unwrap_or_default();
        let problem = if name.is_empty() {
            "is required".into()
        } else if name.len() > limit {
            format!("is longer than the limit of {limit} bytes")
        } else if name.trim() != name || name.contains(char::is_control) {
            "has a control character or white space around it".into()
        } else {
            return Ok(name);
        };
        Err(self.refuse(format_args!("params.{key} {problem}")))
    }

    /// Drops what is left, and refuses only another spelling of a key that was taken.
    pub(super) fn finish_leniently(mut self) -> Result<(), Denial> {
        let taken = &self.taken;
        self.members.retain(|(key, _)| taken.iter().any(|known| unicase::eq(*known, &**key)));
        self.finish()
    }

    /// Refuses what is left, which covers every other spelling of a key that was taken.
    pub(super) fn finish(self) -> Result<(), Denial> {
        match self.members.first() {
            Some((key, _)) => Err(self.refuse(format_args!("unknown key {key:?}"))),
            None => Ok(()),
        }
    }

    pub(super) fn refuse(&self, reason: impl ToString) -> Denial {
        Denial::refused(self.code, reason)
    }
}
