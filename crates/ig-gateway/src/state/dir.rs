use std::path::{Path, PathBuf};
use std::{env, iter};

use etcetera::base_strategy::{BaseStrategy, choose_native_strategy};
use ig_core::{KeyRing, MasterKey, SecretString};

use super::folder::Folder;
use super::servers::Servers;
use super::variables::{MASTER_KEY, PREVIOUS_KEYS, STATE_DIR};
use super::{StateError, key_file};
use crate::Stores;
use crate::config::paths;

/// The state folder, which holds the master key and the database, and any database servers that
/// replicas share instead. The folder is created when first written to.
#[derive(Clone, Debug)]
pub struct StateDir {
    pub(super) folder: Folder,
    is_default: bool,
    pub(super) servers: Servers,
}

impl StateDir {
    /// Finds the state from the environment. The folder is `INTENTGATE_STATE_DIR`, or else
    /// `intentgate` in the platform's data folder.
    ///
    /// The servers come from `INTENTGATE_REDIS_URL` and `INTENTGATE_POSTGRES_URL`.
    ///
    /// ```no_run
    /// # async fn run() -> Result<(), Box<dyn std::error::Error>> {
    /// let state = ig_gateway::StateDir::locate()?;
    /// let keys = state.keys_or_generate()?;
    /// let stores = state.open_stores().await?;
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// Fails if `INTENTGATE_STATE_DIR` is not set and the platform has no data folder.
    pub fn locate() -> Result<Self, StateError> {
        let servers = Servers::from_env();
        if let Some(path) = env::var_os(STATE_DIR).filter(|path| !path.is_empty()) {
            return Ok(Self { servers, ..Self::at(path) });
        }
        let platform = choose_native_strategy().map_err(|_| StateError::NoDataFolder)?;
        let folder = Folder { path: platform.data_dir().join("intentgate") };
        Ok(Self { folder, is_default: true, servers })
    }

    /// The folder at `path`.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self {
            folder: Folder { path: path.into() },
            is_default: false,
            servers: Servers::default(),
        }
    }

    /// Whether state is kept in Redis or Postgres.
    pub fn is_shared(&self) -> bool {
        self.servers.redis.is_some() || self.servers.postgres.is_some()
    }

    /// Whether an audit log may exist: Postgres is configured, or the folder has had a database.
    pub fn has_audit(&self) -> bool {
        self.servers.postgres.is_some() || self.folder.has_been_used()
    }

    /// A description of where the state is kept, for messages.
    pub fn describe(&self) -> String {
        match (&self.servers.redis, &self.servers.postgres) {
            (None, None) => self.folder.path.display().to_string(),
            (Some(_), None) => format!("Redis, with the audit in {}", self.folder.path.display()),
            (None, Some(_)) => "Postgres".into(),
            (Some(_), Some(_)) => "Postgres, with the counters in Redis".into(),
        }
    }

    /// The folder's path.
    pub fn path(&self) -> &Path {
        &self.folder.path
    }

    /// Whether the folder is in the platform's default location, and not one that the operator
    /// chose.
    pub fn is_default(&self) -> bool {
        self.is_default
    }

    /// Where the signing key comes from, for messages: the variable's name, or the file's path.
    pub fn key_source(&self) -> String {
        if is_key_in_environment() {
            format!("${MASTER_KEY}")
        } else {
            self.folder.key_path().display().to_string()
        }
    }

    /// Loads the master keys: `INTENTGATE_MASTER_KEY` or else the keys in the folder, followed by
    /// those in `INTENTGATE_PREVIOUS_MASTER_KEYS`.
    ///
    /// # Errors
    ///
    /// Fails if there is no key, or one is malformed or cannot be read.
    pub fn keys(&self) -> Result<KeyRing, StateError> {
        let variable =
            |name| SecretString::from(&*env::var_os(name).unwrap_or_default().to_string_lossy());
        let parse = |name, text: &str| {
            MasterKey::from_base64(text.trim()).map_err(|error| StateError::Variable(name, error))
        };
        let ring = match variable(MASTER_KEY).expose().as_str() {
            "" if self.is_shared() => return Err(StateError::NoSharedKey),
            "" => self.keys_in_file()?,
            text => parse(MASTER_KEY, text)?.into(),
        };
        let previous = variable(PREVIOUS_KEYS);
        let mut previous = previous.expose().split(',').filter(|text| !text.trim().is_empty());
        previous.try_fold(ring, |ring, text| Ok(ring.with_previous(parse(PREVIOUS_KEYS, text)?)))
    }

    /// As [`keys`](Self::keys), but in a folder with no key and no state, one is generated.
    ///
    /// # Errors
    ///
    /// Fails if the key of existing state is missing, or a new one cannot be written.
    pub fn keys_or_generate(&self) -> Result<KeyRing, StateError> {
        match self.keys() {
            Err(StateError::NoKey(_)) => {
                self.folder.create()?;
                key_file::generate(&self.folder.key_path())?;
                self.keys()
            }
            keys => keys,
        }
    }

    /// Connects to the database servers, and opens the SQLite database if any state is still kept
    /// there. That is created only in a folder that has never had one.
    ///
    /// Stores that have lost writes are returned too, so that a gateway can wait for their recovery.
    ///
    /// # Errors
    ///
    /// Fails if a store cannot be reached or opened, or has a newer format.
    pub async fn open_stores(&self) -> Result<Stores, StateError> {
        // Unboxed, its nested futures would exceed the compiler's depth limit in our callers.
        Box::pin(self.servers.open(&self.folder)).await
    }

    /// As [`open_stores`](Self::open_stores), for a command that uses the stores at once.
    ///
    /// # Errors
    ///
    /// Fails if the stores cannot be opened, or fail their [`check`](Stores::check).
    pub async fn open_checked(&self, keys: &KeyRing) -> Result<Stores, StateError> {
        let stores = self.open_stores().await?;
        stores.check(keys).await.map(|()| stores)
    }

    /// As [`open_stores`](Self::open_stores), unless there is no server and has never been a database.
    ///
    /// # Errors
    ///
    /// Fails as `open_stores` does.
    pub async fn existing_stores(&self) -> Result<Option<Stores>, StateError> {
        if self.folder.has_been_used() || self.is_shared() {
            self.open_stores().await.map(Some)
        } else {
            Ok(None)
        }
    }

    fn keys_in_file(&self) -> Result<KeyRing, StateError> {
        // When processes start together, the first stores the key before any state. Checking for
        // state first avoids taking that key for a missing one.
        let has_state = self.folder.has_been_used();
        match key_file::read(&self.folder.key_path())? {
            Some(keys) => Ok(keys),
            None if has_state => Err(StateError::KeyGone(self.folder.path.clone())),
            None => Err(StateError::NoKey(self.folder.path.clone())),
        }
    }

    /// As [`check_hidden_from`](Self::check_hidden_from), but if the operator chose this folder's
    /// place, the error is returned as a warning.
    ///
    /// # Errors
    ///
    /// Fails if the folder is in its default place, and the server is given it.
    pub fn judge_exposure_to(
        &self,
        server: &crate::UpstreamConfig,
    ) -> Result<Option<StateError>, StateError> {
        match self.check_hidden_from(server) {
            Err(exposed) if !self.is_default => Ok(Some(exposed)),
            outcome => outcome.map(|()| None),
        }
    }

    /// Fails if an argument of the tool server's command is a folder that holds this one, unless a
    /// sandbox keeps the server out.
    ///
    /// # Errors
    ///
    /// The error names the folder that would give the server the master key.
    pub fn check_hidden_from(&self, server: &crate::UpstreamConfig) -> Result<(), StateError> {
        if server.sandbox.is_some() {
            return Ok(());
        }
        let Ok(state) = self.folder.path.canonicalize() else { return Ok(()) };
        let values = server
            .command
            .iter()
            .flat_map(|argument| iter::once(argument.as_str()).chain(argument.rsplit('=').next()));
        let cwd = server.cwd.clone().unwrap_or_default();
        // Servers expand `~` themselves, as no shell reads a settings file.
        let mut folders =
            values.filter_map(|value| paths::resolve(&cwd, value.as_ref()).canonicalize().ok());
        match folders.find(|folder| state.starts_with(folder)) {
            Some(served) => Err(StateError::Exposed { served, state }),
            None => Ok(()),
        }
    }
}

pub(crate) fn is_key_in_environment() -> bool {
    env::var_os(MASTER_KEY).is_some_and(|key| !key.is_empty())
}
