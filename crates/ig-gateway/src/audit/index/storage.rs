//! Where blocks and their columns are kept.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use futures_util::future::try_join_all;
use ig_store::{RecordKeeper, Records};
use ig_store_traits::StoreError;
use tokio::sync::Mutex;

use super::block::Block;
use super::column::Column;
use super::field::Field;
use crate::time;

const BLOCKS: &str = "audit-blocks";
const MINUTES: &str = "audit-minutes";

/// How many blocks' columns are read at a time.
const PAGE: usize = 32;

#[derive(Clone)]
pub(in crate::audit) struct Index {
    keeper: RecordKeeper,
    /// Held while blocks are built, so that a process builds each of them once.
    pub(super) building: Arc<Mutex<()>>,
}

/// A block with its columns, before it is stored.
pub(super) struct NewBlock {
    pub(super) block: Block,
    pub(super) fields: Vec<(Field, Column)>,
    pub(super) minutes: Column,
}

impl Index {
    pub(in crate::audit) fn new(keeper: RecordKeeper) -> Self {
        Self { keeper, building: Arc::default() }
    }

    /// Every stored block, by its number.
    pub(super) async fn blocks(&self) -> Result<BTreeMap<u64, Block>, StoreError> {
        let stored = self.block_records().list(None, usize::MAX, time::now()).await?;
        Ok(stored.into_iter().map(|(_, block)| (block.number, block)).collect())
    }

    /// The block goes in last, so that no query finds it without its columns.
    pub(super) async fn add(&self, new: &NewBlock) -> Result<(), StoreError> {
        let id = id_of(new.block.number);
        let mut writes = vec![self.put_column(MINUTES, &id, &new.minutes)];
        for (field, column) in &new.fields {
            writes.push(self.put_column(field.kind(), &id, column));
        }
        try_join_all(writes).await?;
        self.block_records().put(&id, &new.block, None).await
    }

    pub(super) async fn remove(&self, number: u64) -> Result<(), StoreError> {
        let id = id_of(number);
        self.block_records().remove(&id).await?;
        for field in Field::ALL {
            self.column_records(field.kind()).remove(&id).await?;
        }
        self.column_records(MINUTES).remove(&id).await
    }

    /// The column of `field` for each block in one of the [`pages`], where it can be read.
    pub(in crate::audit) async fn columns(
        &self,
        field: Field,
        page: &[Block],
    ) -> Result<Vec<Option<Column>>, StoreError> {
        self.read_columns(field.kind(), page).await
    }

    /// As [`columns`](Self::columns), for the minute in which each record was made.
    pub(in crate::audit) async fn minutes(
        &self,
        page: &[Block],
    ) -> Result<Vec<Option<Column>>, StoreError> {
        self.read_columns(MINUTES, page).await
    }

    async fn read_columns(
        &self,
        kind: &'static str,
        page: &[Block],
    ) -> Result<Vec<Option<Column>>, StoreError> {
        let after = page.first().map(|newest| id_of(newest.number.saturating_add(1)));
        let records = self.column_records(kind);
        let stored = records.list(after.as_deref(), page.len(), time::now()).await?;
        let mut by_id: HashMap<String, Column> = stored.into_iter().collect();
        Ok(page.iter().map(|block| by_id.remove(&id_of(block.number))).collect())
    }

    async fn put_column(
        &self,
        kind: &'static str,
        id: &str,
        column: &Column,
    ) -> Result<(), StoreError> {
        self.column_records(kind).put(id, column, None).await
    }

    fn block_records(&self) -> Records<Block> {
        self.keeper.records(BLOCKS)
    }

    fn column_records(&self, kind: &'static str) -> Records<Column> {
        self.keeper.records(kind)
    }
}

/// Cuts blocks, which are newest first, into runs whose columns one request to the store can read.
pub(in crate::audit) fn pages(blocks: &[Block]) -> Vec<&[Block]> {
    let runs = blocks.chunk_by(|newer, older| newer.number.checked_sub(1) == Some(older.number));
    runs.flat_map(|run| run.chunks(PAGE)).collect()
}

/// The store lists in the order of the ids, and queries want the newest first.
fn id_of(number: u64) -> String {
    format!("{:016x}", u64::MAX - number)
}
