//! Finds what a policy would hide, with no vault.

use std::sync::Arc;

use ig_privacy_traits::{AsyncDetector, Detection};

use super::async_results::AsyncResults;
use super::find::{Finder, Sources};
use super::masked::Masked;
use crate::field::{Field, Place};
use crate::passage::{Leaf, Role};
use crate::placeholder::{self, Marker};
use crate::policy::Rules;
use crate::{Error, Policy};

impl Policy {
    /// What this policy would hide in `text`, in order and with no overlaps. It stores nothing.
    ///
    /// # Errors
    ///
    /// If a detector fails, or reports a range that is not in `text`.
    pub async fn detect(&self, text: &str) -> Result<Vec<Detection>, Error> {
        detect(&self.0, text, &self.0.async_detectors).await
    }

    /// As [`detect`](Self::detect), without the asynchronous detectors.
    ///
    /// # Errors
    ///
    /// If a detector fails, or reports a range that is not in `text`.
    pub fn detect_sync(&self, text: &str) -> Result<Vec<Detection>, Error> {
        pollster::block_on(detect(&self.0, text, &[]))
    }
}

async fn detect(
    rules: &Rules,
    text: &str,
    async_detectors: &[Arc<dyn AsyncDetector>],
) -> Result<Vec<Detection>, Error> {
    let leaf = Leaf {
        text: text.into(),
        role: Role::Text { lead_in: 0 },
        field: Field::Open,
        place: &Place::default(),
        is_embedded: false,
    };
    let markers = placeholder::markers(text).filter_map(|(range, marker)| match marker {
        Marker::Placeholder(placeholder) if !rules.knows(placeholder.entity) => None,
        _ => Some(range),
    });
    let masked = Masked::new(text.into(), &markers.collect::<Vec<_>>(), 0);
    let mut async_results = AsyncResults::new(async_detectors);
    loop {
        let mut finder = Finder::new(rules, None, &mut async_results);
        finder.search_once(&leaf, &masked, None, Sources::All)?;
        let findings = finder.candidates;
        if !async_results.fetch().await? {
            let mut found: Vec<_> = findings.into_iter().map(|finding| finding.detection).collect();
            for detection in &mut found {
                detection.range = masked.in_original(detection.range.clone());
            }
            return Ok(found);
        }
    }
}
