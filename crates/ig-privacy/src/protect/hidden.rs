//! What protecting a leaf would hide, without asking the vault for anything.

use std::ops::Range;

use super::async_results::AsyncResults;
use super::find::{Finder, Sources};
use super::overlap::Severity;
use crate::Error;
use crate::passage::Leaf;
use crate::policy::Rules;
use crate::vault::Ledger;

pub(crate) struct Hidden {
    pub(crate) range: Range<usize>,
    pub(crate) severity: Severity,
}

/// Returns the sorted ranges that would be hidden. With no ledger, they are what a new scope would
/// hide. Asynchronous detectors are not run.
pub(crate) fn hidden_ranges(
    rules: &Rules,
    ledger: Option<&Ledger>,
    mut leaf: Leaf<'_>,
    sources: Sources,
) -> Result<Vec<Hidden>, Error> {
    let mut async_results = AsyncResults::new(&[]);
    let mut found = Vec::new();
    Finder::new(rules, ledger, &mut async_results).search(&mut leaf, &[], sources, &mut found)?;
    Ok(found.iter().map(|(it, _)| Hidden { range: it.range(), severity: it.severity }).collect())
}
