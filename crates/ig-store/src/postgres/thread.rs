//! The thread that all work runs on, so that a caller may block its own runtime, or have none.

use ig_store_traits::StoreError;
use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;

use super::failure::Failure;

/// Dropping it ends the thread, its tasks and their connections.
pub(super) struct Thread {
    spawner: Spawner,
    _stop: oneshot::Sender<()>,
}

impl Thread {
    pub(super) fn start() -> Result<Self, StoreError> {
        let runtime = Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(StoreError::new)?;
        let spawner = Spawner(runtime.handle().clone());
        let (stop, stopped) = oneshot::channel();
        let serve = move || {
            let _ = runtime.block_on(stopped);
            // A name lookup may still be waiting.
            runtime.shutdown_background();
        };
        let thread = std::thread::Builder::new().name("ig-postgres".into());
        thread.spawn(serve).map_err(StoreError::new)?;
        Ok(Self { spawner, _stop: stop })
    }

    pub(super) fn spawner(&self) -> Spawner {
        self.spawner.clone()
    }
}

#[derive(Clone)]
pub(super) struct Spawner(Handle);

impl Spawner {
    pub(super) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.0.spawn(task);
    }

    pub(super) async fn run<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T, StoreError>> + Send + 'static,
    ) -> Result<T, StoreError> {
        self.0.spawn(work).await.map_err(|_| Failure::stopped())?
    }
}
