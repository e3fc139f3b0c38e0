//! Leaves one detection for each piece of text.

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
        } else if standing(rival, kept) > standing(kept, rival) {
            ours.swap(last, next);
        }
    }
    found.truncate(first + last + 1);
}

fn is_firm(detection: &Detection) -> bool {
    detection.confidence >= 0.5
}

/// A credential wins. Then a whole beats its part, which would leave the rest in the clear.
fn standing(detection: &Detection, other: &Detection) -> (bool, bool, bool, f32) {
    let (own, theirs) = (&detection.range, &other.range);
    let covers = own.start <= theirs.start && theirs.end <= own.end;
    (detection.entity.is_credential(), is_firm(detection), covers, detection.confidence)
}
