//! The scoring rules.

use std::collections::{BTreeMap, BTreeSet};

use super::labelled::Span;

/// The label of personal data that has no type here. Finding it is neither right nor wrong.
pub(super) const OTHER: &str = "OTHER";

#[derive(Default)]
pub(super) struct Tally {
    pub(super) bytes: usize,
    pub(super) by_type: BTreeMap<String, Counts>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub(super) gold: usize,
    /// Gold spans of which predictions of the same type cover every byte but the spaces.
    pub(super) found: usize,
    pub(super) predicted: usize,
    /// Predictions that overlap a gold span of the same type.
    pub(super) right: usize,
}

impl Tally {
    pub(super) fn add(&mut self, text: &str, gold: &BTreeSet<Span>, predicted: &BTreeSet<Span>) {
        self.bytes += text.len();
        for wanted in gold {
            let is_covered = |at| {
                predicted
                    .iter()
                    .any(|it| it.kind == wanted.kind && (it.start..it.end).contains(&at))
            };
            let is_space = |at| matches!(text.as_bytes().get(at), Some(b' ' | b'\t'..=b'\r'));
            let counts = self.by_type.entry(wanted.kind.clone()).or_default();
            counts.gold += 1;
            counts.found +=
                usize::from((wanted.start..wanted.end).all(|at| is_covered(at) || is_space(at)));
        }
        for guess in predicted {
            let overlapped = gold.iter().filter(|it| it.start < guess.end && guess.start < it.end);
            let touched: BTreeSet<_> = overlapped.map(|it| it.kind.as_str()).collect();
            if touched != [OTHER].into() {
                let counts = self.by_type.entry(guess.kind.clone()).or_default();
                counts.predicted += 1;
                counts.right += usize::from(touched.contains(guess.kind.as_str()));
            }
        }
    }

    /// The counts of some types together.
    pub(super) fn sum(&self, kinds: &[&str]) -> Counts {
        let counts = kinds.iter().filter_map(|&kind| self.by_type.get(kind));
        counts.fold(Counts::default(), |sum, counts| Counts {
            gold: sum.gold + counts.gold,
            found: sum.found + counts.found,
            predicted: sum.predicted + counts.predicted,
            right: sum.right + counts.right,
        })
    }
}
