//! Which handler serves each path, and the two steps of a team's sign-in.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::header::SET_COOKIE;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{any, get};
use ig_signin::{LoginError, Page, Person};

use crate::console::{Console, PAGE_PATH, link};
use crate::failure::Failure;
use crate::sessions::Sessions;
use crate::team::Team;
use crate::{api, assets, guard};

const SIGNED_IN_PATH: &str = "/console/signed-in";

/// The browser redeems this ticket as soon as the page has loaded.
const TICKET_LIFETIME: Duration = Duration::from_mins(1);

#[derive(Clone)]
struct SignIn {
    team: Arc<Team>,
    sessions: Sessions,
}

impl Console {
    /// `/`, everything under `/console`, and for a team `/oauth/callback`.
    pub fn router<S>(&self) -> Router<S> {
        let to_page = || async { Redirect::temporary(PAGE_PATH) };
        let session = get(api::describe_session).post(api::start_session).delete(api::end_session);
        let mut routes = Router::new()
            .route("/console/session", session)
            .route(&format!("{}{{*route}}", api::API_PREFIX), any(api::forward))
            .route_layer(from_fn_with_state(self.clone(), guard::require_own_origin))
            .route("/", get(to_page))
            .route("/console", get(to_page))
            .merge(assets::routes());
        if let Some(team) = &self.team {
            let sign_in = Router::new()
                .route("/console/sign-in", get(begin_sign_in))
                .route(SIGNED_IN_PATH, get(finish_sign_in))
                .with_state(SignIn { team: Arc::clone(team), sessions: self.sessions.clone() });
            routes = routes.merge(sign_in).merge(team.openid.callback_route());
        }
        routes
            .route_layer(from_fn_with_state(self.clone(), guard::require_own_host))
            .with_state(self.clone())
    }
}

async fn begin_sign_in(State(SignIn { team, .. }): State<SignIn>) -> Result<Response, LoginError> {
    team.openid.begin(&team.url.join(SIGNED_IN_PATH), &()).await
}

async fn finish_sign_in(
    State(sign_in): State<SignIn>,
    headers: HeaderMap,
    uri: Uri,
) -> Result<Response, LoginError> {
    let team = &sign_in.team;
    let login = team.openid.finish::<()>(&team.url.join(SIGNED_IN_PATH), &headers, &uri).await?;
    let response = sign_in.admit(login.person).await;
    Ok(([(SET_COOKIE, login.clear_cookie)], response).into_response())
}

impl SignIn {
    /// Gives a team member a one-time link, so that every session starts in the same way.
    async fn admit(&self, person: Person) -> Result<Response, Failure> {
        let name = person.name.clone();
        let Some(operator) = self.team.admit(person) else {
            tracing::warn!("{name:?} signed in, and is in none of the groups of [console]");
            let page = Page::new(StatusCode::FORBIDDEN, "You cannot use this console")
                .text(&format!(
                    "You are signed in as {name}, who is neither a reviewer nor an admin."
                ))
                .text("Ask whoever runs the gateway to add you to one of the console's groups.");
            return Ok(page.into_response());
        };
        tracing::info!("{name:?} signed in to the console as {:?}", operator.role);
        let ticket = self.sessions.issue_ticket(&operator, TICKET_LIFETIME).await?;
        Ok(Redirect::to(link(self.team.url.as_str(), &ticket).expose()).into_response())
    }
}
