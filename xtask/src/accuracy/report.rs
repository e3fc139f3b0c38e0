//! A tally as a table.

use std::fmt::{self, Display, Formatter};

use super::tally::{Counts, OTHER, Tally};

/// Types that are also scored together.
const GROUPS: [(&str, &[&str]); 2] = [
    ("micro:structured", &["EMAIL", "PHONE", "CREDIT_CARD", "IBAN", "US_SSN", "IP_ADDRESS"]),
    ("micro:PERSON", &["PERSON"]),
];

impl Display for Tally {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.by_type.values().any(|counts| counts.gold > 0) {
            scores(self, f)
        } else {
            false_positives(self, f)
        }
    }
}

/// Types that the data never labels are left out: nothing says whether their predictions are right.
fn scores(tally: &Tally, f: &mut Formatter<'_>) -> fmt::Result {
    let is_labelled = |kind: &&str| *kind != OTHER && tally.sum(&[kind]).gold > 0;
    writeln!(f, "type                gold  pred precision  recall     f1")?;
    for kind in tally.by_type.keys().map(String::as_str).filter(is_labelled) {
        writeln!(f, "{kind:<18}{}", tally.sum(&[kind]))?;
    }
    for (name, kinds) in GROUPS {
        let kinds: Vec<_> = kinds.iter().copied().filter(is_labelled).collect();
        if !kinds.is_empty() {
            writeln!(f, "{name:<18}{}", tally.sum(&kinds))?;
        }
    }
    Ok(())
}

fn false_positives(tally: &Tally, f: &mut Formatter<'_>) -> fmt::Result {
    let mut row = |name: &str, kinds: &[&str]| {
        let rate = ratio(tally.sum(kinds).predicted as f64, tally.bytes as f64 / 1e6);
        writeln!(f, "{name:<18}{rate:>9.1} false positives per MB")
    };
    let kinds: Vec<_> = tally.by_type.keys().map(String::as_str).collect();
    kinds.iter().try_for_each(|kind| row(kind, &[kind]))?;
    GROUPS.iter().try_for_each(|(name, kinds)| row(name, kinds))?;
    row("total", &kinds)
}

impl Display for Counts {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { gold, found, predicted, right } = *self;
        let precision = ratio(right as f64, predicted as f64);
        let recall = ratio(found as f64, gold as f64);
        let f1 = ratio(2.0 * precision * recall, precision + recall);
        write!(f, "{gold:>6}{predicted:>6}{precision:>10.3}{recall:>8.3}{f1:>7.3}")
    }
}

fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::{super::labelled::Span, *};

    type Spans<'a> = &'a [(usize, usize, &'a str)];

    fn report(text: &str, gold: Spans, predicted: Spans) -> String {
        let set = |spans: Spans| {
            spans.iter().map(|&(start, end, kind)| Span { start, end, kind: kind.into() }).collect()
        };
        let mut tally = Tally::default();
        tally.add(text, &set(gold), &set(predicted));
        tally.to_string()
    }

    #[test]
    fn recall_needs_every_byte_but_spaces_and_precision_needs_only_an_overlap() {
        let gold = [(0, 8, "PERSON"), (10, 16, "PERSON")];
        let predicted =
            [(0, 3, "PERSON"), (4, 8, "PERSON"), (10, 12, "PERSON"), (16, 17, "PERSON")];
        assert_eq!(
            report("Ada Zoë, Bo Lin.", &gold, &predicted),
            "type                gold  pred precision  recall     f1\n\
             PERSON                 2     4     0.750   0.500  0.600\n\
             micro:PERSON           2     4     0.750   0.500  0.600\n"
        );
    }

    #[test]
    fn other_spans_and_unlabelled_types_count_for_nothing_but_a_wrong_type_does() {
        let gold = [(0, 2, "EMAIL"), (2, 4, "PHONE"), (4, 6, OTHER)];
        let predicted = [(0, 2, "EMAIL"), (3, 5, "EMAIL"), (4, 6, "PHONE"), (6, 8, "IBAN")];
        assert_eq!(
            report("abcdefgh", &gold, &predicted),
            "type                gold  pred precision  recall     f1\n\
             EMAIL                  1     2     0.500   1.000  0.667\n\
             PHONE                  1     0     0.000   0.000  0.000\n\
             micro:structured       2     2     0.500   0.500  0.500\n"
        );
    }

    #[test]
    fn without_labels_every_prediction_is_a_false_positive() {
        assert_eq!(
            report(&"x".repeat(500_000), &[], &[(0, 1, "PHONE"), (1, 2, "PHONE"), (2, 3, "JWT")]),
            "JWT                     2.0 false positives per MB\n\
             PHONE                   4.0 false positives per MB\n\
             micro:structured        4.0 false positives per MB\n\
             micro:PERSON            0.0 false positives per MB\n\
             total                   6.0 false positives per MB\n"
        );
    }
}
