//! How placeholders and blocked markers are written and recognised.

use std::{fmt, ops::Range};

use ig_privacy_traits::EntityType;
use serde::{Deserialize, Serialize};

const BLOCKED: &str = "BLOCKED_";
const OPAQUE_DIGITS: usize = 10;

/// The longest placeholder, in bytes.
pub(crate) const MAX_LEN: usize = "[_]".len() + EntityType::MAX_LEN + OPAQUE_DIGITS;

/// How the placeholders of a scope are told apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PlaceholderStyle {
    /// `[EMAIL_1]`, counted for each type. Small models copy these well, but can guess them.
    #[default]
    Sequential,
    /// `[EMAIL_3f9a1c0b7e]`, from a keyed hash. A model can name only those that it was shown.
    Opaque,
}

/// The text that stands for one value in one scope, such as `[EMAIL_1]`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Placeholder {
    pub(crate) entity: EntityType,
    pub(crate) id: Id,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Id {
    Number(u32),
    Opaque([u8; OPAQUE_DIGITS]),
}

/// Text in square brackets that has the form of something that we write.
pub(crate) enum Marker {
    Placeholder(Placeholder),
    Blocked,
}

impl Placeholder {
    /// The type of the value.
    pub fn entity(&self) -> EntityType {
        self.entity
    }

    pub(crate) fn write(&self, out: &mut String) {
        let mut digits = itoa::Buffer::new();
        let id = match &self.id {
            Id::Number(number) => digits.format(*number),
            Id::Opaque(hex) => str::from_utf8(hex).unwrap_or_default(),
        };
        out.extend(["[", self.entity.as_str(), "_", id, "]"]);
    }
}

impl fmt::Display for Placeholder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.write(&mut text);
        f.pad(&text)
    }
}

impl fmt::Debug for Placeholder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

// An id never has nine or more digits in a row, so that no phone, card or social security number
// can pass as one.
impl Id {
    pub(crate) fn number(number: u64) -> Option<Self> {
        u32::try_from(number).ok().filter(|number| *number < 100_000_000).map(Self::Number)
    }

    pub(crate) fn from_hash(hash: &[u8; 32]) -> Option<Self> {
        let bits = hash.iter().take(5).fold(0, |bits, byte| bits << 8 | u64::from(*byte));
        Self::opaque(&format!("{bits:010x}"))
    }

    fn opaque(text: &str) -> Option<Self> {
        let hex: [u8; OPAQUE_DIGITS] = text.as_bytes().try_into().ok()?;
        let is_hex = hex.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        let has_long_number = hex.split(u8::is_ascii_lowercase).any(|digits| digits.len() >= 9);
        (is_hex && !has_long_number).then_some(Self::Opaque(hex))
    }

    fn parse(text: &str) -> Option<Self> {
        match text.len() {
            OPAQUE_DIGITS => Self::opaque(text),
            _ if text.starts_with('0') => None,
            _ => Self::number(text.parse().ok()?),
        }
    }
}

pub(crate) fn write_blocked(entity: EntityType, out: &mut String) {
    out.extend(["[", BLOCKED, entity.as_str(), "]"]);
}

pub(crate) fn can_be_inside(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Every marker in `text`, in order.
pub(crate) fn markers(text: &str) -> impl Iterator<Item = (Range<usize>, Marker)> {
    // Most texts are a word or two, for which a vector search is the slow way.
    let is_plain = text.len() < 16 && !text.bytes().any(|byte| byte == b'[');
    let starts = (!is_plain).then(|| memchr::memchr_iter(b'[', text.as_bytes()));
    starts.into_iter().flatten().filter_map(|start| {
        let rest = text.get(start + 1..)?;
        let len = rest.bytes().take(MAX_LEN).position(|byte| !can_be_inside(byte))?;
        let (inside, after) = rest.split_at_checked(len)?;
        let marker = after.starts_with(']').then(|| parse(inside))??;
        Some((start..start + len + 2, marker))
    })
}

/// Every placeholder in `text`, in order, whoever wrote it.
pub(crate) fn placeholders(text: &str) -> impl Iterator<Item = (Range<usize>, Placeholder)> {
    markers(text).filter_map(|(range, marker)| match marker {
        Marker::Placeholder(placeholder) => Some((range, placeholder)),
        Marker::Blocked => None,
    })
}

fn parse(inside: &str) -> Option<Marker> {
    if let Some(name) = inside.strip_prefix(BLOCKED) {
        return name.parse::<EntityType>().is_ok().then_some(Marker::Blocked);
    }
    let (name, id) = inside.rsplit_once('_')?;
    Some(Marker::Placeholder(Placeholder { entity: name.parse().ok()?, id: Id::parse(id)? }))
}
