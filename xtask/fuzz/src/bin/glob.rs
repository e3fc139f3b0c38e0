//! A glob matches as an exhaustive search does, and denies all that it would allow.
//!
//! The input is a pattern and a name, on a line each.
#![no_main]

use ig_capability::Glob;

enum Part {
    Star,
    Any,
    Set { is_negated: bool, ranges: Vec<(char, char)> },
}

fn parse(pattern: &str) -> Option<Vec<Part>> {
    let (mut rest, mut parts) = (pattern.chars().peekable(), Vec::new());
    let literal = |it| Part::Set { is_negated: false, ranges: vec![(it, it)] };
    let member = |rest: &mut dyn Iterator<Item = char>| match rest.next()? {
        '\\' => rest.next(),
        it => Some(it).filter(|it| !"-]".contains(*it)),
    };
    while let Some(symbol) = rest.next() {
        parts.push(match symbol {
            '*' => Part::Star,
            '?' => Part::Any,
            '\\' => literal(rest.next()?),
            '[' => {
                let (is_negated, mut ranges) = (rest.next_if_eq(&'^').is_some(), Vec::new());
                while ranges.is_empty() || rest.next_if_eq(&']').is_none() {
                    let low = member(&mut rest)?;
                    let is_range = rest.next_if_eq(&'-').is_some();
                    ranges.push((low, if is_range { member(&mut rest)? } else { low }));
                }
                Part::Set { is_negated, ranges }
            }
            other => literal(other),
        });
    }
    Some(parts)
}

/// Tracks every prefix of `name` that the parts so far can match.
fn search(parts: &[Part], name: &str, crosses_slashes: bool) -> bool {
    let mut reached: Vec<_> = (0..=name.chars().count()).map(|length| length == 0).collect();
    for part in parts {
        let mut next = vec![reached[0] && matches!(part, Part::Star)];
        for (at, it) in name.chars().enumerate() {
            let is_wild = crosses_slashes || it != '/';
            next.push(match part {
                Part::Star => reached[at + 1] || next[at] && is_wild,
                Part::Any => reached[at] && is_wild,
                Part::Set { is_negated, ranges } => {
                    reached[at] && ranges.iter().any(|&(a, z)| a <= it && it <= z) != *is_negated
                }
            });
        }
        reached = next;
    }
    reached.last() == Some(&true)
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some((pattern, name)) = text.split_once('\n').filter(|_| text.len() <= 256) else { return };
    let (glob, parts) = (Glob::new(pattern).ok(), parse(pattern));
    assert_eq!(glob.is_some(), parts.is_some());
    let Some((glob, parts)) = glob.zip(parts) else { return };

    // Go's stars can stop inside a character, and never go back for a set that could take a `/`.
    let is_by_character = name.is_ascii() || !pattern.contains(['?', '[']);
    let is_complete = !name.contains('/') || !pattern.contains('[');
    let (allows, should) = (glob.matches(name), search(&parts, name, false));
    assert!(!is_by_character || allows == should || should && !is_complete);
    if pattern.contains(['*', '?', '[']) {
        let (denies, should) = (glob.matches_across_slashes(name), search(&parts, name, true));
        assert!(denies || !allows);
        assert!(!is_by_character || denies == (should || pattern == name));
    }
});
