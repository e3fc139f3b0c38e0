//! Lets the synchronous search use asynchronous detectors. The search queues the texts that it
//! needs results for, and runs again once they have been fetched.

use std::sync::Arc;

use foldhash::HashMap;
use ig_privacy_traits::{AsyncDetector, Detection};

use crate::Error;

pub(super) struct AsyncResults {
    detectors: Vec<Arc<dyn AsyncDetector>>,
    by_text: HashMap<String, Vec<Detection>>,
    unanswered: Vec<String>,
}

impl AsyncResults {
    pub(super) fn new(detectors: &[Arc<dyn AsyncDetector>]) -> Self {
        Self { detectors: detectors.to_vec(), by_text: HashMap::default(), unanswered: Vec::new() }
    }

    /// What the detectors found in `text`. If they have not seen it, they will on the next `fetch`.
    pub(super) fn get(&mut self, text: &str) -> &[Detection] {
        if !self.has_detectors() {
            return &[];
        }
        self.by_text.entry(text.into()).or_insert_with(|| {
            self.unanswered.push(text.into());
            Vec::new()
        })
    }

    pub(super) fn has_detectors(&self) -> bool {
        !self.detectors.is_empty()
    }

    pub(super) fn are_awaited(&self) -> bool {
        !self.unanswered.is_empty()
    }

    /// Returns whether there was anything to ask, and so whether the search must run again.
    pub(super) async fn fetch(&mut self) -> Result<bool, Error> {
        let had_questions = self.are_awaited();
        for text in std::mem::take(&mut self.unanswered) {
            let mut found = Vec::new();
            for detector in &self.detectors {
                found.extend(detector.detect(&text).await?);
            }
            self.by_text.insert(text, found);
        }
        Ok(had_questions)
    }
}
