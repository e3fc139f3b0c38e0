use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, ready};

use tokio::runtime::Handle;

/// Runs a future in place, and hands it to a task of its own only if it is dropped unfinished.
pub(super) struct ToTheEnd<T: Send + 'static> {
    future: Option<Pin<Box<dyn Future<Output = T> + Send>>>,
    was_dropped: Arc<AtomicBool>,
}

impl<T: Send> ToTheEnd<T> {
    /// `start` gets a flag that is set when nobody waits for the future any longer.
    pub(super) fn new<F>(start: impl FnOnce(Arc<AtomicBool>) -> F) -> Self
    where
        F: Future<Output = T> + Send + 'static,
    {
        let was_dropped = Arc::default();
        Self { future: Some(Box::pin(start(Arc::clone(&was_dropped)))), was_dropped }
    }
}

impl<T: Send> Future for ToTheEnd<T> {
    type Output = T;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        let Some(future) = &mut self.future else { return Poll::Pending };
        let output = ready!(future.as_mut().poll(context));
        self.future = None;
        Poll::Ready(output)
    }
}

impl<T: Send> Drop for ToTheEnd<T> {
    fn drop(&mut self) {
        if let (Some(future), Ok(runtime)) = (self.future.take(), Handle::try_current()) {
            self.was_dropped.store(true, Relaxed);
            runtime.spawn(future);
        }
    }
}
