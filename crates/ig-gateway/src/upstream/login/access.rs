//! Gives a server's sessions the tokens of one account, and says how to log in to it.

use std::sync::Arc;

use ig_core::{SecretString, base64url, crypto::sha256};
use ig_mcp::client::{Endpoint, LoginNeeded, UpstreamError};
use ig_oauth::{Access, AccessObserver, Account, HostedServer};

use super::state::LoginState;
use crate::privacy::Redactor;

/// The account for callers that are not a signed-in person. It has no link, so it is never logged
/// in.
const NOBODY: &str = "";

const NO_PERSON: &str = "it is called with each person's own account (per_user), and this caller \
                         is not a person who has signed in";

/// All the logins to one server.
#[derive(Clone)]
pub(crate) struct ServerLogins {
    pub(crate) hosted: Arc<HostedServer>,
    pub(super) command: String,
    /// Where people connect their accounts, if the server is `per_user`.
    pub(crate) connect_url: Option<String>,
}

/// The login that one pool of sessions uses.
#[derive(Clone)]
pub(crate) struct Login {
    pub(crate) logins: ServerLogins,
    access: Arc<Access>,
    link: Option<String>,
}

struct Observer {
    needed: LoginNeeded,
    redactor: Redactor,
}

/// Names a person in a link. It is no secret, since whoever opens the link must sign in as them.
pub(crate) fn link_tag(person: &str) -> String {
    format!("{:.22}", base64url::encode(sha256(person.as_bytes())))
}

impl ServerLogins {
    fn is_per_user(&self) -> bool {
        self.connect_url.is_some()
    }

    /// Makes `endpoint` send the tokens of `person`, or the shared ones unless the server is
    /// `per_user`. `redactor` learns each of them.
    pub(crate) fn authorize(
        &self,
        endpoint: &mut Endpoint,
        person: Option<&str>,
        redactor: &Redactor,
    ) -> Login {
        let account = if self.is_per_user() {
            Account::personal(&self.hosted, person.unwrap_or(NOBODY))
        } else {
            Account::shared(&self.hosted)
        };
        // The command may quote a URL that has a key in its path.
        let logins = Self { command: redactor.text_without_secrets(&self.command), ..self.clone() };
        let needed = logins.how_to_log_in(person);
        let link = needed.link.clone();
        let observer = Observer { needed, redactor: redactor.clone() };
        let access = Arc::new(Access::new(account, Arc::new(observer)));
        if let Endpoint::Http(endpoint) = endpoint {
            endpoint.set_authorizer(access.clone());
        }
        Login { logins, access, link }
    }

    fn how_to_log_in(&self, person: Option<&str>) -> LoginNeeded {
        match (&self.connect_url, person) {
            (None, _) => LoginNeeded::new(format!("the operator must run `{}`", self.command)),
            (Some(_), None) => LoginNeeded::new(NO_PERSON),
            (Some(url), Some(person)) => {
                let link = format!("{url}?for={}", link_tag(person));
                let advice = format!(
                    "ask the user to open {link} and connect their own account, then call again"
                );
                LoginNeeded::new(advice).with_link(link)
            }
        }
    }
}

impl Login {
    /// Where its person connects their account. A shared login has no link.
    pub(crate) fn link(&self) -> Option<&str> {
        self.link.as_deref()
    }

    /// Whether the server is known to want a login.
    pub(crate) fn is_demanded(&self) -> bool {
        self.access.is_demanded()
    }

    /// If there was no login, makes the next request check the store for one again.
    pub(crate) fn look_again(&self) {
        self.access.look_again();
    }

    /// Whether it is logged in, with every scope that the server has demanded.
    pub(crate) async fn is_complete(&self) -> bool {
        let status = self.access.account().status().await;
        matches!(status, Ok(Some(status)) if status.missing_scopes.is_empty())
    }

    /// `None` if the server has shown no sign of OAuth.
    pub(crate) async fn state(&self) -> Option<LoginState> {
        if self.logins.is_per_user() {
            let all = Account::all(&self.logins.hosted).await;
            let state = all.map(|all| LoginState::PerUser { people: all.len() });
            return Some(state.unwrap_or(LoginState::Unknown));
        }
        match self.access.account().status().await {
            Ok(Some(status)) if !self.access.is_refused() => Some(LoginState::LoggedIn {
                issuer: status.issuer,
                scopes: status.scopes,
                missing_scopes: status.missing_scopes,
                ends_at: status.ends_at.map(|end| end.to_seconds().0),
            }),
            _ if !self.is_demanded() => None,
            Ok(_) => Some(LoginState::NeedsLogin { command: self.logins.command.clone() }),
            Err(_) => Some(LoginState::Unknown),
        }
    }
}

impl AccessObserver for Observer {
    fn how_to_log_in(&self) -> LoginNeeded {
        self.needed.clone()
    }

    fn redact(&self, text: &str) -> String {
        self.redactor.text_without_secrets(text)
    }

    fn will_send(&self, token: &SecretString) -> Result<(), UpstreamError> {
        self.redactor.add_access_token(token).map_err(UpstreamError::unavailable)
    }
}
