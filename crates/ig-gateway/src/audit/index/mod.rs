//! An index that makes filtered queries quick, and adds nothing to the writing of a record.
//!
//! The chain is cut into blocks of a fixed length. Once a block is full, each field that a query
//! can name is stored as one column, so a query reads only the columns that it needs. The index is
//! derived data: any process that finds a block missing builds it, and the records remain the
//! source of truth.

mod block;
mod column;
mod field;
mod storage;
mod update;

pub(super) use block::{BLOCK_LEN, Block};
pub(super) use column::Column;
pub(super) use field::{Field, key_of, minute_of};
pub(super) use storage::{Index, pages};
