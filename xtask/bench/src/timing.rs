use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::Result;

const ROUNDS: usize = 41;
const ROUND_TIME: Duration = Duration::from_millis(5);

/// The median microseconds of each piece of work, which must report that it succeeded.
///
/// They take turns, so that a change in the machine's speed touches all alike.
pub fn side_by_side<const N: usize>(work: [&dyn Fn() -> bool; N]) -> [f64; N] {
    let time = |work: &dyn Fn() -> bool, runs: u32| {
        let started = Instant::now();
        (0..runs).for_each(|_| assert!(black_box(work()), "the timed work failed"));
        started.elapsed() / runs
    };
    let runs = work.map(|work| ROUND_TIME.div_duration_f64(time(work, 5)).ceil() as u32);
    let mut samples = [(); N].map(|()| Vec::new());
    for _ in 0..ROUNDS {
        for index in 0..N {
            samples[index].push(time(work[index], runs[index]));
        }
    }
    samples.map(median_micros)
}

/// The median microseconds of `work` over `inputs`, once each: for work that is slow, or that is
/// different the second time.
pub fn median_of_each<I, O>(
    inputs: impl IntoIterator<Item = I>,
    work: impl Fn(I) -> Result<O>,
) -> Result<f64> {
    let time = |input| {
        let started = Instant::now();
        black_box(work(input)?);
        Ok(started.elapsed())
    };
    inputs.into_iter().map(time).collect::<Result<_>>().map(median_micros)
}

fn median_micros(samples: Vec<Duration>) -> f64 {
    median(samples.iter().map(|time| time.as_secs_f64() * 1e6))
}

pub fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    let mut samples: Vec<_> = samples.into_iter().collect();
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}
