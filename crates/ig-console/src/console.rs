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

/// The admin API that the console stands before.
#[async_trait]
pub trait AdminApi: Send + Sync {
    /// Answers a request for a route under `/v1/admin`, which `operator`'s role allows.
    ///
    /// It must keep them to their [`tenant`](Operator::tenant). A 401 signs them out.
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

    /// A link that makes the first browser to open it an admin of all tenants. It lasts an hour.
    ///
    /// # Errors
    ///
    /// The store does not answer.
    pub async fn one_time_link(&self, origin: &str) -> Result<SecretString, StoreError> {
        let operator = Operator {
            name: None,
            role: Role::Admin,
            tenant: None,
            admitted_at: system::unix_seconds(),
        };
        Ok(link(origin, &self.sessions.issue_ticket(&operator, LINK_LIFETIME).await?))
    }
}

/// A browser sends no fragment to any server, so no log or link preview gets the ticket.
pub(crate) fn link(origin: &str, ticket: &SecretString) -> SecretString {
    [origin, PAGE_PATH, "#ticket=", ticket.expose()].concat().into()
}

impl fmt::Debug for Console {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Console").field("team", &self.team).finish_non_exhaustive()
    }
}
