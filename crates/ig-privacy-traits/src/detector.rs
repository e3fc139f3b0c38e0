use std::{error::Error, ops::Range, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::{EntityType, async_trait};

/// A synchronous detector of personal data. It runs on every text, so it should take linear time.
///
/// ```
/// use ig_privacy_traits::{Detection, Detector, DetectorError, EntityType};
///
/// struct Staff;
///
/// impl Detector for Staff {
///     fn detect(&self, text: &str, found: &mut Vec<Detection>) -> Result<(), DetectorError> {
///         for (start, name) in text.match_indices("zorblat") {
///             found.push(Detection::new(EntityType::PERSON, start..start + name.len(), 0.9));
///         }
///         Ok(())
///     }
/// }
///
/// let mut found = Vec::new();
/// Staff.detect("ask zorblat", &mut found)?;
/// assert_eq!(found[0].range, 4..11);
/// # Ok::<(), DetectorError>(())
/// ```
pub trait Detector: Send + Sync {
    /// Adds what it finds in `text` to `found`, in any order. Detections may overlap.
    ///
    /// # Errors
    ///
    /// Fails if it cannot scan all of `text`. The text is then withheld.
    fn detect(&self, text: &str, found: &mut Vec<Detection>) -> Result<(), DetectorError>;
}

/// Finds personal data with a model or a service.
///
/// ```
/// use ig_privacy_traits::{AsyncDetector, Detection, DetectorError, async_trait};
///
/// struct Service;
/// # async fn ask_service(_: &str) -> std::io::Result<Vec<Detection>> { Ok(Vec::new()) }
///
/// #[async_trait]
/// impl AsyncDetector for Service {
///     async fn detect(&self, text: &str) -> Result<Vec<Detection>, DetectorError> {
///         ask_service(text).await.map_err(DetectorError::new)
///     }
/// }
/// ```
#[async_trait]
pub trait AsyncDetector: Send + Sync {
    /// What it finds in `text`, in any order. Detections may overlap.
    ///
    /// # Long texts
    ///
    /// Anything that is not reported is sent unprotected. Scan the whole text or fail; never
    /// truncate.
    ///
    /// # Errors
    ///
    /// Fails if it cannot scan all of `text`. The text is then withheld.
    async fn detect(&self, text: &str) -> Result<Vec<Detection>, DetectorError>;
}

// So that several policies can share one loaded detector.
impl<T: Detector + ?Sized> Detector for Arc<T> {
    fn detect(&self, text: &str, found: &mut Vec<Detection>) -> Result<(), DetectorError> {
        T::detect(self, text, found)
    }
}

#[async_trait]
impl<T: AsyncDetector + ?Sized> AsyncDetector for Arc<T> {
    async fn detect(&self, text: &str) -> Result<Vec<Detection>, DetectorError> {
        T::detect(self, text).await
    }
}

/// One value in a text. It does not hold the value, so it is safe to log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Detection {
    /// What the value is.
    pub entity: EntityType,
    /// Where it is, in UTF-8 bytes. Both ends must be on character boundaries.
    pub range: Range<usize>,
    /// How sure the detector is, from 0 to 1.
    pub confidence: f32,
}

impl Detection {
    /// A value of type `entity` at `range`.
    pub fn new(entity: EntityType, range: Range<usize>, confidence: f32) -> Self {
        Self { entity, range, confidence }
    }
}

/// A detector could not scan a text, so the text must be withheld.
#[derive(Clone, Debug, thiserror::Error)]
#[error(transparent)]
pub struct DetectorError(Arc<dyn Error + Send + Sync>);

impl DetectorError {
    /// Wraps an error or a message. It may be logged, so it must not quote the text.
    pub fn new(cause: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self(cause.into().into())
    }
}
