//! Adds the account's access token to each request to a server, and handles rejections.

mod cache;
mod observer;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use ig_http::async_trait;
use ig_http::http::StatusCode;
use ig_mcp::client::{Authorizer, Credential, LoginNeeded, Rejection, UpstreamError};

use self::cache::{Current, TokenCache};
pub use self::observer::AccessObserver;
use crate::account::Account;
use crate::challenge::Challenge;
use crate::config::OAuthConfig;
use crate::grant::MAX_STALENESS;

/// How often the store is read while no request needs a token.
const IDLE_INTERVAL: Duration = Duration::from_secs(10);

/// If a server refuses a retried request whose token is younger than this, a new token would not
/// help either.
const BRAND_NEW: Duration = Duration::from_secs(2);

/// The [`Authorizer`] for the sessions of one account.
///
/// It refreshes the token before that expires, and follows logins and logouts in other processes.
/// Without a login, a shared account's requests go out with no token, and a personal one's fail.
pub struct Access {
    account: Account,
    observer: Arc<dyn AccessObserver>,
    cache: Arc<TokenCache>,
    /// Whether the server has turned out to take OAuth.
    is_demanded: AtomicBool,
}

impl Access {
    /// A logout in another process takes effect within this time.
    pub const MAX_DELAY: Duration = MAX_STALENESS;

    /// Nothing is read or sent until the first request.
    pub fn new(account: Account, observer: Arc<dyn AccessObserver>) -> Self {
        let cache = Arc::new(TokenCache::new(account.clone(), Arc::clone(&observer)));
        Self { account, observer, cache, is_demanded: AtomicBool::new(false) }
    }

    /// The account that it takes its tokens from.
    pub fn account(&self) -> &Account {
        &self.account
    }

    /// Whether the settings or the server have shown that a login is required.
    pub fn is_demanded(&self) -> bool {
        self.is_demanded.load(Relaxed)
            || self.account.is_personal
            || self.account.server.config != OAuthConfig::default()
    }

    /// Whether the server has rejected the current token, and no other could be obtained.
    pub fn is_refused(&self) -> bool {
        self.cache.peek().0.is_some_and(|current| current.was_refused())
    }

    /// If there was no login, makes the next request check the store for one again.
    pub fn look_again(&self) {
        self.cache.forget_absence();
    }

    async fn current(&self) -> Result<Option<Arc<Current>>, UpstreamError> {
        let (known, age) = self.cache.peek();
        let max_age = match known {
            Some(_) => Self::MAX_DELAY,
            None if self.account.is_personal => IDLE_INTERVAL,
            None if self.is_demanded.load(Relaxed) => Duration::ZERO,
            // Calls to a server without OAuth never wait for the store. `upkeep` checks for a login
            // instead.
            None if age.is_some() => return Ok(None),
            None => return Ok(self.cache.read(Duration::ZERO).await.unwrap_or_default()),
        };
        if age.is_some_and(|age| age < max_age) {
            return Ok(known);
        }
        self.cache.read(max_age).await
    }

    /// Replaces `current`, which is about to expire, or returns it if it cannot be renewed.
    async fn replace_spent(&self, current: Arc<Current>) -> Result<Arc<Current>, UpstreamError> {
        let mut best = current;
        if self.account.can_renew(&best.grant) {
            match self.cache.renew(Some(&best)).await {
                Ok(Some(new)) => best = new,
                Ok(None) => return Err(self.needs_login("it has been logged out")),
                Err(error) if best.grant.tokens.has_expired() => return Err(error),
                Err(_) => {}
            }
        }
        if best.grant.tokens.has_expired() && !self.account.can_renew(&best.grant) {
            return Err(self.needs_login("its login has ended"));
        }
        Ok(best)
    }

    async fn on_missing_token(&self, challenge: Challenge) -> Result<bool, UpstreamError> {
        if !self.is_demanded() && !self.takes_oauth(&challenge).await {
            return Ok(false);
        }
        self.is_demanded.store(true, Relaxed);
        self.account.note_demand(challenge).await.map_err(|it| self.cache.no_token(&it))?;
        if self.account.server.config.acts_for_itself() {
            return self.cache.renew(None).await.map(|_| true);
        }
        Err(UpstreamError::NeedsLogin(self.observer.how_to_log_in()))
    }

    /// Whether the server uses OAuth. A plain 401 could also come from a server that wants a fixed
    /// API key.
    async fn takes_oauth(&self, challenge: &Challenge) -> bool {
        if challenge.resource_metadata.is_some() {
            return true;
        }
        let server = &self.account.server;
        let Ok(fetcher) = server.fetcher().await else { return false };
        server.discover(&fetcher, challenge).await.is_ok()
    }

    async fn on_bad_token(&self, sent: &Current, is_retry: bool) -> Result<bool, UpstreamError> {
        if is_retry && sent.grant.tokens.age() < BRAND_NEW {
            sent.mark_hopeless();
        }
        if !sent.is_hopeless() && self.account.can_renew(&sent.grant) {
            let new = self.cache.renew(Some(sent)).await?;
            if new.is_none_or(|new| new.grant.tokens.issued_at != sent.grant.tokens.issued_at) {
                return Ok(true);
            }
        }
        if !self.account.can_renew(&sent.grant) {
            sent.mark_hopeless();
        }
        Err(self.needs_login("it no longer accepts its login"))
    }

    async fn on_narrow_token(
        &self,
        sent: &Current,
        mut challenge: Challenge,
    ) -> Result<bool, UpstreamError> {
        // Ignore the scopes that were already requested, or this would loop forever.
        challenge.scopes.retain(|scope| !sent.grant.terms.scopes.contains(scope));
        if challenge.scopes.is_empty() {
            return Ok(false);
        }
        let config = &self.account.server.config;
        let wish = format!("it wants the scope {:.200}", challenge.scopes.join(" "));
        if let Some(allowed) = &config.scopes
            && !challenge.scopes.iter().all(|scope| allowed.contains(scope))
        {
            let advice = format!("{wish}, which the operator must first add to its oauth.scopes");
            return Err(UpstreamError::NeedsLogin(LoginNeeded::new(advice)));
        }
        self.account.note_demand(challenge).await.map_err(|it| self.cache.no_token(&it))?;
        if config.acts_for_itself() {
            return self.cache.renew(Some(sent)).await.map(|_| true);
        }
        Err(self.needs_login(&wish))
    }

    fn needs_login(&self, reason: &str) -> UpstreamError {
        let mut needed = self.observer.how_to_log_in();
        needed.advice = format!("{reason}; {}", needed.advice);
        UpstreamError::NeedsLogin(needed)
    }
}

#[async_trait]
impl Authorizer for Access {
    async fn credential(&self) -> Result<Option<Credential>, UpstreamError> {
        match self.current().await? {
            Some(current) if current.grant.tokens.is_spent() => {
                Ok(Some(Box::pin(self.replace_spent(current)).await?.credential.clone()))
            }
            Some(current) => Ok(Some(current.credential.clone())),
            None if self.account.is_personal => {
                Err(UpstreamError::NeedsLogin(self.observer.how_to_log_in()))
            }
            None => Ok(None),
        }
    }

    async fn rejected(&self, rejection: Rejection<'_>) -> Result<bool, UpstreamError> {
        let challenge = Challenge::of(rejection.headers);
        if rejection.status == StatusCode::FORBIDDEN && !challenge.lacks_scope {
            return Ok(false);
        }
        // Another request or another process may have got a new token since this one was sent.
        match (rejection.sent, self.cache.read(Duration::ZERO).await?) {
            (None, None) => self.on_missing_token(challenge).await,
            (Some(sent), Some(current)) if current.is_token_of(sent) => {
                self.is_demanded.store(true, Relaxed);
                if challenge.lacks_scope {
                    self.on_narrow_token(&current, challenge).await
                } else {
                    self.on_bad_token(&current, rejection.is_retry).await
                }
            }
            _ => Ok(true),
        }
    }

    async fn upkeep(&self) -> Result<(), UpstreamError> {
        let current = match self.cache.read(IDLE_INTERVAL).await {
            // Do not report a store outage for a server that may never need a login.
            Err(_) if !self.is_demanded() => return Ok(()),
            outcome => outcome?,
        };
        let is_due =
            |it: &Arc<Current>| it.grant.tokens.is_due() && self.account.can_renew(&it.grant);
        match current.filter(is_due) {
            Some(due) => self.cache.renew(Some(&due)).await.map(drop),
            None => Ok(()),
        }
    }

    fn has_ended(&self, login: u64) -> bool {
        self.cache.peek().0.is_none_or(|current| current.grant.login != login)
    }

    async fn close(&self) {
        self.cache.finish_renewal().await;
    }
}

impl fmt::Debug for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Access").field("account", &self.account).finish_non_exhaustive()
    }
}
