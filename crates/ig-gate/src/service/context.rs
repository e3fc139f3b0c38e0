use ig_core::SecretString;

use crate::{EntitlementMemo, Session};

/// Builds the context of an HTTP request from its head.
#[cfg(feature = "tower")]
pub(crate) type AuthResolver = dyn Fn(&http::request::Parts) -> futures_util::future::BoxFuture<'static, RequestContext>
    + Send
    + Sync;

/// What is known of one request.
#[derive(Clone, Debug, Default)]
#[expect(clippy::exhaustive_structs, reason = "callers write it as a literal")]
pub struct RequestContext {
    /// The bearer credential. Tool calls are authorized by this alone.
    pub jwt: Option<SecretString>,
    /// Who the caller says they are, for your own logs. The gate never reads it.
    pub user_id: Option<String>,
    /// A session that you have verified. It is used for read policies only.
    pub session: Option<Session>,
    /// The request's cache of entitlement results, for a request that is checked more than once.
    pub entitlement_memo: Option<EntitlementMemo>,
    /// The request's URL, for entitlement resolvers.
    pub url: Option<String>,
}

impl RequestContext {
    /// A request that presents this credential.
    pub fn with_jwt(jwt: impl Into<SecretString>) -> Self {
        Self { jwt: Some(jwt.into()), ..Self::default() }
    }

    pub(super) fn jwt(&self) -> Option<&str> {
        self.jwt.as_ref().map(|jwt| jwt.expose().as_str())
    }
}
