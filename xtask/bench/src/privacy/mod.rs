//! Finding, protecting and restoring personal data.

pub mod engine;
pub mod igctl;
pub mod scan;

mod corpus;
#[cfg(feature = "datadog")]
mod datadog;
mod filler;

use std::ops::Range;

use ig_privacy::EntityType;

const MB: usize = 1_000_000;

/// Values in a text, by type and bytes.
type Found = Vec<(EntityType, Range<usize>)>;
