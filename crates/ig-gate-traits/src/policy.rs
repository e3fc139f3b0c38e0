use crate::{PluginError, async_trait};

/// Judges a call by its tool, its arguments and its caller.
///
/// ```
/// use ig_gate_traits::{PluginError, PolicyDecision, PolicyEngine, PolicyOutcome, async_trait};
///
/// struct AskEveryTime;
///
/// #[async_trait]
/// impl PolicyEngine for AskEveryTime {
///     async fn evaluate(&self, _input_json: &str) -> Result<PolicyDecision, PluginError> {
///         let outcome = PolicyOutcome::Escalate;
///         Ok(PolicyDecision { outcome, reason: String::new(), requires_step_up: false })
///     }
/// }
/// ```
#[async_trait]
pub trait PolicyEngine: Send + Sync {
    /// The decision on the call that `input_json` describes. The input is text so that its numbers
    /// arrive exactly as the tool will get them.
    ///
    /// # Errors
    ///
    /// An error denies the call. It is logged, so it must not quote the input, whose arguments
    /// may hold personal data.
    async fn evaluate(&self, input_json: &str) -> Result<PolicyDecision, PluginError>;

    /// Whether `reason` is a literal of the policy itself, and so cannot quote the call.
    ///
    /// Any other reason is not stored in full in the audit log, and is not shown if personal data
    /// was restored into the arguments.
    fn is_fixed_text(&self, reason: &str) -> bool {
        let _ = reason;
        false
    }

    /// Returns the literal parts of a computed `reason`, without anything that may come from the
    /// call. The audit log stores this text.
    fn fixed_words(&self, reason: &str) -> Option<String> {
        let _ = reason;
        None
    }

    /// Returns where in the policy this call is decided, such as
    /// `rule decision, policy.rego line 12`.
    ///
    /// It is called only for calls that were not allowed. The result is recorded, so it must not
    /// quote the input.
    async fn locate(&self, input_json: &str) -> Option<String> {
        let _ = input_json;
        None
    }
}

/// The answer of a [`PolicyEngine`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
#[expect(clippy::exhaustive_structs, reason = "a plugin writes it as a literal")]
pub struct PolicyDecision {
    /// What happens to the call.
    pub outcome: PolicyOutcome,
    /// Why. May be empty.
    pub reason: String,
    /// A label for the audit record and the approval. It enforces nothing.
    pub requires_step_up: bool,
}

/// What a policy does with a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_enums, reason = "a host must handle every outcome")]
pub enum PolicyOutcome {
    /// The call is allowed.
    Allow,
    /// The call is refused.
    Deny,
    /// The call needs a person's approval.
    Escalate,
}
