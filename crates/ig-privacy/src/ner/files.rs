//! Finds a model's files, in a folder or on Hugging Face.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs, iter};

use hf_hub::{HFClientSync, HFError};

use super::NerError;

#[derive(Clone, Debug)]
pub(super) enum ModelSource {
    Hub(String),
    Folder(PathBuf),
}

impl ModelSource {
    /// The contents of a file that the model must have.
    pub(super) fn require(&self, file: &'static str) -> Result<Vec<u8>, NerError> {
        self.read(file)?.ok_or_else(|| self.missing(file))
    }

    /// The contents of a file, if the model has it.
    pub(super) fn read(&self, file: &'static str) -> Result<Option<Vec<u8>>, NerError> {
        let path = match self {
            Self::Folder(folder) => self.has_at_hand(file).then(|| folder.join(file)),
            Self::Hub(model) => match fetch(model, file, !is_offline()) {
                Ok(path) => Some(path),
                Err(HFError::EntryNotFound { .. } | HFError::LocalEntryNotFound { .. }) => None,
                Err(error) => {
                    let reason = with_root_cause(&error);
                    return Err(NerError::Download { model: model.clone(), reason });
                }
            },
        };
        path.map(fs::read).transpose().map_err(|error| NerError::unusable(file, error))
    }

    /// Whether a file can be read without the network.
    pub(super) fn has_at_hand(&self, file: &str) -> bool {
        match self {
            Self::Folder(folder) => folder.join(file).exists(),
            Self::Hub(model) => fetch(model, file, false).is_ok(),
        }
    }

    pub(super) fn missing(&self, file: &'static str) -> NerError {
        let model = match self {
            Self::Hub(model) if is_offline() => {
                format!("the cache of {model} (HF_HUB_OFFLINE is set)")
            }
            Self::Hub(model) => model.clone(),
            Self::Folder(folder) => folder.display().to_string(),
        };
        NerError::Missing { model, file }
    }
}

/// Fetches a file. The cache is tried first, so that a restart needs no network and never changes
/// the model.
fn fetch(model: &str, file: &str, may_download: bool) -> Result<PathBuf, HFError> {
    let (id, revision) = model.split_once('@').unwrap_or((model, "main"));
    let (owner, name) = hf_hub::split_id(id);
    let repository = HFClientSync::new()?.model(owner, name);
    let request = || repository.download_file().filename(file).revision(revision);
    match request().local_files_only(true).send() {
        Err(HFError::LocalEntryNotFound { .. }) if may_download => request().send(),
        cached => cached,
    }
}

/// `hf-hub` reads the other `HF_*` variables, but not this one.
fn is_offline() -> bool {
    env::var("HF_HUB_OFFLINE")
        .is_ok_and(|value| matches!(&*value.to_ascii_lowercase(), "1" | "on" | "true" | "yes"))
}

/// Adds the root cause, since only that tells a refused connection from an unknown certificate.
fn with_root_cause(error: &HFError) -> String {
    match iter::successors(error.source(), |&cause| cause.source()).last() {
        Some(cause) => format!("{error}: {cause}"),
        None => error.to_string(),
    }
}
