use std::{fmt, sync::Arc};

use crate::{Map, PluginError, Value, async_trait};

/// Turns a bearer credential into claims.
///
/// ```
/// use ig_gate_traits::{AuthPlugin, PluginError, VerifiedClaims, async_trait};
/// # async fn owner_in_database(_: &str) -> std::io::Result<Option<String>> { Ok(None) }
///
/// struct ApiKeys;
///
/// #[async_trait]
/// impl AuthPlugin for ApiKeys {
///     async fn try_verify(&self, key: &str) -> Result<Option<VerifiedClaims>, PluginError> {
///         let owner = owner_in_database(key).await?;
///         Ok(owner.map(|owner| VerifiedClaims::from_iter([("sub", owner)])))
///     }
///
///     async fn verify(&self, key: &str) -> Option<VerifiedClaims> {
///         self.try_verify(key).await.ok()?
///     }
/// }
/// ```
#[async_trait]
pub trait AuthPlugin: Send + Sync {
    /// The claims of `credential`, or `None` if it is malformed, forged or out of date.
    ///
    /// # Trust
    ///
    /// The gate believes all that this returns: it is the only source of a caller's identity and
    /// scopes. Check the signature, the issuer, the audience and the expiry.
    async fn verify(&self, credential: &str) -> Option<VerifiedClaims>;

    /// Like [`verify`](Self::verify), for a plugin that can be unavailable. The gate and the
    /// gateway call this method, which by default calls `verify`.
    ///
    /// # Errors
    ///
    /// Return an error when you cannot tell whether the credential is good. The caller is then
    /// told to try again, rather than to discard it. The error is logged, so it must not quote
    /// the credential.
    async fn try_verify(&self, credential: &str) -> Result<Option<VerifiedClaims>, PluginError> {
        Ok(self.verify(credential).await)
    }

    /// Whether the plugin is able to verify anything. If not, no caller is authenticated.
    fn can_verify(&self) -> bool {
        true
    }

    /// Whether `claims` grant `scope`. `is_listed` says whether their scope claim names it.
    ///
    /// Override it for wildcards, or for scopes that imply others.
    fn check_scope(&self, claims: &VerifiedClaims, scope: &str, is_listed: bool) -> bool {
        let _ = (claims, scope);
        is_listed
    }
}

/// The claims of a credential that an [`AuthPlugin`] has verified. Clones are cheap.
///
/// `sub` names the caller, who is anonymous without it. `scope` lists their scopes, with spaces
/// between. The gateway also keeps callers with another `iss` apart, and revokes by `jti` or
/// `uti`.
///
/// ```
/// # use ig_gate_traits::VerifiedClaims;
/// let claims = VerifiedClaims::from_iter([("sub", "bot"), ("scope", "orders:read refunds")]);
/// assert_eq!(claims.get("sub"), Some(&"bot".into()));
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct VerifiedClaims(Arc<Map<String, Value>>);

impl VerifiedClaims {
    /// Wraps `claims`, which the caller must already have verified.
    pub fn new(claims: Map<String, Value>) -> Self {
        Self(Arc::new(claims))
    }

    /// One claim.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name)
    }

    /// The groups and roles in the claim that `name` gives, which is a string or a list.
    ///
    /// Without a name, they come from where the common providers put them: `groups`, `roles`,
    /// `cognito:groups` and Keycloak's `realm_access.roles`.
    ///
    /// ```
    /// # use ig_gate_traits::VerifiedClaims;
    /// let claims = VerifiedClaims::from_iter([("groups", ["staff"]), ("roles", ["auditor"])]);
    /// assert_eq!(claims.groups(None), ["staff", "auditor"]);
    /// assert_eq!(claims.groups(Some("roles")), ["auditor"]);
    /// ```
    pub fn groups(&self, name: Option<&str>) -> Vec<&str> {
        let usual = ["groups", "roles", "cognito:groups", "realm_access.roles"];
        let names = if name.is_some() { name.as_slice() } else { &usual };
        let mut groups = Vec::new();
        for claim in names.iter().filter_map(|name| self.get_nested(name)) {
            let values = claim.as_array().map_or(std::slice::from_ref(claim), Vec::as_slice);
            groups.extend(values.iter().filter_map(Value::as_str));
        }
        groups
    }

    /// The claim with this very name, which may be a URL, or else the one at this dotted path.
    fn get_nested(&self, name: &str) -> Option<&Value> {
        self.get(name).or_else(|| {
            let mut path = name.split('.');
            let outer = self.get(path.next()?)?;
            path.try_fold(outer, |value, key| value.get(key))
        })
    }

    /// Every claim.
    pub fn all(&self) -> &Map<String, Value> {
        &self.0
    }
}

impl<K: Into<String>, V: Into<Value>> FromIterator<(K, V)> for VerifiedClaims {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(claims: I) -> Self {
        Self::new(claims.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }
}

impl fmt::Debug for VerifiedClaims {
    /// Shows only the claim names, since the values are often personal data.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}
