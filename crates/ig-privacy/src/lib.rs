//! Finds personal data, swaps it for reversible placeholders, and restores it by grant.

mod detect;
mod names;

pub use detect::BuiltInDetector;
pub use ig_privacy_traits::{Class, Detection, EntityType};
