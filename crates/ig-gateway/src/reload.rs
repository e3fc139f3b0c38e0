//! Reloads a gateway when its files change.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{fmt, fs, time::Duration};

use ig_core::crypto::sha256;

use crate::config::{Config, ConfigError};
use crate::gateway::Gateway;

const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// The files must be unchanged for this long before a reload, since an editor may write a file in
/// steps.
const SETTLING_TIME: Duration = Duration::from_millis(250);

/// Watches the settings, the policy, the JWT key and the TLS files that a [`Config`] was read from.
pub struct Reloader<F> {
    load: F,
    files: Vec<PathBuf>,
    /// The files as they were when last tried.
    tried: Snapshot,
}

/// Each file's hash. `None` if it cannot be read, or is empty as it is halfway through a save.
type Snapshot = Vec<Option<[u8; 32]>>;

impl<F: Fn() -> Result<Config, ConfigError>> Reloader<F> {
    /// Creates the reloader, and returns it with the initial settings. `load` must read the file,
    /// and apply variables and flags.
    ///
    /// ```no_run
    /// # async fn run(gateway: ig_gateway::Gateway) -> Result<(), Box<dyn std::error::Error>> {
    /// use ig_gateway::{Config, Reloader};
    ///
    /// let (mut reloader, _config) = Reloader::new(|| Config::from_file("gateway.toml".as_ref()))?;
    /// reloader.changed().await;
    /// reloader.reload(&gateway).await;
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// Fails if `load` does.
    pub fn new(load: F) -> Result<(Self, Config), ConfigError> {
        let files = load()?.files();
        let tried = snapshot(&files);
        // Read after the snapshot, so that no change can fall between the two.
        let config = load()?;
        Ok((Self { load, files, tried }, config))
    }

    /// Returns once the files differ from what was last tried.
    pub async fn changed(&self) {
        while snapshot(&self.files) == self.tried {
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }

    /// Reloads `gateway` once the files have stopped changing, and logs how that went. After a mistake, the old settings stay.
    pub async fn reload(&mut self, gateway: &Gateway) {
        let outcome = self.try_reload(gateway).await;
        match &outcome {
            Ok(()) => tracing::info!("reloaded the settings"),
            Err(error) => tracing::error!("the old settings stay in use: {error}"),
        }
        gateway.count_reload(outcome.is_ok());
    }

    async fn try_reload(&mut self, gateway: &Gateway) -> Result<(), ConfigError> {
        let loaded = self.load_when_settled().await;
        let mut hashes = BTreeMap::new();
        for (path, hash) in self.files.iter().zip(&self.tried) {
            // Empty settings would be valid, and switch every rule off.
            let empty = || ConfigError::File {
                path: path.clone(),
                problem: "it is empty or unreadable".into(),
            };
            hashes.insert(path.clone(), hash.ok_or_else(empty)?);
        }
        let mut config = loaded?;
        config.hold_files_to(hashes)?;
        gateway.reload(&config).await
    }

    /// Waits until the files stop changing, records their hashes, and then reads the settings.
    async fn load_when_settled(&mut self) -> Result<Config, ConfigError> {
        loop {
            let before = snapshot(&self.files);
            tokio::time::sleep(SETTLING_TIME).await;
            if snapshot(&self.files) != before {
                continue;
            }
            self.tried = before;
            let config = (self.load)()?;
            if config.files() == self.files {
                return Ok(config);
            }
            self.files = config.files();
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
