//! Moves long computations off the runtime's threads, so that they do not block other calls.
//!
//! A future cannot know that its work is long until it meets a large message, and for a small call,
//! switching threads would cost more than the work itself. So [`offloadable`] polls a future in
//! place, and moves it to Tokio's blocking pool only between [`begin_long_work`] and
//! [`end_long_work`].
//!
//! ```
//! use ig_mcp::offload::{begin_long_work, offloadable};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() {
//! let work = offloadable(Box::pin(async {
//!     begin_long_work().await;
//!     std::thread::current().id()
//! }));
//! assert_ne!(work.await, std::thread::current().id());
//! # }
//! ```

use std::cell::Cell;
use std::future::{pending, poll_fn};
use std::panic::resume_unwind;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use tokio::sync::Notify;
use tokio::task::{spawn_blocking, yield_now};

thread_local! {
    /// Whether the future that this thread is polling belongs on the blocking pool.
    static IS_LONG: Cell<bool> = const { Cell::new(false) };
}

/// What came of polling a future once.
enum Step<T> {
    Done(T),
    Waiting { is_long: bool },
}

/// Remembers a wake-up that comes while the future is still being polled.
#[derive(Default)]
struct Alarm(Notify);

/// Runs `future` in place or on the blocking pool, as it requests. It holds no thread while it
/// waits.
pub async fn offloadable<F>(mut future: F) -> F::Output
where
    F: Future<Output: Send> + Send + Unpin + 'static,
{
    loop {
        let in_place = poll_fn(|context| match step(&mut future, false, context) {
            Step::Done(output) => Poll::Ready(Some(output)),
            Step::Waiting { is_long: true } => Poll::Ready(None),
            Step::Waiting { is_long: false } => Poll::Pending,
        });
        if let Some(output) = in_place.await {
            return output;
        }

        let alarm = Arc::new(Alarm::default());
        loop {
            let waker = Waker::from(Arc::clone(&alarm));
            let polling = spawn_blocking(move || {
                let step = step(&mut future, true, &mut Context::from_waker(&waker));
                (future, step)
            });
            let step;
            (future, step) = match polling.await {
                Ok(polled) => polled,
                Err(error) if error.is_panic() => resume_unwind(error.into_panic()),
                // The runtime is shutting down, and is about to drop this future too.
                Err(_) => pending().await,
            };
            match step {
                Step::Done(output) => return output,
                Step::Waiting { is_long: true } => alarm.0.notified().await,
                Step::Waiting { is_long: false } => break,
            }
        }
    }
}

/// Moves the enclosing [`offloadable`] future to the blocking pool. Outside one it moves nothing.
pub async fn begin_long_work() {
    if !IS_LONG.replace(true) {
        yield_now().await;
    }
}

/// Lets the enclosing [`offloadable`] future return to the runtime when it next waits.
pub fn end_long_work() {
    IS_LONG.set(false);
}

fn step<F: Future + Unpin>(
    future: &mut F,
    is_long: bool,
    context: &mut Context<'_>,
) -> Step<F::Output> {
    let outer = IS_LONG.replace(is_long);
    let poll = Pin::new(future).poll(context);
    let is_long = IS_LONG.replace(outer);
    match poll {
        Poll::Ready(output) => Step::Done(output),
        Poll::Pending => Step::Waiting { is_long },
    }
}

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.0.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    #[tokio::test]
    async fn other_tasks_run_during_long_work_and_the_future_comes_back() {
        let home = thread::current().id();
        let (sender, receiver) = std::sync::mpsc::channel();
        let (started, has_started) = tokio::sync::oneshot::channel();
        tokio::spawn(async move { sender.send(has_started.await) });
        offloadable(Box::pin(async move {
            assert_eq!(thread::current().id(), home);
            begin_long_work().await;
            yield_now().await;
            started.send(()).unwrap();
            // On the runtime's only thread, this would block for ever.
            receiver.recv().unwrap().unwrap();
            end_long_work();
            yield_now().await;
            assert_eq!(thread::current().id(), home);
        }))
        .await;
    }
}
