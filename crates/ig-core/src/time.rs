use core::time::Duration;

/// `duration` in whole seconds, so that a short one never becomes zero.
pub fn seconds_rounded_up(duration: Duration) -> u64 {
    duration.as_secs().saturating_add((duration.subsec_nanos() > 0).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_fraction_counts_as_a_second() {
        let durations =
            [Duration::ZERO, Duration::from_nanos(1), Duration::from_secs(1), Duration::MAX];
        assert_eq!(durations.map(seconds_rounded_up), [0, 1, 1, u64::MAX]);
    }
}
