//! How placeholders and blocked markers are written and recognised.

use std::fmt;
use std::ops::Range;

use ig_privacy_traits::EntityType;
use serde::{Deserialize, Serialize, Serializer};

const BLOCKED: &str = "BLOCKED_";
const SHORT_DIGITS: usize = 10;
const LONG_DIGITS: usize = 16;

/// How many records of a scope may have a short hash, which a model copies more easily.
///
/// A placeholder from another scope matches one of these 40-bit ids less than once in a billion
/// tries. Two scopes of a million such ids would probably share one, so later records get 64 bits.
const SHORT_HASHES: u64 = 1000;

/// The longest placeholder, in bytes.
pub(crate) const MAX_LEN: usize = "[_]".len() + EntityType::MAX_LEN + LONG_DIGITS;

/// How the placeholders of a scope are told apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum PlaceholderStyle {
    /// `[EMAIL_1]`, numbered per type. Small models copy these well, but can guess them. Every
    /// scope counts from 1, so a placeholder used in the wrong scope refers to the wrong value.
    Sequential,
    /// `[EMAIL_3f9a1c0b7e]`, from a keyed hash of the scope and the value. A model can use only
    /// those that it was shown, and one used in the wrong scope refers to nothing.
    #[default]
    Opaque,
}

/// The text that stands for one value in one scope, such as `[EMAIL_1]`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Placeholder {
    pub(crate) entity: EntityType,
    pub(crate) id: Id,
}

/// The order of the variants is part of the stored format, so it must not change.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Id {
    Number(u32),
    ShortHash([u8; SHORT_DIGITS / 2]),
    LongHash([u8; LONG_DIGITS / 2]),
}

/// Bracketed text in the form of a placeholder or a blocked marker.
pub(crate) enum Marker {
    Placeholder(Placeholder),
    Blocked,
}

impl Placeholder {
    /// The type of the value.
    pub fn entity(&self) -> EntityType {
        self.entity
    }

    /// Whether it has the form that a secret's placeholder has.
    pub(crate) fn may_be_secret(&self) -> bool {
        self.entity.is_credential() && !matches!(self.id, Id::Number(_))
    }

    /// Whether its id is a sequential number, which other text may contain by chance.
    pub(crate) fn is_numbered(&self) -> bool {
        matches!(self.id, Id::Number(_))
    }

    pub(crate) fn write(&self, out: &mut String) {
        out.extend(["[", self.entity.as_str(), "_"]);
        match self.id {
            Id::Number(number) => out.push_str(itoa::Buffer::new().format(number)),
            Id::ShortHash(hash) => write_hex(&hash, out),
            Id::LongHash(hash) => write_hex(&hash, out),
        }
        out.push(']');
    }
}

impl fmt::Display for Placeholder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.write(&mut text);
        f.pad(&text)
    }
}

impl Serialize for Placeholder {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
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

    /// Returns the id for a new record, where `before` is the number of earlier records in its
    /// scope.
    pub(crate) fn from_hash(hash: &[u8; 32], before: u64) -> Option<Self> {
        let digits = if before < SHORT_HASHES { SHORT_DIGITS } else { LONG_DIGITS };
        Self::from_bytes(hash.get(..digits / 2)?)
    }

    pub(crate) fn from_hex(hex: &[u8]) -> Option<Self> {
        let nibble = |digit: u8| match digit {
            b'0'..=b'9' => Some(digit - b'0'),
            b'a'..=b'f' => Some(digit - b'a' + 10),
            _ => None,
        };
        let (pairs, []) = hex.as_chunks() else { return None };
        let mut bytes = [0; LONG_DIGITS / 2];
        for (byte, [high, low]) in bytes.iter_mut().zip(pairs) {
            *byte = nibble(*high)? << 4 | nibble(*low)?;
        }
        Self::from_bytes(bytes.get(..pairs.len())?)
    }

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let mut digits_in_a_row = 0;
        for nibble in nibbles(bytes) {
            digits_in_a_row = if nibble < 10 { digits_in_a_row + 1 } else { 0 };
            if digits_in_a_row >= 9 {
                return None;
            }
        }
        bytes.try_into().map(Self::ShortHash).or_else(|_| bytes.try_into().map(Self::LongHash)).ok()
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        match text.len() {
            SHORT_DIGITS | LONG_DIGITS => Self::from_hex(text.as_bytes()),
            _ if text.starts_with('0') => None,
            _ => Self::number(text.parse().ok()?),
        }
    }
}

fn nibbles(bytes: &[u8]) -> impl Iterator<Item = u8> {
    bytes.iter().flat_map(|byte| [byte >> 4, byte & 15])
}

fn write_hex(bytes: &[u8], out: &mut String) {
    out.extend(nibbles(bytes).filter_map(|nibble| char::from_digit(nibble.into(), 16)));
}

pub(crate) fn write_blocked(entity: EntityType, out: &mut String) {
    out.extend(["[", BLOCKED, entity.as_str(), "]"]);
}

fn can_be_inside(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Every marker in `text`, in order.
pub(crate) fn markers(text: &str) -> impl Iterator<Item = (Range<usize>, Marker)> {
    // Most texts are a word or two, for which a plain loop beats a vectorised search.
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
