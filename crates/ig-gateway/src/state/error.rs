use std::path::{Path, PathBuf};

use ig_core::KeyError;
use ig_store_traits::StoreError;

use super::variables::{ACCEPT_DATA_LOSS, MASTER_KEY, PREVIOUS_KEYS, STATE_DIR};
use crate::{stores::explain_outage, watch};

/// Why the keys or the database are unavailable.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StateError {
    /// The platform names no data folder.
    #[error("this user has no data folder; set {STATE_DIR}")]
    NoDataFolder,
    /// There is no key, and this operation must not generate one.
    #[error("no master key: set {MASTER_KEY}, or set {STATE_DIR} if the gateway's state folder is \
             not {}", .0.display())]
    NoKey(PathBuf),
    /// The state is shared, so a key that only this machine has cannot be used.
    #[error("replicas must share a master key: set {MASTER_KEY} to one from `igctl gen-key`")]
    NoSharedKey,
    /// Redis or Postgres is unusable.
    #[error("{variable}: {problem}")]
    Server {
        /// The variable that names it.
        variable: &'static str,
        /// What is wrong.
        problem: String,
    },
    /// A store needs a Cargo feature that this build lacks.
    #[error("{variable}: this program was built without the `{feature}` feature of ig-gateway")]
    MissingFeature {
        /// The variable that names the store.
        variable: &'static str,
        /// The feature.
        feature: &'static str,
    },
    /// The key in this variable is unusable.
    #[error("{0}: {1}; `igctl gen-key` makes one")]
    Variable(&'static str, KeyError),
    /// A file or the folder is unusable.
    #[error("{}: {problem}", path.display())]
    File {
        /// The file or folder.
        path: PathBuf,
        /// What is wrong.
        problem: String,
    },
    /// The tool server is given a folder that holds the state.
    #[error(
        "the tool server is given {}, so an agent could read the master key in {}; serve a \
         narrower folder, give the server a `sandbox`, or set {STATE_DIR} to one outside it",
        served.display(), state.display()
    )]
    Exposed {
        /// The folder in the tool server's command.
        served: PathBuf,
        /// The state folder.
        state: PathBuf,
    },
    /// There is state, and the key that it was written under is gone.
    #[error(
        "no master key for the state in {}, and a new one could not read it; put master.key back \
         or set {MASTER_KEY}, or move the folder away to start afresh",
        .0.display()
    )]
    KeyGone(PathBuf),
    /// The state was written under a key that is not in the ring.
    #[error(
        "the state was written under another master key; use that one, or while rotating keep it \
         in master.key or {PREVIOUS_KEYS}"
    )]
    WrongKey,
    /// A store was emptied, replaced or put back from a copy, and has not been recovered.
    #[error("{}", watch::explain(.0))]
    Lost(StoreError),
    /// The clock is behind a time in the state, so a recovery cannot tell which tokens to
    /// invalidate.
    #[error(
        "this machine's clock is behind {0}, a time that is already recorded in the state, so \
         some earlier tokens would stay valid; set the clock right and run this again, or add \
         --trust-clock if it is right now and was ahead before"
    )]
    ClockBehind(String),
    /// A store did not answer.
    #[error("{}", explain_outage(.0))]
    Store(StoreError),
    /// Redis would lose state whenever it restarts.
    #[error(
        "Redis has no persistence (appendonly is off), so its restart would lose revocations, kill \
         switches or budgets; set `appendonly yes`, or accept that with {ACCEPT_DATA_LOSS}=true"
    )]
    NoPersistence,
    /// There is no database file to copy.
    #[error(
        "the state is in Postgres, so back it up with pg_dump, and keep the master key apart from \
         it; after putting a dump back, run `igctl recover`"
    )]
    BackupOfPostgres,
}

impl StateError {
    pub(super) fn file(path: &Path, problem: impl ToString) -> Self {
        Self::File { path: path.into(), problem: problem.to_string() }
    }
}

impl From<StoreError> for StateError {
    fn from(error: StoreError) -> Self {
        if error.is_loss() { Self::Lost(error) } else { Self::Store(error) }
    }
}
