//! Brings the index up to date with the chain.

use std::ops::Range;

use ig_store_traits::{AuditRecord, Order, StoreError};

use super::block::{BLOCK_LEN, Block, number_at, positions_of};
use super::column::Column;
use super::field::{Field, IndexedFields, key_of, minute_of};
use super::storage::NewBlock;
use crate::audit::chain::Audit;
use crate::time;

/// SQLite cannot write a call's record during a read for the index, so the batches are small.
const BATCH: u32 = 512;

impl Audit {
    /// The numbers of the blocks that are full and have not passed their retention.
    pub(crate) async fn full_blocks(&self) -> Result<Range<u64>, StoreError> {
        let first = self.first().await?.map_or(0, |record| record.position);
        let last = self.last().await?.map_or(0, |record| record.position);
        Ok(number_at(first)..last / BLOCK_LEN)
    }

    /// Makes the index hold these [`full_blocks`](Self::full_blocks).
    pub(crate) async fn update_index(&self, numbers: Range<u64>) -> Result<(), StoreError> {
        self.indexed_blocks(numbers).await.map(drop)
    }

    /// The blocks with these numbers, newest first. Those that are missing are built.
    pub(in crate::audit) async fn indexed_blocks(
        &self,
        numbers: Range<u64>,
    ) -> Result<Vec<Block>, StoreError> {
        let _turn = self.index.building.lock().await;
        // Under another key, this would overwrite the index with one that no gateway can read.
        if !self.has_last_key().await? {
            return Err(StoreError::new("the audit log was written with another master key"));
        }
        let mut expired = self.index.blocks().await?;
        let mut blocks = expired.split_off(&numbers.start);
        for number in expired.into_keys() {
            self.index.remove(number).await?;
        }

        // After a restore, the newest blocks may belong to a chain that no longer exists. A seal
        // covers all earlier records, so once a block matches the chain, the older ones do too.
        blocks.retain(|number, _| numbers.contains(number));
        while let Some(newest) = blocks.last_entry() {
            if self.fits_the_chain(newest.get()).await? {
                break;
            }
            newest.remove();
        }

        let mut number = numbers.start;
        while number < numbers.end {
            if blocks.contains_key(&number) {
                number += 1;
                continue;
            }
            // A damaged chain can have a gap of any length, which must be crossed in one step.
            let rest = *positions_of(number).start()..=u64::MAX;
            let next = self.store.audit_records(rest, Order::OldestFirst, 1).await?.pop();
            let next = next.map_or(numbers.end, |record| number_at(record.position));
            if next == number {
                let new = self.build_block(number).await?;
                self.index.add(&new).await?;
                blocks.insert(number, new.block);
            }
            number = next;
        }
        Ok(blocks.into_values().rev().collect())
    }

    async fn fits_the_chain(&self, block: &Block) -> Result<bool, StoreError> {
        let last = self.store.audit_records(block.positions(), Order::NewestFirst, 1).await?.pop();
        Ok(last.is_some_and(|record| hex::encode(record.seal) == block.seal))
    }

    async fn build_block(&self, number: u64) -> Result<NewBlock, StoreError> {
        let mut builder = BlockBuilder::new(number);
        let (mut next, last) = positions_of(number).into_inner();
        while next <= last {
            let records = self.store.audit_records(next..=last, Order::OldestFirst, BATCH).await?;
            let Some(newest) = records.last() else { break };
            next = newest.position.saturating_add(1);
            builder.block.seal = hex::encode(&newest.seal);
            for record in &records {
                builder.add(record);
            }
        }
        Ok(builder.finish())
    }
}

struct BlockBuilder {
    block: Block,
    fields: Vec<FieldKeys>,
    minutes: Vec<u64>,
    /// How many records had a readable time.
    dated: u64,
}

/// The key of one field at each position.
struct FieldKeys {
    field: Field,
    keys: Vec<u64>,
    /// Consecutive records mostly have the same value, and comparing is faster than hashing.
    last_value: String,
    last_key: u64,
}

impl BlockBuilder {
    fn new(number: u64) -> Self {
        let no_keys = vec![0; BLOCK_LEN as usize];
        let field_keys = |field| FieldKeys {
            field,
            keys: no_keys.clone(),
            last_value: String::new(),
            last_key: key_of(""),
        };
        let block = Block {
            number,
            earliest: i64::MAX,
            latest: i64::MIN,
            is_whole: false,
            seal: String::new(),
        };
        Self { block, fields: Field::ALL.map(field_keys).into(), minutes: no_keys, dated: 0 }
    }

    fn add(&mut self, record: &AuditRecord) {
        let offset = (record.position.saturating_sub(1) % BLOCK_LEN) as usize;
        let event: IndexedFields<'_> = serde_json::from_str(&record.event).unwrap_or_default();
        for keys in &mut self.fields {
            keys.set(offset, event.get(keys.field));
        }
        if let Some(time) = time::parse_rfc_3339(&event.ts)
            && let Some(minute) = self.minutes.get_mut(offset)
        {
            *minute = minute_of(time);
            self.block.earliest = self.block.earliest.min(time.0);
            self.block.latest = self.block.latest.max(time.0);
            self.dated += 1;
        }
    }

    fn finish(self) -> NewBlock {
        NewBlock {
            block: Block { is_whole: self.dated == BLOCK_LEN, ..self.block },
            fields: self.fields.iter().map(|it| (it.field, Column::new(&it.keys))).collect(),
            minutes: Column::new(&self.minutes),
        }
    }
}

impl FieldKeys {
    fn set(&mut self, offset: usize, value: &str) {
        if value != self.last_value {
            value.clone_into(&mut self.last_value);
            self.last_key = key_of(value);
        }
        if let Some(key) = self.keys.get_mut(offset) {
            *key = self.last_key;
        }
    }
}
