use ig_store_traits::{Mark, MarkStore};

use super::support::{count, race};
use super::violation::{Checked, Violation, run_checks, same};

/// Checks a [`MarkStore`].
///
/// # Errors
///
/// Returns the first violation of the contract.
pub async fn marks(a: &dyn MarkStore, b: &dyn MarkStore) -> Result<(), Violation> {
    run_checks!(a, b: one_writer_replaces_a_mark)
}

async fn one_writer_replaces_a_mark(a: &dyn MarkStore, b: &dyn MarkStore) -> Checked {
    same("the mark of a new store", b.mark().await?, None)?;
    let mut expected = None;
    for position in 1..=2 {
        let mut mark = Mark::default();
        mark.history = u64::MAX;
        mark.position = position;
        let stored = race(a, b, 8, |store, _| store.replace_mark(expected, mark)).await?;
        same("those who replaced it", count(&stored, true), 1)?;
        expected = Some(mark);
        same("the recent mark", [a.recent_mark(), b.recent_mark()], [expected; 2])?;
    }
    same("replaced, unlike expected", a.replace_mark(None, Mark::default()).await?, false)?;
    a.sync().await?;
    b.reopen().await?;
    same("the mark", b.mark().await?, expected)
}
