//! Resolves overlapping findings, so that every byte of each is still hidden.

use std::cmp::Reverse;
use std::ops::Range;

use ig_privacy_traits::Detection;

use crate::detect::confidence;
use crate::text::count_digits;

/// A detection, and what will become of it.
#[derive(Clone)]
pub(super) struct Finding {
    pub(super) detection: Detection,
    pub(super) severity: Severity,
}

/// Ordered from least to most strict. A stricter finding is split out of a less strict one around
/// it, so that a password is never stored inside an address, nor a card restored with one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Severity {
    Pii,
    Sensitive,
    Blocked,
}

impl Finding {
    pub(super) fn range(&self) -> Range<usize> {
        self.detection.range.clone()
    }

    /// Whether `value` is a weak guess that should be hidden only here. A single word detected on
    /// weak evidence may mean something else elsewhere, unlike a phrase or a long number.
    pub(super) fn is_guess(&self, value: &str) -> bool {
        self.detection.confidence < confidence::LABELLED
            && self.severity != Severity::Blocked
            && !value.contains(char::is_whitespace)
            && count_digits(value) < 6
    }
}

/// Makes `findings` sorted and disjoint, and keeps them out of the sorted `closed` ranges.
pub(super) fn settle(text: &str, findings: &mut Vec<Finding>, closed: &[Range<usize>]) {
    findings.sort_by_key(|Finding { detection, .. }| {
        let Detection { range, confidence, .. } = detection;
        (range.start, Reverse(range.end), Reverse(confidence.to_bits()))
    });
    findings.dedup_by(|next, kept| {
        next.severity == kept.severity && next.range().end <= kept.range().end
    });
    let are_apart = |[left, right]: &[Finding; 2]| left.range().end <= right.range().start;
    if findings.is_empty() || closed.is_empty() && findings.array_windows().all(are_apart) {
        return;
    }
    let mut settled = Vec::new();
    let mut closed = closed.to_vec();
    for severity in [Severity::Blocked, Severity::Sensitive, Severity::Pii] {
        let first = settled.len();
        let mut covered = 0;
        for finding in findings.iter().filter(|finding| finding.severity == severity) {
            let Range { start, end } = finding.range();
            let open = open_parts(start.max(covered)..end, &closed);
            settled.extend(open.filter_map(|part| cut_to(text, finding, part)));
            covered = covered.max(end);
        }
        closed.extend(settled.iter().skip(first).map(Finding::range));
        closed.sort_by_key(|range| range.start);
    }
    settled.sort_by_key(|finding| finding.range().start);
    *findings = settled;
}

fn open_parts(range: Range<usize>, closed: &[Range<usize>]) -> impl Iterator<Item = Range<usize>> {
    let Range { mut start, end } = range;
    let ahead = closed.iter().skip(closed.partition_point(|gap| gap.end <= start));
    let gaps =
        ahead.take_while(move |gap| gap.start < end).cloned().chain(std::iter::once(end..end));
    gaps.map(move |gap| std::mem::replace(&mut start, gap.end)..gap.start)
        .filter(|part| !part.is_empty())
}

/// `part` of the finding, without the punctuation that a cut leaves.
fn cut_to(text: &str, finding: &Finding, part: Range<usize>) -> Option<Finding> {
    let whole = finding.range();
    let inside = text.get(part.clone())?;
    let mut range = part.clone();
    if part != whole {
        let (first, _) = inside.match_indices(char::is_alphanumeric).next()?;
        let (last, letter) = inside.rmatch_indices(char::is_alphanumeric).next()?;
        if part.start > whole.start {
            range.start += first;
        }
        if part.end < whole.end {
            range.end = part.start + last + letter.len();
        }
    }
    let mut finding = finding.clone();
    finding.detection.range = range;
    Some(finding)
}
