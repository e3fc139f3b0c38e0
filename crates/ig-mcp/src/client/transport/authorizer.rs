//! Credentials that change while a server is in use, as OAuth's access tokens do.

use std::sync::OnceLock;

use async_trait::async_trait;
use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderValue, Response, StatusCode};

use crate::client::error::UpstreamError;

/// One retry is for an expired token, and one is for a wider scope.
const MAX_RETRIES: usize = 2;

/// Supplies the `Authorization` header of each request to one server.
#[async_trait]
pub trait Authorizer: Send + Sync {
    /// The credential for a request that is about to be sent, or `None` to send it without one.
    ///
    /// # Errors
    ///
    /// An error fails the request, which is then not sent.
    async fn credential(&self) -> Result<Option<Credential>, UpstreamError>;

    /// Called when the server answers 401 or 403. Returns whether to send the request again.
    ///
    /// # Errors
    ///
    /// An error is reported in place of the server's status.
    async fn rejected(&self, rejection: Rejection<'_>) -> Result<bool, UpstreamError>;

    /// Runs about once a second while the server is in use, for example to refresh a token before
    /// it expires.
    ///
    /// # Errors
    ///
    /// An error goes to the pool's observer.
    async fn upkeep(&self) -> Result<(), UpstreamError> {
        Ok(())
    }

    /// Whether this login is known to have ended, so that its open streams are to be closed.
    fn has_ended(&self, _login: u64) -> bool {
        false
    }

    /// Called when the pool closes. It may wait for work that must not be interrupted.
    async fn close(&self) {}
}

/// The value of an `Authorization` header, and the login that it comes from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Credential {
    /// The header's value.
    pub header: HeaderValue,
    /// Identifies the login, and stays the same when a token is refreshed. A session ends when it
    /// changes, since the next login may be someone else's.
    pub login: u64,
}

/// A response with the status 401 or 403.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Rejection<'a> {
    /// What the request carried.
    pub sent: Option<&'a Credential>,
    /// The response's status.
    pub status: StatusCode,
    /// The response's headers, with its `WWW-Authenticate`.
    pub headers: &'a HeaderMap,
    /// Whether this request has been rejected before.
    pub is_retry: bool,
}

impl Credential {
    /// A header's value that comes from `login`.
    pub fn new(header: HeaderValue, login: u64) -> Self {
        Self { header, login }
    }
}

/// The login under which a session runs, once it has used one.
#[derive(Default)]
pub(super) struct SessionLogin(OnceLock<u64>);

impl SessionLogin {
    /// Calls `send` with `headers` and a credential, and retries a rejection if the authorizer says
    /// so.
    ///
    /// Fails with [`UpstreamError::SessionEnded`] if the login is no longer the session's.
    pub(super) async fn send<B, F: Future<Output = Result<Response<B>, UpstreamError>>>(
        &self,
        authorizer: &dyn Authorizer,
        headers: HeaderMap,
        send: impl Fn(HeaderMap) -> F,
    ) -> Result<Response<B>, UpstreamError> {
        let mut retries = 0;
        loop {
            let credential = authorizer.credential().await?;
            if !self.admits(credential.as_ref()) {
                return Err(UpstreamError::SessionEnded);
            }
            let mut headers = headers.clone();
            headers.extend(credential.as_ref().map(|it| (AUTHORIZATION, it.header.clone())));
            let (head, body) = send(headers).await?.into_parts();
            let status = head.status;
            let is_rejected = matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN);
            let rejection = Rejection {
                sent: credential.as_ref(),
                status,
                headers: &head.headers,
                is_retry: retries > 0,
            };
            if !is_rejected || retries == MAX_RETRIES || !authorizer.rejected(rejection).await? {
                return Ok(Response::from_parts(head, body));
            }
            retries += 1;
        }
    }

    pub(super) fn has_ended(&self, authorizer: &dyn Authorizer) -> bool {
        self.0.get().is_some_and(|login| authorizer.has_ended(*login))
    }

    fn admits(&self, credential: Option<&Credential>) -> bool {
        match credential {
            Some(credential) => *self.0.get_or_init(|| credential.login) == credential.login,
            None => self.0.get().is_none(),
        }
    }
}
