use std::hint::black_box;
use std::time::{Duration, Instant};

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

pub fn median_micros(mut samples: Vec<Duration>) -> f64 {
    samples.sort();
    samples[samples.len() / 2].as_secs_f64() * 1e6
}
