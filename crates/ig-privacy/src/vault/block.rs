//! The plaintext that the store holds at one position, encoded with postcard.
//!
//! In format 2 it is a block of records, since encrypting and storing each record separately is far
//! more expensive. A record is the index of its [`Heading`], its id and its fact. The first use of
//! a heading in a block is followed by the heading itself.
//!
//! In format 1 it is one record: its type, its id in hexadecimal, and its fact. It is still read.

use std::mem;

use ig_privacy_traits::EntityType;
use serde::{Deserialize, Serialize};

use super::record::{Fact, Record, StoredOrigin};
use crate::Placeholder;
use crate::placeholder::Id;

/// The largest block that fits in an SQLite page once encrypted. Only a single oversized record
/// makes a longer one.
const BLOCK_BYTES: usize = 3968;

/// The most that a record takes beside its type and its texts.
const RECORD_OVERHEAD: usize = 64;

/// What many records have in common. The order of the fields is the stored format.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Heading<'a> {
    entity: EntityType,
    #[serde(borrow)]
    origin: Option<StoredOrigin<'a>>,
}

/// The order of the variants is part of the stored format, so it must not change.
#[derive(Deserialize)]
enum HexId {
    Number(u32),
    ShortHash([u8; 10]),
    LongHash([u8; 16]),
}

/// Packs `records` into blocks for the positions from `first` on. Each block is passed to `seal`
/// with its position, to be encrypted in place.
///
/// A placeholder's number is at most its block's position plus one. A cleared scope relies on that
/// when it numbers new values from its first position.
pub(super) fn pack(records: &[Record<'_>], first: u64, mut seal: impl FnMut(&mut [u8], u64)) {
    let mut position = first;
    let mut block = Vec::new();
    let mut headings = Vec::new();
    for record in records {
        let room = record.text_bytes() + RECORD_OVERHEAD;
        let least_position = record.new_number().map_or(0, |it| u64::from(it).saturating_sub(1));
        while position < least_position || !block.is_empty() && block.len() + room > BLOCK_BYTES {
            seal(&mut block, position);
            block.clear();
            headings.clear();
            position += 1;
        }
        if block.is_empty() {
            // Allocate once, because reallocating would leave an unwiped copy of the values in
            // memory.
            block.reserve_exact(room.max(BLOCK_BYTES));
        }
        write(record, &mut headings, &mut block);
    }
    if !block.is_empty() {
        seal(&mut block, position);
    }
}

fn write<'a>(record: &Record<'a>, headings: &mut Vec<Heading<'a>>, block: &mut Vec<u8>) {
    let heading = Heading { entity: record.placeholder.entity, origin: record.origin };
    if let Some(number) = headings.iter().position(|known| *known == heading) {
        append(&number, block);
    } else {
        append(&(headings.len(), heading), block);
        headings.push(heading);
    }
    append(&(record.placeholder.id, record.fact), block);
}

#[expect(clippy::expect_used, reason = "a vector can always grow")]
fn append(fields: &impl Serialize, block: &mut Vec<u8>) {
    *block = postcard::to_extend(fields, mem::take(block)).expect("it can grow");
}

/// Decodes the records of a block. Returns `None` if it is malformed.
pub(super) fn unpack(mut block: &[u8]) -> Option<Vec<Record<'_>>> {
    let mut headings: Vec<Heading<'_>> = Vec::new();
    let mut records = Vec::with_capacity(block.len().min(BLOCK_BYTES) / 24);
    while !block.is_empty() {
        let number: usize = take(&mut block)?;
        if number == headings.len() {
            headings.push(take(&mut block)?);
        }
        let Heading { entity, origin } = *headings.get(number)?;
        let (id, fact) = take(&mut block)?;
        records.push(Record { placeholder: Placeholder { entity, id }, fact, origin });
    }
    Some(records)
}

/// Decodes the single record of a format 1 plaintext. Returns `None` if it is malformed.
pub(super) fn unpack_format_1(mut plaintext: &[u8]) -> Option<Record<'_>> {
    let (entity, id, fact): (EntityType, HexId, Fact<'_>) = take(&mut plaintext)?;
    let id = match id {
        HexId::Number(number) => Id::Number(number),
        HexId::ShortHash(hex) => Id::from_hex(&hex)?,
        HexId::LongHash(hex) => Id::from_hex(&hex)?,
    };
    Some(Record::new(Placeholder { entity, id }, fact))
}

fn take<'a, T: Deserialize<'a>>(bytes: &mut &'a [u8]) -> Option<T> {
    let (fields, rest) = postcard::take_from_bytes(bytes).ok()?;
    *bytes = rest;
    Some(fields)
}
