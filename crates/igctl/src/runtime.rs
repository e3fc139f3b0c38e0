//! Runs a command that needs Tokio.

use tokio::runtime::Builder;

pub(crate) fn block_on<T>(command: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    // With one core, work stealing has no benefit, and the single-threaded scheduler is faster.
    let has_one_core = std::thread::available_parallelism().is_ok_and(|cores| cores.get() == 1);
    let mut builder =
        if has_one_core { Builder::new_current_thread() } else { Builder::new_multi_thread() };
    let runtime = builder.enable_all().build()?;
    let outcome = runtime.block_on(command);
    // A thread that is stuck on a terminal or a pipe must not hold up the exit.
    runtime.shutdown_timeout(std::time::Duration::from_secs(1));
    outcome
}
