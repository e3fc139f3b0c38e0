//! Keeps a request running after its client has hung up.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_util::{FutureExt, future::BoxFuture};
use ig_mcp::offload::offloadable;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

/// Runs a future in place, and hands it to a task of its own only if it is dropped unfinished.
pub(super) struct RunToCompletion<T: Send + 'static> {
    future: Option<BoxFuture<'static, T>>,
    was_dropped: CancellationToken,
}

impl<T: Send> RunToCompletion<T> {
    /// `start` gets a token that is cancelled when nobody waits for the future any longer.
    pub(super) fn new<F>(start: impl FnOnce(CancellationToken) -> F) -> Self
    where
        F: Future<Output = T> + Send + 'static,
    {
        let was_dropped = CancellationToken::new();
        let future = offloadable(Box::pin(start(was_dropped.clone())));
        Self { future: Some(Box::pin(future)), was_dropped }
    }

    /// Runs it in a task of its own from now on, so that it goes on while nobody polls.
    pub(super) fn detach(mut self) -> BoxFuture<'static, Option<T>> {
        let task = self.future.take().map(tokio::spawn);
        let guard = self.was_dropped.clone().drop_guard();
        let wait = async move {
            // It tells the task if this future is dropped.
            let _guard = guard;
            task?.await.ok()
        };
        wait.boxed()
    }
}

impl<T: Send> Future for RunToCompletion<T> {
    type Output = T;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        let Some(future) = &mut self.future else { return Poll::Pending };
        let output = ready!(future.as_mut().poll(context));
        self.future = None;
        Poll::Ready(output)
    }
}

impl<T: Send> Drop for RunToCompletion<T> {
    fn drop(&mut self) {
        if let (Some(future), Ok(runtime)) = (self.future.take(), Handle::try_current()) {
            self.was_dropped.cancel();
            runtime.spawn(future);
        }
    }
}
