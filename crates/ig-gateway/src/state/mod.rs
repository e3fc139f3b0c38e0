mod key_file;
mod servers;

use std::path::{Path, PathBuf};
use std::{env, fs, io, iter};

use etcetera::base_strategy::{BaseStrategy, choose_native_strategy};
use ig_core::{KeyError, KeyRing, MasterKey, SecretString};
use ig_store::SqliteStore;
use servers::Servers;

use crate::Stores;

const STATE_DIR: &str = "INTENTGATE_STATE_DIR";
const MASTER_KEY: &str = "INTENTGATE_MASTER_KEY";
const PREVIOUS_KEYS: &str = "INTENTGATE_PREVIOUS_MASTER_KEYS";

/// The folder that holds the master key and the database, and the servers that take their place
/// among replicas. The folder is created when first written to.
#[derive(Clone, Debug)]
pub struct StateDir {
    path: PathBuf,
    is_default: bool,
    servers: Servers,
}

/// Why the keys or the database cannot be had.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StateError {
    /// The platform names no data folder.
    #[error("this user has no data folder; set {STATE_DIR}")]
    NoDataFolder,
    /// There is no key, and this operation must not make one up.
    #[error("no master key: set {MASTER_KEY}, or {STATE_DIR} if the gateway's is not {}", .0.display())]
    NoKey(PathBuf),
    /// State is shared, so a key of this machine's own will not do.
    #[error("replicas must share a master key: set {MASTER_KEY} to one from `igctl gen-key`")]
    NoSharedKey,
    /// Redis or Postgres is unusable.
    #[error("{variable}: {problem}")]
    Server {
        /// The variable that names it.
        variable: &'static str,
        /// Why.
        problem: String,
    },
    /// The key in this variable is unusable.
    #[error("{0}: {1}; `igctl gen-key` makes one")]
    Variable(&'static str, KeyError),
    /// A file or the folder is unusable.
    #[error("{}: {problem}", path.display())]
    File {
        /// Which.
        path: PathBuf,
        /// Why.
        problem: String,
    },
    /// The tool server is given a folder that holds the state.
    #[error(
        "the tool server is given {}, so an agent could read the master key in {}; serve a \
         narrower folder, or set {STATE_DIR} to one outside it",
        served.display(), state.display()
    )]
    Exposed {
        /// The folder in the tool server's command.
        served: PathBuf,
        /// The state folder.
        state: PathBuf,
    },
}

impl StateDir {
    /// `INTENTGATE_STATE_DIR`, or else `intentgate` in the platform's data folder; with the servers in
    /// `INTENTGATE_REDIS_URL` and `INTENTGATE_POSTGRES_URL`.
    pub fn locate() -> Result<Self, StateError> {
        let servers = Servers::from_env();
        if let Some(path) = env::var_os(STATE_DIR).filter(|path| !path.is_empty()) {
            return Ok(Self { servers, ..Self::at(path) });
        }
        let platform = choose_native_strategy().map_err(|_| StateError::NoDataFolder)?;
        Ok(Self { path: platform.data_dir().join("intentgate"), is_default: true, servers })
    }

    /// The folder at `path`.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), is_default: false, servers: Servers::default() }
    }

    /// Whether state is kept in Redis or Postgres.
    pub fn is_shared(&self) -> bool {
        self.servers.redis.is_some() || self.servers.postgres.is_some()
    }

    /// Whether the audit of a gateway can be here: in Postgres, or in a database that exists.
    pub fn has_audit(&self) -> bool {
        self.servers.postgres.is_some() || self.store_path().exists()
    }

    /// Where state is kept, for people.
    pub fn describe(&self) -> String {
        match (&self.servers.redis, &self.servers.postgres) {
            (None, None) => self.path.display().to_string(),
            (Some(_), None) => format!("Redis, with the audit in {}", self.path.display()),
            (None, Some(_)) => "Postgres".into(),
            (Some(_), Some(_)) => "Postgres, with the counters in Redis".into(),
        }
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the place is the platform's choice, and not the operator's.
    pub fn is_default(&self) -> bool {
        self.is_default
    }

    /// Where the signing key comes from, for people: the variable's name, or the file's path.
    pub fn key_source(&self) -> String {
        match env::var_os(MASTER_KEY).is_some_and(|key| !key.is_empty()) {
            true => format!("${MASTER_KEY}"),
            false => self.key_path().display().to_string(),
        }
    }

    /// `INTENTGATE_MASTER_KEY`, or else the keys in the folder; then those in
    /// `INTENTGATE_PREVIOUS_MASTER_KEYS`.
    pub fn keys(&self) -> Result<KeyRing, StateError> {
        let variable =
            |name| SecretString::from(&*env::var_os(name).unwrap_or_default().to_string_lossy());
        let parse = |name, text: &str| {
            MasterKey::from_base64(text.trim()).map_err(|error| StateError::Variable(name, error))
        };
        let ring = match variable(MASTER_KEY).expose().as_str() {
            "" if self.is_shared() => return Err(StateError::NoSharedKey),
            "" => key_file::read(&self.key_path())?.ok_or(StateError::NoKey(self.path.clone()))?,
            text => parse(MASTER_KEY, text)?.into(),
        };
        let previous = variable(PREVIOUS_KEYS);
        let mut previous = previous.expose().split(',').filter(|text| !text.trim().is_empty());
        previous.try_fold(ring, |ring, text| Ok(ring.with_previous(parse(PREVIOUS_KEYS, text)?)))
    }

    /// As [`keys`](Self::keys), but if there is no key, one is generated and stored.
    pub fn keys_or_generate(&self) -> Result<KeyRing, StateError> {
        match self.keys() {
            Err(StateError::NoKey(_)) => {
                self.create()?;
                key_file::generate(&self.key_path())?;
                self.keys()
            }
            keys => keys,
        }
    }

    /// Connects to the servers, and opens or creates the database if they leave it anything to hold.
    pub async fn open_stores(&self) -> Result<Stores, StateError> {
        self.servers.open(self).await
    }

    fn open_file(&self) -> Result<Stores, StateError> {
        self.create()?;
        let path = self.store_path();
        let store = SqliteStore::open(&path).map_err(|error| StateError::file(&path, error))?;
        let [audit_anchor, audit_log] =
            ["audit.anchor", "state.db-wal"].map(|name| Some(self.path.join(name)));
        Ok(Stores { audit_anchor, audit_log, ..store.into() })
    }

    /// As [`open_stores`](Self::open_stores), unless there is neither a server nor a database.
    pub async fn existing_stores(&self) -> Result<Option<Stores>, StateError> {
        let path = self.store_path();
        let exists = path.try_exists().map_err(|error| StateError::file(&path, error))?;
        if exists || self.is_shared() { self.open_stores().await.map(Some) } else { Ok(None) }
    }

    /// Fails if an argument of the tool server's command is a folder that holds this one.
    pub fn check_hidden_from(&self, server: &crate::UpstreamConfig) -> Result<(), StateError> {
        let Ok(state) = self.path.canonicalize() else { return Ok(()) };
        let values = server
            .command
            .iter()
            .flat_map(|argument| iter::once(argument.as_str()).chain(argument.rsplit('=').next()));
        // Servers expand `~` themselves, as no shell reads a settings file.
        let expand = |value: &str| match Path::new(value).strip_prefix("~") {
            Ok(rest) => Some(env::home_dir()?.join(rest)),
            Err(_) => Some(value.into()),
        };
        let mut folders = values.filter_map(|value| {
            server.cwd.clone().unwrap_or_default().join(expand(value)?).canonicalize().ok()
        });
        match folders.find(|folder| state.starts_with(folder)) {
            Some(served) => Err(StateError::Exposed { served, state }),
            None => Ok(()),
        }
    }

    fn create(&self) -> Result<(), StateError> {
        create_private_folder(&self.path).map_err(|error| StateError::file(&self.path, error))
    }

    fn key_path(&self) -> PathBuf {
        self.path.join("master.key")
    }

    fn store_path(&self) -> PathBuf {
        self.path.join("state.db")
    }
}

impl StateError {
    fn file(path: &Path, problem: impl ToString) -> Self {
        Self::File { path: path.into(), problem: problem.to_string() }
    }
}

fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}
