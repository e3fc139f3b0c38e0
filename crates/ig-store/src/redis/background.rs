//! The thread on which the store's sockets and timers live.

use std::thread;

use ig_store_traits::StoreError;
use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;
use tokio_util::task::AbortOnDropHandle;

/// The thread ends, with all its tasks, when this is dropped.
pub(super) struct Background {
    spawner: Spawner,
    _keep_running: oneshot::Sender<()>,
}

impl Background {
    pub(super) fn start() -> Result<Self, StoreError> {
        let (keep_running, dropped) = oneshot::channel();
        let (report, started) = std::sync::mpsc::channel();
        // The runtime is built there, since dropping one panics inside another.
        let serve = move || match Builder::new_current_thread().enable_all().build() {
            Ok(runtime) => {
                let _ = report.send(Ok(runtime.handle().clone()));
                let _ = runtime.block_on(dropped);
            }
            Err(error) => _ = report.send(Err(StoreError::new(error))),
        };
        thread::Builder::new().name("ig-redis".into()).spawn(serve).map_err(StoreError::new)?;
        let spawner = Spawner(started.recv().map_err(|_| stopped())??);
        Ok(Self { spawner, _keep_running: keep_running })
    }

    pub(super) fn spawner(&self) -> Spawner {
        self.spawner.clone()
    }
}

#[derive(Clone)]
pub(super) struct Spawner(Handle);

impl Spawner {
    pub(super) fn detach(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.0.spawn(task);
    }

    /// Runs `task` on the thread, for as long as the caller waits.
    pub(super) async fn run<T: Send + 'static>(
        &self,
        task: impl Future<Output = Result<T, StoreError>> + Send + 'static,
    ) -> Result<T, StoreError> {
        AbortOnDropHandle::new(self.0.spawn(task)).await.map_err(|_| stopped())?
    }
}

pub(super) fn stopped() -> StoreError {
    StoreError::new("the Redis thread has stopped")
}
