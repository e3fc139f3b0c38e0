//! Detects lost writes by comparing a store's mark with one that was seen before.

use ig_store_traits::{Mark, Standing};

/// The longest time between a recovery choosing its cut-off for tokens and recording its own time.
const LONGEST_RECOVERY_S: i64 = 60;

/// What is wrong with a store whose mark is `stored`, and was once `known`.
pub(super) fn find(known: Option<Mark>, stored: Option<Mark>) -> Option<&'static str> {
    let Some(stored) = stored else { return known.map(|_| "it was emptied or replaced") };
    if stored.standing == Standing::Backup {
        return Some("it was put back from a backup");
    }
    if let Some(known) = known.filter(|known| known.recovered_at >= stored.recovered_at) {
        if stored.history != known.history {
            return Some("it was replaced");
        }
        if stored.position < known.position || stored.decisions < known.decisions {
            return Some("it has gone back to an earlier state");
        }
        if known.standing == Standing::Lost {
            return Some(FOUND_EARLIER);
        }
    }
    (stored.standing != Standing::Sound).then_some(FOUND_EARLIER)
}

const FOUND_EARLIER: &str = "a gateway found it emptied, replaced or put back from a copy";

/// Combines two marks that were read from the same store.
pub(super) fn merge(first: Option<Mark>, second: Option<Mark>) -> Option<Mark> {
    let (Some(first), Some(second)) = (first, second) else { return first.or(second) };
    let mut merged = if second.recovered_at > first.recovered_at { second } else { first };
    if first.history == second.history {
        merged = if second.position >= first.position { second } else { first };
        merged.decisions = first.decisions.max(second.decisions);
    }
    let is_lost =
        |mark: Mark| mark.standing == Standing::Lost && mark.recovered_at == merged.recovered_at;
    if is_lost(first) || is_lost(second) {
        merged.standing = Standing::Lost;
    }
    merged.ended_before = if replaces_cut_off(second, first) {
        second.ended_before
    } else if replaces_cut_off(first, second) {
        first.ended_before
    } else {
        first.ended_before.max(second.ended_before)
    };
    Some(merged)
}

/// Whether `later` is from a recovery that set a new cut-off for tokens while that of `earlier` was
/// still in the future. Nothing else can lower a cut-off.
fn replaces_cut_off(later: Mark, earlier: Mark) -> bool {
    later.recovered_at > earlier.recovered_at
        && later.ended_before.0 > 0
        && later.recovered_at.0 / 1000 < earlier.ended_before.0.saturating_add(LONGEST_RECOVERY_S)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mark(history: u64, position: u64, decisions: u64, recovered_at: i64) -> Option<Mark> {
        format!("1 {history} {position} {decisions} 0 {recovered_at} 0 0 0 0 0").parse().ok()
    }

    #[test]
    fn only_a_later_mark_or_a_later_recovery_follows() {
        let known = mark(1, 5, 2, 10);
        for stored in [known, mark(1, 6, 2, 10), mark(2, 1, 0, 11)] {
            assert_eq!(find(known, stored), None);
        }
        let overtaken = mark(1, 900, 1, 10);
        for stored in [None, mark(1, 4, 2, 10), overtaken, mark(2, 9, 9, 10), mark(2, 9, 9, 0)] {
            assert!(find(known, stored).is_some(), "{stored:?}");
        }
        assert_eq!(find(None, None), None);
    }

    #[test]
    fn a_loss_is_remembered_until_a_recovery() {
        let mut lost = mark(1, 5, 2, 10);
        lost.iter_mut().for_each(|mark| mark.standing = Standing::Lost);
        let later = mark(1, 6, 3, 10);
        assert!(find(merge(lost, later), later).is_some());
        let recovered = mark(2, 1, 0, 11);
        assert_eq!(merge(lost, recovered), recovered);
        assert_eq!(merge(recovered, lost), recovered);
    }
}
