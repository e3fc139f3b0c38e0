use crate::{PluginError, VerifiedClaims, async_trait};

/// Says whether a scope that a caller's credential carries is still in force.
///
/// ```
/// use ig_gate_traits::{EntitlementQuery, EntitlementResolver, PluginError, async_trait};
///
/// struct OnlyAnn;
///
/// #[async_trait]
/// impl EntitlementResolver for OnlyAnn {
///     async fn resolve(&self, query: EntitlementQuery<'_>) -> Result<bool, PluginError> {
///         Ok(query.subject == "ann")
///     }
/// }
/// ```
#[async_trait]
pub trait EntitlementResolver: Send + Sync {
    /// Whether the subject holds the scope now.
    ///
    /// # Errors
    ///
    /// Return an error when you cannot tell. `Ok(false)` tells the caller that they are not
    /// entitled. Do not block the thread: the deadline can only end a future that yields.
    async fn resolve(&self, query: EntitlementQuery<'_>) -> Result<bool, PluginError>;
}

/// One question to an [`EntitlementResolver`].
#[derive(Clone, Copy, Debug)]
#[expect(clippy::exhaustive_structs, reason = "a host writes it as a literal")]
pub struct EntitlementQuery<'a> {
    /// The scope.
    pub scope: &'a str,
    /// The verified subject. Results are cached by subject and scope only.
    pub subject: &'a str,
    /// The claims of an agent. A human's session has none.
    pub claims: Option<&'a VerifiedClaims>,
    /// The request's URL, if the transport has one.
    pub url: Option<&'a str>,
}
