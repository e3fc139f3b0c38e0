use ig_core::Printable;
use ig_gate_traits::{AuthPlugin, Value, VerifiedClaims};
use serde::{Deserialize, Serialize};

use crate::CrawlerTier;

/// Who a request is from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_enums, reason = "a host must handle every class of caller")]
pub enum Principal {
    /// A caller with no verified identity.
    Anonymous {
        /// The crawler that it says it is.
        crawler: Option<CrawlerTier>,
        /// Why there is no verified principal.
        failure: CredentialFailure,
    },
    /// An agent with a verified credential and no scopes.
    VerifiedAgent(Agent),
    /// An agent with a verified credential and at least one scope.
    ScopedAgent(Agent),
    /// A person whose session the host verified.
    HumanSession(Session),
}

/// Why a request is anonymous, in the order in which the causes are tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum CredentialFailure {
    /// There is no auth plugin.
    NoAuthPlugin,
    /// The plugin cannot verify anything.
    UnverifiablePlugin,
    /// No credential was presented.
    NoCredential,
    /// The plugin could not tell whether the credential is good. This is an outage, not a verdict.
    Unavailable,
    /// The plugin rejected the credential.
    InvalidCredential,
    /// The credential is genuine, and has no usable `sub`.
    NoSubject,
}

/// Verified claims that name a subject.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Agent(VerifiedClaims);

/// A session that the host has verified. Never build one from a cookie's bare contents.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[expect(clippy::exhaustive_structs, reason = "a host writes it as a literal")]
pub struct Session {
    /// The person.
    pub sub: String,
    /// What they may do.
    pub scopes: Vec<String>,
}

/// What a request presents.
#[derive(Clone, Copy, Default)]
#[expect(missing_debug_implementations, reason = "it holds a bare credential")]
#[expect(clippy::exhaustive_structs, reason = "a host writes it as a literal")]
pub struct PrincipalSource<'a> {
    /// The bearer credential.
    pub jwt: Option<&'a str>,
    /// The `User-Agent` header.
    pub user_agent: Option<&'a str>,
    /// The host's session.
    pub session: Option<&'a Session>,
}

/// A principal that is not anonymous. Only these can be checked for live entitlements.
#[derive(Clone, Copy, Debug)]
pub struct EntitledPrincipal<'a> {
    pub(crate) subject: &'a str,
    pub(crate) claims: Option<&'a VerifiedClaims>,
}

/// Resolves a request's principal: a verified agent, or else a session, or else anonymous.
///
/// An invalid credential is treated like a missing one. If the plugin cannot check the credential,
/// the principal is anonymous with [`CredentialFailure::Unavailable`], even if there is a session.
/// For `classify`, pass [`classify_user_agent`](crate::classify_user_agent) or your own function.
///
/// ```
/// use ig_gate::{PrincipalSource, classify_user_agent, resolve_principal};
///
/// # pollster::block_on(async {
/// let source = PrincipalSource { user_agent: Some("GPTBot/1.2"), ..PrincipalSource::default() };
/// assert_eq!(resolve_principal(source, None, classify_user_agent).await.class(), "anonymous");
/// # });
/// ```
pub async fn resolve_principal(
    source: PrincipalSource<'_>,
    auth: Option<&dyn AuthPlugin>,
    classify: impl FnOnce(&str) -> Option<CrawlerTier>,
) -> Principal {
    let failure = match (auth, source.jwt) {
        (None, _) => CredentialFailure::NoAuthPlugin,
        (Some(auth), _) if !auth.can_verify() => CredentialFailure::UnverifiablePlugin,
        (Some(_), None | Some("")) => CredentialFailure::NoCredential,
        (Some(auth), Some(jwt)) => match auth.try_verify(jwt).await {
            Ok(Some(claims)) => match Principal::from_claims(claims) {
                Some(agent) => return agent,
                None => {
                    tracing::warn!("refused a credential: it has no usable `sub`");
                    CredentialFailure::NoSubject
                }
            },
            Ok(None) => CredentialFailure::InvalidCredential,
            Err(cause) => {
                tracing::warn!("the auth plugin gave no answer: {}", Printable(cause));
                CredentialFailure::Unavailable
            }
        },
    };
    // A valid credential takes precedence, so the session cannot be used while the credential
    // cannot be checked.
    let session = source.session.filter(|_| failure != CredentialFailure::Unavailable);
    match session.filter(|session| !session.sub.is_empty()) {
        Some(session) => Principal::HumanSession(session.clone()),
        None => Principal::Anonymous { crawler: source.user_agent.and_then(classify), failure },
    }
}

impl Principal {
    /// The agent that `claims` describe, or `None` if they name no subject.
    pub fn from_claims(claims: VerifiedClaims) -> Option<Self> {
        let agent = Agent(claims);
        if agent.subject().is_empty() {
            return None;
        }
        let has_scopes = agent.scopes().next().is_some();
        Some(if has_scopes { Self::ScopedAgent(agent) } else { Self::VerifiedAgent(agent) })
    }

    /// The name of its class, such as `scoped-agent`.
    pub fn class(&self) -> &'static str {
        match self {
            Self::Anonymous { .. } => "anonymous",
            Self::VerifiedAgent(_) => "verified-agent",
            Self::ScopedAgent(_) => "scoped-agent",
            Self::HumanSession(_) => "human-session",
        }
    }

    /// The agent that it is, if it is one.
    pub fn agent(&self) -> Option<&Agent> {
        match self {
            Self::VerifiedAgent(agent) | Self::ScopedAgent(agent) => Some(agent),
            Self::Anonymous { .. } | Self::HumanSession(_) => None,
        }
    }

    /// Whether it is anonymous only because the auth plugin is down.
    pub fn is_undecided(&self) -> bool {
        matches!(self, Self::Anonymous { failure: CredentialFailure::Unavailable, .. })
    }

    /// The same principal, unless it is anonymous.
    pub fn entitled(&self) -> Option<EntitledPrincipal<'_>> {
        match self {
            Self::Anonymous { .. } => None,
            Self::VerifiedAgent(agent) | Self::ScopedAgent(agent) => {
                Some(EntitledPrincipal { subject: agent.subject(), claims: Some(&agent.0) })
            }
            Self::HumanSession(session) => {
                Some(EntitledPrincipal { subject: &session.sub, claims: None })
            }
        }
    }

    /// Whether its credential or session lists `scope`.
    pub fn has_scope(&self, scope: &str) -> bool {
        match self {
            Self::Anonymous { .. } | Self::VerifiedAgent(_) => false,
            Self::ScopedAgent(agent) => agent.scopes().any(|listed| listed == scope),
            Self::HumanSession(session) => session.scopes.iter().any(|listed| listed == scope),
        }
    }
}

impl Agent {
    /// The `sub` claim.
    pub fn subject(&self) -> &str {
        self.0.get("sub").and_then(Value::as_str).unwrap_or_default()
    }

    /// The scopes in the first of these that is present, even if it is empty: `scope` or `scp` as a
    /// string or a list, then `scopes` or `roles` as a list. Entra gives an application its
    /// permissions as `roles`.
    pub fn scopes(&self) -> impl Iterator<Item = &str> {
        let list = |name| self.0.get(name).filter(|claim| claim.is_array());
        let either = |name| self.0.get(name).filter(|claim| claim.is_string() || claim.is_array());
        let claim = either("scope")
            .or_else(|| either("scp"))
            .or_else(|| list("scopes"))
            .or_else(|| list("roles"));
        // The claim is a string or a list, so one of these two is empty.
        let spaced = claim.and_then(Value::as_str).unwrap_or_default();
        let listed = claim.and_then(Value::as_array).map(Vec::as_slice).unwrap_or_default();
        let spaced = spaced.split(' ').filter(|scope| !scope.is_empty());
        spaced.chain(listed.iter().filter_map(Value::as_str))
    }

    /// Every claim.
    pub fn claims(&self) -> &VerifiedClaims {
        &self.0
    }
}

impl<'a> EntitledPrincipal<'a> {
    /// The verified subject.
    pub fn subject(self) -> &'a str {
        self.subject
    }
}
