//! What a detector of personal data must offer to plug into `ig-privacy`.
//!
//! ```
//! use ig_privacy_traits::{Detection, Detector, DetectorError, EntityType};
//!
//! struct Codenames(EntityType);
//!
//! impl Detector for Codenames {
//!     fn detect(&self, text: &str, found: &mut Vec<Detection>) -> Result<(), DetectorError> {
//!         let matches = text.match_indices("Bluebird");
//!         found.extend(matches.map(|(at, word)| Detection::new(self.0, at..at + word.len(), 0.9)));
//!         Ok(())
//!     }
//! }
//!
//! let mut found = Vec::new();
//! Codenames("CODENAME".parse()?).detect("Ask about Bluebird.", &mut found)?;
//! assert_eq!(found[0].range, 10..18);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod detector;
mod entity;

pub use async_trait::async_trait;
pub use detector::{AsyncDetector, Detection, Detector, DetectorError};
pub use entity::{Class, EntityType, InvalidEntityType};
