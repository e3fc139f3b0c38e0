//! Inputs and races that the checks share.

use futures_util::future::try_join_all;
use ig_store_traits::{Page, StoreError, UnixMillis};

/// More than a sweep is likely to take in one batch.
pub(super) const BACKLOG: usize = 1100;

/// An integer that an `f64` cannot represent exactly.
pub(super) const BEYOND_DOUBLES: u64 = (1 << 53) + 1;

pub(super) const WHOLE_LIST: Page = Page { offset: 0, limit: u32::MAX };

/// The time for a request whose time does not matter.
pub(super) const EPOCH: UnixMillis = UnixMillis(0);

const IN_FLIGHT: usize = 64;

/// Makes `count` numbered requests, many at once, through the two handles in turn.
pub(super) async fn race<'a, S: ?Sized, T, F: Future<Output = Result<T, StoreError>>>(
    a: &'a S,
    b: &'a S,
    count: usize,
    request: impl Fn(&'a S, usize) -> F,
) -> Result<Vec<T>, StoreError> {
    let mut answers = Vec::with_capacity(count);
    while answers.len() < count {
        let numbers = answers.len()..count.min(answers.len() + IN_FLIGHT);
        let wave: Vec<_> = numbers.map(|n| request(if n % 2 == 0 { a } else { b }, n)).collect();
        answers.extend(try_join_all(wave).await?);
    }
    Ok(answers)
}

pub(super) fn count<T: PartialEq>(answers: &[T], wanted: T) -> usize {
    answers.iter().filter(|answer| **answer == wanted).count()
}

/// Returns a 32-byte name that is not valid UTF-8 and contains zero bytes.
pub(super) fn name(group: u8, number: usize) -> [u8; 32] {
    let mut name = [0; 32];
    let start = [0xff, 0, group].into_iter().chain(number.to_be_bytes());
    name.iter_mut().zip(start).for_each(|(slot, byte)| *slot = byte);
    name
}

pub(super) fn every_byte() -> Vec<u8> {
    (0..=u8::MAX).collect()
}

/// Distinct names that a careless store would truncate, confuse or execute. None is empty.
pub(super) fn hostile_names() -> Vec<String> {
    let cut = ["a", "A", "a ", "a\0", "a\0b", "\0", "a\r\nb", "\\0", "\\u0000", "\\"];
    let keys = ["a:b", ":", "{a}", "*", "a*", "[a]", "?", "%", "_", "1", "01", "1.0", "null"];
    let text = ["\u{e9}", "e\u{301}", "\u{1f980}", "\u{fffd}", "'); DROP TABLE t; --", "\""];
    // Pseudo-random text does not compress, so it overflows an index entry.
    let mut state = 1_u32;
    let mut letter = || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        char::from(b'0' + (state >> 26) as u8)
    };
    let long: String = (0..20_000).map(|_| letter()).collect();
    let short = cut.into_iter().chain(keys).chain(text).map(String::from);
    short.chain([format!("{long}1"), format!("{long}2")]).collect()
}

pub(super) fn hostile_or_empty_names() -> Vec<String> {
    [hostile_names(), vec![String::new()]].concat()
}

/// Distinct pairs that become equal when a store joins them into one key.
fn ambiguous_pairs() -> Vec<(String, String)> {
    let split = |joint| [(format!("x{joint}y"), "z".into()), ("x".into(), format!("y{joint}z"))];
    ["", ":", "/", "\0", "|", " "].into_iter().flat_map(split).collect()
}

/// Each hostile name as both halves, and the ambiguous pairs.
pub(super) fn hostile_pairs() -> Vec<(String, String)> {
    hostile_names().into_iter().map(|name| (name.clone(), name)).chain(ambiguous_pairs()).collect()
}
