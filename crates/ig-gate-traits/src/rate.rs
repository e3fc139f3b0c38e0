use std::num::NonZeroU32;
use std::{fmt, str::FromStr, time::Duration};

use crate::{PluginError, async_trait};

/// Counts calls.
///
/// ```
/// use ig_gate_traits::{PluginError, RateKey, RateLimiter, RateOutcome, RateSpec, async_trait};
/// # async fn increment(_: String, _: std::time::Duration) -> std::io::Result<u32> { Ok(1) }
///
/// struct InDatabase;
///
/// #[async_trait]
/// impl RateLimiter for InDatabase {
///     async fn take(&self, spec: RateSpec, key: RateKey<'_>) -> Result<RateOutcome, PluginError> {
///         if increment(key.to_string(), spec.period()).await? <= spec.calls().get() {
///             Ok(RateOutcome::Allowed)
///         } else {
///             Ok(RateOutcome::Exhausted { retry_after: spec.period() })
///         }
///     }
/// }
/// ```
#[async_trait]
pub trait RateLimiter: Send + Sync {
    /// Takes one call from the quota of `key`, in one atomic step. A refusal takes nothing.
    ///
    /// # Errors
    ///
    /// The limiter cannot tell whether any quota is left. The caller gets an outage error.
    async fn take(&self, spec: RateSpec, key: RateKey<'_>) -> Result<RateOutcome, PluginError>;
}

/// The answer to [`RateLimiter::take`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
#[expect(clippy::exhaustive_enums, reason = "a call is counted or it is not")]
pub enum RateOutcome {
    /// The call was counted.
    Allowed,
    /// The quota is used up.
    Exhausted {
        /// How long to wait before retrying.
        retry_after: Duration,
    },
}

/// Identifies the quota that a call is charged to. Different keys never have the same display form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(clippy::exhaustive_structs, reason = "a host writes it as a literal")]
pub struct RateKey<'a> {
    /// The verified subject. A gateway gives a text that also tells tenants and kinds of caller
    /// apart, and that names an anonymous caller by its address.
    pub subject: &'a str,
    /// The binding's tag, the action's whole name, or in a gateway the tool's name.
    pub tag: &'a str,
}

impl fmt::Display for RateKey<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.subject.len(), self.subject, self.tag)
    }
}

/// A limit such as `100/min`. The units are `sec`, `min`, `hour` and `day`.
///
/// A binding holds the parsed value, so a malformed one fails where the binding is made.
///
/// ```
/// let limit: ig_gate_traits::RateSpec = "100/min".parse()?;
/// assert_eq!((limit.calls().get(), limit.period().as_secs()), (100, 60));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RateSpec {
    calls: NonZeroU32,
    period: Duration,
}

/// This text is not a [`RateSpec`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{0:?} is not a rate limit: write a positive number and sec, min, hour or day, as in 100/min"
)]
pub struct MalformedRateSpec(String);

impl RateSpec {
    /// The calls allowed in each period.
    pub fn calls(self) -> NonZeroU32 {
        self.calls
    }

    /// The period.
    pub fn period(self) -> Duration {
        self.period
    }
}

impl fmt::Display for RateSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unit = match self.period.as_secs() {
            1 => "sec",
            60 => "min",
            3600 => "hour",
            _ => "day",
        };
        write!(f, "{}/{unit}", self.calls)
    }
}

impl FromStr for RateSpec {
    type Err = MalformedRateSpec;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let spec = text.split_once('/').and_then(|(calls, unit)| {
            let seconds = match unit.trim() {
                "s" | "sec" | "second" => 1,
                "m" | "min" | "minute" => 60,
                "h" | "hr" | "hour" => 3600,
                "d" | "day" => 86_400,
                _ => return None,
            };
            Some(Self { calls: calls.trim().parse().ok()?, period: Duration::from_secs(seconds) })
        });
        spec.ok_or_else(|| MalformedRateSpec(text.into()))
    }
}
