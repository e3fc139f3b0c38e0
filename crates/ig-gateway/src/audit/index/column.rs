//! One field of every record in a block: its distinct keys, and which of them each record has.

use std::collections::HashMap;

use ig_core::base64url;
use serde::{Deserialize, Serialize};

use super::block::BLOCK_LEN;

const LEN: usize = BLOCK_LEN as usize;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "Packed", try_from = "Packed")]
pub(in crate::audit) struct Column {
    keys: Vec<u64>,
    /// For each record, the index of its key in `keys`.
    codes: Vec<u16>,
}

/// The stored form. A code takes two bytes, one byte or none, whichever is enough.
#[derive(Serialize, Deserialize)]
struct Packed {
    keys: String,
    codes: String,
}

impl Column {
    /// Takes the key of each position in the block.
    pub(super) fn new(all_keys: &[u64]) -> Self {
        let mut keys = Vec::new();
        let mut known = HashMap::new();
        let mut codes = Vec::with_capacity(all_keys.len());
        for run in all_keys.chunk_by(u64::eq) {
            let Some(&key) = run.first() else { continue };
            let code = *known.entry(key).or_insert_with(|| {
                keys.push(key);
                (keys.len() - 1) as u16
            });
            codes.resize(codes.len() + run.len(), code);
        }
        Self { keys, codes }
    }

    pub(in crate::audit) fn has(&self, key: u64) -> bool {
        self.keys.contains(&key)
    }

    /// The key of the record at `offset` from the block's start.
    pub(in crate::audit) fn key_at(&self, offset: usize) -> Option<u64> {
        self.keys.get(usize::from(*self.codes.get(offset)?)).copied()
    }
}

impl From<Column> for Packed {
    fn from(Column { keys, codes }: Column) -> Self {
        let codes: Vec<u8> = match keys.len() {
            ..=1 => Vec::new(),
            2..=256 => codes.iter().map(|code| *code as u8).collect(),
            _ => codes.iter().flat_map(|code| code.to_le_bytes()).collect(),
        };
        let keys: Vec<u8> = keys.iter().flat_map(|key| key.to_le_bytes()).collect();
        Self { keys: base64url::encode(keys), codes: base64url::encode(codes) }
    }
}

impl TryFrom<Packed> for Column {
    type Error = base64url::InvalidBase64;

    fn try_from(packed: Packed) -> Result<Self, Self::Error> {
        let keys = base64url::decode(packed.keys)?;
        let keys = keys.as_chunks().0.iter().map(|bytes| u64::from_le_bytes(*bytes)).collect();
        let bytes = base64url::decode(packed.codes)?;
        let codes = match bytes.len() {
            0 => vec![0; LEN],
            LEN => bytes.into_iter().map(u16::from).collect(),
            _ => bytes.as_chunks().0.iter().map(|bytes| u16::from_le_bytes(*bytes)).collect(),
        };
        Ok(Self { keys, codes })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_width_of_code_comes_back_as_it_was_stored() {
        for distinct in [1, 2, 256, 257, BLOCK_LEN] {
            let keys: Vec<u64> = (0..BLOCK_LEN).map(|offset| !(offset % distinct)).collect();
            let stored = serde_json::to_string(&Column::new(&keys)).unwrap();
            let column: Column = serde_json::from_str(&stored).unwrap();
            let read: Vec<u64> = (0..LEN).filter_map(|offset| column.key_at(offset)).collect();
            assert_eq!(read, keys, "{distinct}");
        }
    }
}
