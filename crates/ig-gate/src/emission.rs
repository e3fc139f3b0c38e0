//! Decides from policy alone whether a principal may call or read a surface.
//!
//! A surface is something that a service exposes under one policy, such as a tag or a route.

use std::fmt;

use serde::Serialize;

use crate::{CallPolicy, CrawlerTier, Principal, ReadPolicy, Reason};

/// An access question: may a principal call, or read, a surface that has this policy?
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum EmissionQuery<'a> {
    /// May the principal call a member?
    Call {
        /// The surface's policy.
        policy: &'a CallPolicy,
        /// The member's own scope, which is needed as well as the surface's.
        member_scope: Option<&'a str>,
        /// Whether the member has a rate limit. If so, the caller must have a verified subject.
        member_rate_limited: bool,
    },
    /// May the principal read the surface?
    Read(&'a ReadPolicy),
}

/// The kind of access that is requested.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[expect(clippy::exhaustive_enums, reason = "a surface is called or read")]
pub enum Axis {
    /// To call it.
    Call,
    /// To read it.
    Read,
}

/// How strongly a decision is enforced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[expect(clippy::exhaustive_enums, reason = "a decision rests on a credential or it does not")]
pub enum EnforcementTier {
    /// The decision relies on a crawler identifying itself honestly.
    Compliance,
    /// The decision relies on a verified credential.
    Hard,
}

/// The answer to an [`EmissionQuery`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
#[non_exhaustive]
pub struct EmissionDecision<'a> {
    /// The kind of access that was requested.
    pub axis: Axis,
    /// How strongly the decision is enforced.
    pub tier: EnforcementTier,
    /// Whether it is allowed.
    pub outcome: Result<(), Denial<'a>>,
}

/// Why access is refused. It displays as the `error` field of the response envelope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Denial<'a> {
    /// The reason, which also gives the status.
    pub reason: Reason,
    /// The scope that it concerns.
    pub scope: Option<&'a str>,
}

/// Decides by the scopes that the principal lists. It is pure: it consults no plugin.
///
/// ```
/// use ig_gate::{EmissionQuery, Principal, ReadPolicy, Session, decide_emission};
///
/// let ann = Principal::HumanSession(Session { sub: "ann".into(), scopes: Vec::new() });
/// assert!(decide_emission(&ann, EmissionQuery::Read(&ReadPolicy::Human)).outcome.is_ok());
/// ```
pub fn decide_emission<'a>(
    principal: &Principal,
    query: EmissionQuery<'a>,
) -> EmissionDecision<'a> {
    decide_emission_with(principal, query, |scope| principal.has_scope(scope))
}

/// Decides with your own test for scopes, which is never asked about an anonymous principal.
pub fn decide_emission_with<'a>(
    principal: &Principal,
    query: EmissionQuery<'a>,
    has_scope: impl Fn(&str) -> bool,
) -> EmissionDecision<'a> {
    use CrawlerTier::{Searcher, TrainingCrawler, UserFetcher};

    let verified = || match principal {
        Principal::Anonymous { failure, .. } => Err(Reason::from(*failure).into()),
        _ => match query.scopes().find(|scope| !has_scope(scope)) {
            None => Ok(()),
            scope => Err(Denial { reason: Reason::ScopeDenied, scope }),
        },
    };
    let refusing = |refused: &[CrawlerTier]| match principal {
        Principal::Anonymous { crawler: Some(tier), .. } if refused.contains(tier) => {
            // During an auth outage, report the outage: a valid credential would have passed.
            let reason =
                if principal.is_undecided() { Reason::AuthUnavailable } else { Reason::UaRefused };
            Err(reason.into())
        }
        _ => Ok(()),
    };
    let outcome = match query {
        EmissionQuery::Call { policy: CallPolicy::None, .. } => {
            Err(Reason::SurfaceUnavailable.into())
        }
        _ if query.is_open_call() => Ok(()),
        EmissionQuery::Call { .. } => verified(),
        EmissionQuery::Read(policy) => match policy {
            ReadPolicy::All => Ok(()),
            ReadPolicy::Agents => refusing(&[TrainingCrawler]),
            ReadPolicy::Search => refusing(&[TrainingCrawler, UserFetcher]),
            ReadPolicy::None => refusing(&[TrainingCrawler, UserFetcher, Searcher]),
            ReadPolicy::Verified | ReadPolicy::Scope(_) => verified(),
            ReadPolicy::Human => verified().and(match principal {
                Principal::HumanSession(_) => Ok(()),
                _ => Err(Reason::HumanOnly.into()),
            }),
        },
    };
    let axis = match query {
        EmissionQuery::Call { .. } => Axis::Call,
        EmissionQuery::Read(_) => Axis::Read,
    };
    EmissionDecision { axis, tier: query.tier(), outcome }
}

impl<'a> EmissionQuery<'a> {
    /// The scopes that are needed, the surface's first, and each once.
    pub fn scopes(self) -> impl Iterator<Item = &'a str> {
        let surface = match self {
            Self::Call { policy: CallPolicy::Scope(scope), .. }
            | Self::Read(ReadPolicy::Scope(scope)) => Some(scope.as_str()),
            _ => None,
        };
        let member = match self {
            Self::Call { member_scope, .. } if member_scope != surface => member_scope,
            _ => None,
        };
        surface.into_iter().chain(member)
    }

    /// Whether it asks about a call that anyone may make.
    pub(crate) fn is_open_call(self) -> bool {
        matches!(
            self,
            Self::Call {
                policy: CallPolicy::Anonymous,
                member_scope: None,
                member_rate_limited: false
            }
        )
    }

    pub(crate) fn tier(self) -> EnforcementTier {
        match self {
            Self::Read(
                ReadPolicy::All | ReadPolicy::Agents | ReadPolicy::Search | ReadPolicy::None,
            ) => EnforcementTier::Compliance,
            _ => EnforcementTier::Hard,
        }
    }
}

impl From<Reason> for Denial<'_> {
    fn from(reason: Reason) -> Self {
        Self { reason, scope: None }
    }
}

impl fmt::Display for Denial<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.reason.as_str(), self.reason.text())?;
        if let Some(scope) = self.scope {
            write!(f, " ({scope:?})")?;
        }
        Ok(())
    }
}
