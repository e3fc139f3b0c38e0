use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_util::{FutureExt, future::BoxFuture};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

/// Runs a future in place, and hands it to a task of its own only if it is dropped unfinished.
pub(super) struct ToTheEnd<T: Send + 'static> {
    future: Option<BoxFuture<'static, T>>,
    was_dropped: CancellationToken,
}

impl<T: Send> ToTheEnd<T> {
    /// `start` gets a token that is cancelled when nobody waits for the future any longer.
    pub(super) fn new<F>(start: impl FnOnce(CancellationToken) -> F) -> Self
    where
        F: Future<Output = T> + Send + 'static,
    {
        let was_dropped = CancellationToken::new();
        Self { future: Some(Box::pin(start(was_dropped.clone()))), was_dropped }
    }

    /// Runs it in a task of its own from now on, so that it goes on while nobody polls.
    pub(super) fn detach(mut self) -> BoxFuture<'static, Option<T>> {
        let (task, guard) =
            (self.future.take().map(tokio::spawn), self.was_dropped.clone().drop_guard());
        async move { (task?.await.ok(), guard).0 }.boxed()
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
            self.was_dropped.cancel();
            runtime.spawn(future);
        }
    }
}
