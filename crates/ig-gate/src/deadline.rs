//! Runs a plugin call with a timeout, on any async runtime.

use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::time::{Duration, Instant};

use futures_timer::Delay;
use futures_util::FutureExt;
use futures_util::future::{Either, select};
use ig_gate_traits::PluginError;

/// How long a plugin gets, unless it is given another time.
pub(crate) const DEFAULT: Duration = Duration::from_secs(2);

/// The plugin's answer, or an error if it panics or is late.
pub(crate) async fn answer_within<T>(
    deadline: Duration,
    answer: impl Future<Output = Result<T, PluginError>>,
) -> Result<T, PluginError> {
    let started = Instant::now();
    // The timer is set only if the plugin has to wait.
    let timer = pin!(async { Delay::new(deadline).await });
    match select(pin!(AssertUnwindSafe(answer).catch_unwind()), timer).await {
        // A plugin that blocks its thread can return late without the timer firing.
        Either::Left((answer, _)) if started.elapsed() <= deadline => {
            answer.unwrap_or_else(|_| Err("it panicked".into()))
        }
        _ => Err(format!("it took longer than {deadline:?}").into()),
    }
}
