//! Finds and counts the records that match a filter, through the index where that helps.

use std::ops::RangeInclusive;

use ig_client::AuditEvent;
use ig_store_traits::{Order, StoreError};

use super::AuditFilter;
use super::chain::{Audit, BATCH, event_of};
use super::index::{BLOCK_LEN, Block, Column, key_of, pages};

/// How many scattered records are read from the store at a time.
const FETCH: usize = 256;

/// The parts of the chain that may hold matching records.
pub(super) struct Plan {
    /// The positions that have to be read one by one. They are newer than any of the blocks.
    pub(super) unindexed: RangeInclusive<u64>,
    /// Newest first.
    pub(super) blocks: Vec<Block>,
    /// The positions that the filter asks for, and that retention has left.
    positions: RangeInclusive<u64>,
}

/// The records of one block that may match.
pub(super) struct Selection {
    first_position: u64,
    /// From the block's start, in ascending order.
    pub(super) offsets: Vec<usize>,
    /// Whether they are known to meet the filter's conditions on fields.
    pub(super) is_certain: bool,
}

impl Audit {
    /// Calls `visit` with each matching record, newest first, until it returns false.
    pub(crate) async fn search(
        &self,
        filter: &AuditFilter,
        mut visit: impl FnMut(AuditEvent) -> bool,
    ) -> Result<(), StoreError> {
        if !filter.is_selective() {
            return self.scan(filter.positions(), filter, &mut visit).await.map(drop);
        }
        let plan = self.plan(filter).await?;
        if !self.scan(plan.unindexed.clone(), filter, &mut visit).await? {
            return Ok(());
        }
        for page in pages(&plan.blocks) {
            let selections = self.select(&plan, page, filter).await?;
            let positions: Vec<u64> = selections.iter().flat_map(Selection::positions).collect();
            if !self.fetch(&positions, filter, &mut visit).await? {
                break;
            }
        }
        Ok(())
    }

    /// How many records match.
    pub(crate) async fn count(&self, filter: &AuditFilter) -> Result<u64, StoreError> {
        let plan = self.plan(filter).await?;
        let mut certain = 0;
        let mut doubtful = Vec::new();
        for page in pages(&plan.blocks) {
            let selections = self.select(&plan, page, filter).await?;
            for (block, selection) in page.iter().zip(selections) {
                if selection.is_certain && block.is_within(&filter.times()) {
                    certain += selection.offsets.len() as u64;
                } else {
                    doubtful.extend(selection.positions());
                }
            }
        }
        let mut total = certain;
        let mut count = |_| {
            total += 1;
            true
        };
        self.scan(plan.unindexed, filter, &mut count).await?;
        self.fetch(&doubtful, filter, &mut count).await?;
        Ok(total)
    }

    pub(super) async fn plan(&self, filter: &AuditFilter) -> Result<Plan, StoreError> {
        let (first, last) = filter.positions().into_inner();
        let first = first.max(self.first().await?.map_or(0, |record| record.position));
        let positions = first..=last;
        let numbers = self.full_blocks().await?;
        let last_indexed = numbers.end.saturating_mul(BLOCK_LEN);
        let mut plan = Plan { unindexed: positions.clone(), blocks: Vec::new(), positions };
        if numbers.is_empty() || first > last_indexed {
            return Ok(plan);
        }
        match self.indexed_blocks(numbers).await {
            Ok(blocks) => {
                plan.unindexed = last_indexed.saturating_add(1)..=last;
                plan.blocks = blocks;
            }
            // A store that cannot be written to can still be read.
            Err(error) => tracing::warn!(
                "the audit log's index cannot be used, so searching is slower: {error}"
            ),
        }
        plan.blocks.retain(|block| {
            let (start, end) = block.positions().into_inner();
            start <= last && first <= end && filter.may_admit(block)
        });
        Ok(plan)
    }

    /// One selection for each block of `page`.
    pub(super) async fn select(
        &self,
        plan: &Plan,
        page: &[Block],
        filter: &AuditFilter,
    ) -> Result<Vec<Selection>, StoreError> {
        let mut selections: Vec<_> =
            page.iter().map(|block| Selection::new(block, &plan.positions)).collect();
        for condition in filter.conditions() {
            let mut columns = Vec::new();
            for field in condition.fields {
                columns.push(self.index.columns(*field, page).await?);
            }
            let key = key_of(&condition.value);
            for (place, selection) in selections.iter_mut().enumerate() {
                let of_block: Option<Vec<&Column>> =
                    columns.iter().map(|of_field| of_field.get(place)?.as_ref()).collect();
                match of_block {
                    Some(columns) => selection.keep(key, columns),
                    None => selection.is_certain = false,
                }
            }
            if selections.iter().all(|selection| selection.offsets.is_empty()) {
                break;
            }
        }
        Ok(selections)
    }

    /// Visits the matching records in a range, newest first. Returns whether `visit` wants more.
    pub(super) async fn scan(
        &self,
        positions: RangeInclusive<u64>,
        filter: &AuditFilter,
        visit: &mut impl FnMut(AuditEvent) -> bool,
    ) -> Result<bool, StoreError> {
        let (first, mut last) = positions.into_inner();
        while first <= last {
            let records = self.store.audit_records(first..=last, Order::NewestFirst, BATCH).await?;
            let Some(oldest) = records.last() else { break };
            last = oldest.position.saturating_sub(1);
            if !records.iter().map(event_of).filter(|event| filter.admits(event)).all(&mut *visit) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// As [`scan`](Self::scan), for scattered positions in descending order.
    pub(super) async fn fetch(
        &self,
        positions: &[u64],
        filter: &AuditFilter,
        visit: &mut impl FnMut(AuditEvent) -> bool,
    ) -> Result<bool, StoreError> {
        for batch in positions.chunks(FETCH) {
            let records = self.store.audit_records_at(batch).await?;
            if !records.iter().map(event_of).filter(|event| filter.admits(event)).all(&mut *visit) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl Selection {
    /// Every record of `block` that is at one of `positions`.
    fn new(block: &Block, positions: &RangeInclusive<u64>) -> Self {
        let first_position = *block.positions().start();
        let start = positions.start().saturating_sub(first_position).min(BLOCK_LEN);
        let end = positions.end().saturating_sub(first_position).min(BLOCK_LEN - 1);
        let offsets = (start as usize..end as usize + 1).collect();
        Self { first_position, offsets, is_certain: true }
    }

    /// Keeps the records that have `key` in any of `columns`.
    fn keep(&mut self, key: u64, mut columns: Vec<&Column>) {
        columns.retain(|column| column.has(key));
        if columns.is_empty() {
            self.offsets.clear();
        }
        self.offsets.retain(|offset| columns.iter().any(|it| it.key_at(*offset) == Some(key)));
    }

    /// Newest first.
    pub(super) fn positions(&self) -> impl Iterator<Item = u64> {
        self.offsets.iter().rev().map(|offset| self.first_position + *offset as u64)
    }
}
