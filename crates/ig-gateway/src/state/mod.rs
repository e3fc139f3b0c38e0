mod key_file;

use std::path::{Path, PathBuf};
use std::{env, fs, io, iter};

use etcetera::base_strategy::{BaseStrategy, choose_native_strategy};
use ig_core::{KeyError, KeyRing, MasterKey, SecretString};
use ig_store::SqliteStore;

use crate::Stores;

const STATE_DIR: &str = "INTENTGATE_STATE_DIR";
const MASTER_KEY: &str = "INTENTGATE_MASTER_KEY";
const PREVIOUS_KEYS: &str = "INTENTGATE_PREVIOUS_MASTER_KEYS";

/// The folder that holds the master key and the database. It is created when first written to.
#[derive(Clone, Debug)]
pub struct StateDir {
    path: PathBuf,
    is_default: bool,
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
    /// `INTENTGATE_STATE_DIR`, or else `intentgate` in the platform's data folder.
    pub fn locate() -> Result<Self, StateError> {
        if let Some(path) = env::var_os(STATE_DIR).filter(|path| !path.is_empty()) {
            return Ok(Self::at(path));
        }
        let platform = choose_native_strategy().map_err(|_| StateError::NoDataFolder)?;
        Ok(Self { path: platform.data_dir().join("intentgate"), is_default: true })
    }

    /// The folder at `path`.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), is_default: false }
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

    /// Opens the database, or creates it.
    pub fn open_stores(&self) -> Result<Stores, StateError> {
        self.create()?;
        let path = self.store_path();
        let store = SqliteStore::open(&path).map_err(|error| StateError::file(&path, error))?;
        Ok(Stores { audit_anchor: Some(self.path.join("audit.anchor")), ..store.into() })
    }

    /// Opens the database, if there is one.
    pub fn existing_stores(&self) -> Result<Option<Stores>, StateError> {
        let path = self.store_path();
        let exists = path.try_exists().map_err(|error| StateError::file(&path, error))?;
        exists.then(|| self.open_stores()).transpose()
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
