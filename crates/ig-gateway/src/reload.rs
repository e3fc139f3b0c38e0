//! Reloads a gateway when its files change.

use std::path::PathBuf;
use std::{fmt, fs, time::Duration};

use ig_core::crypto::sha256;

use crate::{Config, ConfigError, Gateway};

/// A change counts once it has stood for this long, since an editor may write a file in steps.
const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// Watches the settings, the policy and the JWT key that a [`Config`] was read from.
pub struct Reloader<F> {
    load: F,
    files: Vec<PathBuf>,
    /// The files as they were when last tried.
    tried: Snapshot,
}

/// Each file's hash. `None` if it cannot be read, or is empty as it is halfway through a save.
type Snapshot = Vec<Option<[u8; 32]>>;

impl<F: Fn() -> Result<Config, ConfigError>> Reloader<F> {
    /// Returns the first settings too. `load` reads the file, and applies variables and flags.
    pub fn new(load: F) -> Result<(Self, Config), ConfigError> {
        let files = load()?.files();
        let tried = snapshot(&files);
        // Read after the snapshot, so that no change can fall between the two.
        let config = load()?;
        Ok((Self { load, files, tried }, config))
    }

    /// Returns once the files differ from what was last tried, and have stopped changing.
    pub async fn changed(&self) {
        let mut before = self.tried.clone();
        loop {
            tokio::time::sleep(POLL_INTERVAL).await;
            let now = snapshot(&self.files);
            if now != self.tried && now == before {
                return;
            }
            before = now;
        }
    }

    /// Reloads `gateway`, and logs how that went. After a mistake, the old settings stay.
    pub async fn reload(&mut self, gateway: &Gateway) {
        let outcome = self.try_reload(gateway).await;
        match &outcome {
            Ok(()) => tracing::info!("reloaded the settings"),
            Err(error) => tracing::error!("the old settings stay: {error}"),
        }
        gateway.0.pipeline.metrics.iter().for_each(|metrics| metrics.reloaded(outcome.is_ok()));
    }

    async fn try_reload(&mut self, gateway: &Gateway) -> Result<(), ConfigError> {
        if let Ok(config) = (self.load)() {
            self.files = config.files();
        }
        self.tried = snapshot(&self.files);
        let config = (self.load)()?;
        match self.files.iter().zip(&self.tried).find(|(_, hash)| hash.is_none()) {
            // It would be valid, and switch every rule off.
            Some((path, _)) => Err(ConfigError::File {
                path: path.clone(),
                problem: "it is empty or unreadable".into(),
            }),
            None => gateway.reload(&config).await,
        }
    }
}

fn snapshot(files: &[PathBuf]) -> Snapshot {
    let hash =
        |path| fs::read(path).ok().filter(|it| !it.trim_ascii().is_empty()).map(|it| sha256(&it));
    files.iter().map(hash).collect()
}

impl<F> fmt::Debug for Reloader<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reloader").field("files", &self.files).finish_non_exhaustive()
    }
}
