//! What the console's routes share.

use std::fmt;
use std::sync::Arc;

use axum::extract::Request;
use axum::response::Response;
use ig_core::{SecretString, system};
use ig_store::RecordKeeper;
use ig_store_traits::{StoreError, async_trait};

use crate::operator::{Operator, Role};
use crate::sessions::{LINK_LIFETIME, Sessions};
use crate::team::Team;

/// Where the console's page is.
pub const PAGE_PATH: &str = "/console/";

/// The admin API behind the console.
#[async_trait]
pub trait AdminApi: Send + Sync {
    /// Answers a request for a route under `/v1/admin`, which `operator`'s role allows.
    ///
    /// The implementation must confine the operator to their [`tenant`](Operator::tenant). A 401
    /// response signs them out.
    async fn call(&self, operator: Operator, request: Request) -> Response;
}

/// The console. Clones are handles to the same one.
#[derive(Clone)]
pub struct Console {
    pub(crate) api: Arc<dyn AdminApi>,
    pub(crate) sessions: Sessions,
    pub(crate) team: Option<Arc<Team>>,
}

impl Console {
    /// Sessions are kept in `keeper`, so replicas that share it need no sticky routing. Without a
    /// `team`, the console answers only to loopback names.
    pub fn new(api: Arc<dyn AdminApi>, keeper: &RecordKeeper, team: Option<Team>) -> Self {
        Self { api, sessions: Sessions::new(keeper), team: team.map(Arc::new) }
    }

    /// The address of the page at which a team signs in, if there is a team.
    pub fn team_page(&self) -> Option<String> {
        self.team.as_ref().map(|team| team.url.join(PAGE_PATH))
    }

    /// Ends the sessions of whoever has this name or subject, and returns how many there were.
    ///
    /// # Errors
    ///
    /// Fails if the store does not answer.
    pub async fn sign_out(&self, who: &str) -> Result<usize, StoreError> {
        self.sessions.end_all_of(who).await
    }

    /// Checks an operator against the current settings, which may have changed since they signed
    /// in.
    pub(crate) fn readmit(&self, operator: Operator) -> Option<Operator> {
        let Some(person) = operator.person.clone() else { return Some(operator) };
        let admitted = self.team.as_ref()?.admit(person)?;
        Some(Operator { admitted_at: operator.admitted_at, ..admitted })
    }

    /// A link that makes the first browser to open it an admin of all tenants. It lasts an hour.
    ///
    /// # Errors
    ///
    /// Fails if the store does not answer.
    pub async fn one_time_link(&self, origin: &str) -> Result<SecretString, StoreError> {
        let operator = Operator {
            name: None,
            person: None,
            role: Role::Admin,
            tenant: None,
            admitted_at: system::unix_seconds(),
        };
        Ok(link(origin, &self.sessions.issue_ticket(&operator, LINK_LIFETIME).await?))
    }
}

/// Puts the ticket in the URL's fragment. Browsers never send that to a server, so no log or link
/// preview gets the ticket.
pub(crate) fn link(origin: &str, ticket: &SecretString) -> SecretString {
    [origin, PAGE_PATH, "#ticket=", ticket.expose()].concat().into()
}

impl fmt::Debug for Console {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Console").field("team", &self.team).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use ig_core::{KeyRing, MasterKey};
    use ig_signin::{OpenIdConfig, Person};
    use ig_store::InMemoryStore;

    use super::*;
    use crate::team::ConsoleConfig;

    struct Silent;

    #[async_trait]
    impl AdminApi for Silent {
        async fn call(&self, _: Operator, _: Request) -> Response {
            Response::default()
        }
    }

    fn console_with(admins: &str, reviewers: &str) -> Console {
        let keys = KeyRing::new(MasterKey::generate().unwrap());
        let mut provider = OpenIdConfig::default();
        provider.issuer = "https://id.example".into();
        provider.client_id = "console".into();
        let config = ConsoleConfig {
            url: Some("https://gate.example".into()),
            admins: Some(admins.into()),
            reviewers: Some(reviewers.into()),
            global_admins: None,
        };
        let keeper = RecordKeeper::new(Arc::new(InMemoryStore::default()), &keys);
        Console::new(Arc::new(Silent), &keeper, Team::new(&config, Some(&provider), &keys).unwrap())
    }

    fn member_of_ops(console: &Console, subject: &str) -> Operator {
        let mut person = Person::new("https://id.example", subject);
        person.groups = vec!["ops".into()];
        console.team.as_ref().unwrap().admit(person).unwrap()
    }

    #[test]
    fn a_session_is_judged_by_the_present_settings() {
        let admin = member_of_ops(&console_with("ops", "desk"), "ann");
        let role_under = |console: Console| console.readmit(admin.clone()).map(|it| it.role);
        assert_eq!(role_under(console_with("ops", "desk")), Some(Role::Admin));
        assert_eq!(role_under(console_with("leads", "ops")), Some(Role::Reviewer));
        assert_eq!(role_under(console_with("leads", "desk")), None);
    }

    #[tokio::test]
    async fn signing_a_person_out_ends_their_sessions_alone() {
        let console = console_with("ops", "desk");
        let mut sessions = Vec::new();
        for subject in ["ann", "ann", "bo"] {
            let operator = member_of_ops(&console, subject);
            let ticket = console.sessions.issue_ticket(&operator, LINK_LIFETIME).await.unwrap();
            sessions.push(console.sessions.redeem(&ticket).await.unwrap().unwrap());
        }
        assert_eq!(console.sign_out("ann").await.unwrap(), 2);
        for (session, is_open) in sessions.iter().zip([false, false, true]) {
            assert_eq!(console.sessions.find(session).await.unwrap().is_some(), is_open);
        }
    }
}
