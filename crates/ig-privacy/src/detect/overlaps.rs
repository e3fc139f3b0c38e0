//! Resolves overlapping detections, so that each piece of text has at most one.

use ig_privacy_traits::Detection;

/// Sorts the detections from index `first` on, and settles their overlaps.
pub(super) fn settle(found: &mut Vec<Detection>, first: usize) {
    let Some(ours @ [_, _, ..]) = found.get_mut(first..) else { return };
    ours.sort_unstable_by_key(|detection| (detection.range.start, detection.range.end));
    let mut last = 0;
    for next in 1..ours.len() {
        let Ok([kept, rival]) = ours.get_disjoint_mut([last, next]) else { continue };
        if kept.range.end <= rival.range.start {
            last += 1;
            ours.swap(last, next);
        } else if kept.entity == rival.entity && is_firm(kept) == is_firm(rival) {
            kept.range.end = kept.range.end.max(rival.range.end);
            kept.confidence = kept.confidence.max(rival.confidence);
        } else if priority(rival, kept) > priority(kept, rival) {
            ours.swap(last, next);
        }
    }
    found.truncate(first + last + 1);
}

fn is_firm(detection: &Detection) -> bool {
    detection.confidence >= 0.5
}

/// Decides which of two overlapping detections is kept. Fields are compared in order.
#[derive(PartialEq, PartialOrd)]
struct Priority {
    is_credential: bool,
    is_firm: bool,
    /// A detection beats one that it contains, which would leave the rest unprotected.
    covers_other: bool,
    confidence: f32,
}

fn priority(detection: &Detection, other: &Detection) -> Priority {
    let range = &detection.range;
    Priority {
        is_credential: detection.entity.is_credential(),
        is_firm: is_firm(detection),
        covers_other: range.start <= other.range.start && other.range.end <= range.end,
        confidence: detection.confidence,
    }
}
