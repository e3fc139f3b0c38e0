//! Finding, protecting and restoring personal data.

pub mod corpus;
pub mod engine;
pub mod files;
pub mod filler;
pub mod scan;

#[cfg(feature = "slow-peers")]
mod datadog;

use std::ops::Range;

use ig_privacy::EntityType;

pub const MB: usize = 1_000_000;

/// Values in a text, by type and bytes.
type Found = Vec<(EntityType, Range<usize>)>;
