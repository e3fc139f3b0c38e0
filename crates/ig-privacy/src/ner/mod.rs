//! Finds names with a BERT token-classification model, on the CPU.
//!
//! ```no_run
//! use ig_privacy::{PolicyConfig, Privacy, ner::NerModel};
//!
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! let detector = NerModel::hub("dslim/bert-base-NER").label("LOC", "PLACE".parse()?).load()?;
//! let privacy = Privacy::builder().policy(PolicyConfig::new().async_detector(detector)).build()?;
//! let safe = privacy.session("chat").protect("Ask Ngozi Okafor in Lagos.").await?;
//! assert_eq!(safe, "Ask [PERSON_1] in [PLACE_1].");
//! # Ok(()) }
//! ```

mod classifier;
mod error;
mod files;
mod labels;
mod spans;
mod vocabulary;
mod window;
mod worker;

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use ig_privacy_traits::{AsyncDetector, Detection, DetectorError, EntityType, async_trait};

use self::classifier::TokenClassifier;
use self::files::ModelSource;
use self::window::SlidingWindow;
use self::worker::Worker;

pub use self::error::NerError;

/// Which model to load, and what its labels mean.
#[derive(Clone, Debug)]
#[must_use]
pub struct NerModel {
    source: ModelSource,
    types: BTreeMap<String, EntityType>,
}

impl NerModel {
    /// A model on Hugging Face: `owner/name`, or `owner/name@revision`. It is downloaded once, into
    /// the cache that Hugging Face's other clients use.
    pub fn hub(name: impl Into<String>) -> Self {
        Self { source: ModelSource::Hub(name.into()), types: BTreeMap::new() }
    }

    /// A folder with `config.json`, `model.safetensors`, and `tokenizer.json` or `vocab.txt`.
    pub fn folder(path: impl Into<PathBuf>) -> Self {
        Self { source: ModelSource::Folder(path.into()), types: BTreeMap::new() }
    }

    /// Reports the model's `label`, such as `LOC` for `B-LOC` and `I-LOC`, as `entity`. Without
    /// this, `PER` and `PERSON` are reported as [`EntityType::PERSON`], and nothing else is.
    pub fn label(mut self, label: impl Into<String>, entity: EntityType) -> Self {
        self.types.insert(label.into(), entity);
        self
    }

    /// Reads the model into memory, and downloads it first if need be. This blocks.
    ///
    /// # Errors
    ///
    /// If a file of the model is missing, damaged or cannot be downloaded, the model is no BERT, or
    /// its labels do not fit.
    pub fn load(&self) -> Result<NerDetector, NerError> {
        let classifier = Arc::new(TokenClassifier::load(&self.source, &self.types)?);
        let worker = Worker::start().map_err(NerError::Thread)?;
        Ok(NerDetector { model: self.clone(), classifier, worker })
    }
}

/// A loaded [`NerModel`]. Clones share it.
///
/// It runs on its own thread, so any executor can await it. Concurrent texts are processed in turn,
/// one window at a time. Dropping a future stops the work on its text.
#[derive(Clone)]
pub struct NerDetector {
    model: NerModel,
    classifier: Arc<TokenClassifier>,
    worker: Worker,
}

#[async_trait]
impl AsyncDetector for NerDetector {
    async fn detect(&self, text: &str) -> Result<Vec<Detection>, DetectorError> {
        if !text.contains(char::is_alphabetic) {
            return Ok(Vec::new());
        }
        let mut window = SlidingWindow::new(text);
        let classifier = Arc::clone(&self.classifier);
        self.worker.repeat(move || window.next_window(&classifier).transpose()).await?
    }
}

impl fmt::Debug for NerDetector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("NerDetector").field(&self.model).finish()
    }
}
