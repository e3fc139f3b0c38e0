//! Times as the admin API and the audit write them.

use std::fmt::Write;
use std::time::{Duration, UNIX_EPOCH};

/// In UTC, with no zeros at the end of a fraction, as in Go. `None` outside the years 1970 to 9999.
pub(crate) fn rfc_3339(unix_millis: i64) -> Option<String> {
    let time = UNIX_EPOCH.checked_add(Duration::from_millis(unix_millis.try_into().ok()?))?;
    let mut text = String::new();
    write!(text, "{}", humantime::format_rfc3339_millis(time)).ok()?;
    text.truncate(text.trim_end_matches('Z').trim_end_matches('0').trim_end_matches('.').len());
    Some(text + "Z")
}

/// The Unix milliseconds of a time in RFC 3339, with any offset.
pub(crate) fn parse_rfc_3339(text: &str) -> Option<i64> {
    let (local, offset) = match text.strip_suffix(['Z', 'z']) {
        Some(utc) => (utc, 0),
        None => {
            let (local, offset) = text.split_at_checked(text.len().checked_sub("+00:00".len())?)?;
            let (hours, minutes) = offset.get(1..)?.split_once(':')?;
            let minutes =
                i64::from(hours.parse::<u8>().ok()?) * 60 + i64::from(minutes.parse::<u8>().ok()?);
            // In a query, a `+` that was not escaped arrives as a space.
            let is_ahead = offset.starts_with(['+', ' ']);
            (local, is_ahead.then_some(minutes).or(offset.starts_with('-').then_some(-minutes))?)
        }
    };
    let since_epoch = humantime::parse_rfc3339_weak(local).ok()?.duration_since(UNIX_EPOCH).ok()?;
    Some(i64::try_from(since_epoch.as_millis()).ok()? - offset * 60_000)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_written_as_in_go_and_read_with_any_offset() {
        assert_eq!(rfc_3339(10_000).unwrap(), "1970-01-01T00:00:10Z");
        assert_eq!(rfc_3339(10_250).unwrap(), "1970-01-01T00:00:10.25Z");
        for text in
            ["1970-01-01T02:00:00.5Z", "1970-01-01T03:30:00.5+01:30", "1970-01-01T01:00:00.5-01:00"]
        {
            assert_eq!(parse_rfc_3339(text), Some(7_200_500));
        }
        assert_eq!(parse_rfc_3339("yesterday"), None);
    }
}
