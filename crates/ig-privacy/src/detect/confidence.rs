//! The confidence for each kind of evidence. The default policy acts on 0.5 and above.

/// A checksum, a vendor's prefix or a form that nothing else has.
pub(crate) const CERTAIN: f32 = 0.95;
/// A fitting form, and a word nearby that names the type.
pub(crate) const CUED: f32 = 0.85;
/// A form that is usually this type.
pub(crate) const SHAPED: f32 = 0.75;
/// A label, and a value that does not contradict it.
pub(crate) const LABELLED: f32 = 0.7;
/// A form that other things share now and then.
pub(crate) const LIKELY: f32 = 0.6;
