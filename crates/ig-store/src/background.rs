//! A background thread that runs a store's sockets and timers, so that callers may block their own
//! runtime or have none.

use ig_store_traits::StoreError;
use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;
use tokio::task::{JoinError, unconstrained};

/// Dropping it ends the thread, its tasks and their connections.
pub(crate) struct Background {
    spawner: Spawner,
    _stop: oneshot::Sender<()>,
}

impl Background {
    pub(crate) fn start(name: &str) -> Result<Self, StoreError> {
        let runtime = Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(StoreError::new)?;
        let spawner = Spawner(runtime.handle().clone());
        let (stop, stopped) = oneshot::channel();
        let serve = move || {
            let _ = runtime.block_on(stopped);
            // Do not wait for a DNS lookup that may still be running.
            runtime.shutdown_background();
        };
        let thread = std::thread::Builder::new().name(name.into());
        thread.spawn(serve).map_err(StoreError::new)?;
        Ok(Self { spawner, _stop: stop })
    }

    pub(crate) fn spawner(&self) -> Spawner {
        self.spawner.clone()
    }
}

#[derive(Clone)]
pub(crate) struct Spawner(Handle);

impl Spawner {
    pub(crate) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.0.spawn(task);
    }

    /// Runs `work` to its end, even if the caller stops waiting.
    #[cfg(feature = "postgres")]
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T, StoreError>> + Send + 'static,
    ) -> Result<T, StoreError> {
        finished(self.0.spawn(work)).await
    }

    #[cfg(feature = "redis")]
    pub(crate) async fn run_while_awaited<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T, StoreError>> + Send + 'static,
    ) -> Result<T, StoreError> {
        finished(tokio_util::task::AbortOnDropHandle::new(self.0.spawn(work))).await
    }
}

/// Awaits the task outside tokio's cooperative budget, which is never renewed for a caller that
/// blocks inside a task.
async fn finished<T>(
    task: impl Future<Output = Result<Result<T, StoreError>, JoinError>>,
) -> Result<T, StoreError> {
    unconstrained(task).await.map_err(|_| stopped())?
}

pub(crate) fn stopped() -> StoreError {
    StoreError::new("the store's thread has stopped")
}
