//! Serves the console on top of the admin routes, in a gateway or in a separate process.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use axum::Router;
use axum::extract::{ConnectInfo, Request};
use axum::middleware::map_request;
use axum::response::{IntoResponse, Response};
use http::{Method, StatusCode};
use ig_console::{AdminApi, Console, Operator, async_trait};
use ig_core::KeyRing;
use tokio::net::TcpListener;
use tower_service::Service;

use super::access::SignedIn;
use super::routes::routes;
use super::state::{AdminState, Admins};
use crate::server::message::Rejection;
use crate::{Config, ConfigError, Stores};

struct AdminRoutes {
    routes: Router,
    state: Arc<AdminState>,
}

pub(crate) fn console(config: &Config, state: Arc<AdminState>) -> Result<Console, ConfigError> {
    let team = config.console_team(&state.keys)?;
    let keeper = state.stores.record_keeper(&state.keys);
    let api = AdminRoutes { routes: routes(Arc::clone(&state)), state };
    Ok(Console::new(Arc::new(api), &keeper, team))
}

/// A console that acts on `stores` directly, with the authority of `keys`. Of `config`, it uses
/// `[console]`, `[openid]` and `[limits]`.
///
/// ```no_run
/// # async fn run() -> Result<(), Box<dyn std::error::Error>> {
/// use ig_gateway::{Config, StateDir, local_console, serve_console};
///
/// let state = StateDir::locate()?;
/// let console = local_console(&Config::default(), state.keys()?, state.open_stores().await?)?;
/// println!("{}", console.one_time_link("http://127.0.0.1:8090").await?.expose());
/// serve_console(&console, tokio::net::TcpListener::bind("127.0.0.1:8090").await?).await?;
/// # Ok(()) }
/// ```
///
/// # Errors
///
/// Fails on an invalid setting, and names it.
pub fn local_console(
    config: &Config,
    keys: KeyRing,
    stores: Stores,
) -> Result<Console, ConfigError> {
    let mut state = AdminState::without_gateway(Admins::ByToken(Vec::new()), keys, stores);
    state.limits = config.limits;
    console(config, Arc::new(state))
}

/// Serves `console` over plain HTTP, until the future is dropped.
///
/// # Errors
///
/// Fails if the listener does.
pub async fn serve_console(console: &Console, listener: TcpListener) -> io::Result<()> {
    let note_peer = |ConnectInfo(peer): ConnectInfo<SocketAddr>, mut request: Request| async move {
        request.extensions_mut().insert(peer);
        request
    };
    let routes = console.router::<()>().layer(map_request(note_peer));
    axum::serve(listener, routes.into_make_service_with_connect_info::<SocketAddr>()).await
}

#[async_trait]
impl AdminApi for AdminRoutes {
    async fn call(&self, operator: Operator, mut request: Request) -> Response {
        let stores = &self.state.stores;
        // A recovery invalidates every earlier credential, since a sign-out may have been lost.
        // Before the recovery, the routes report the loss themselves, and the audit log can still
        // be read.
        let _ = stores.watch.check_decisions().await;
        if stores.watch.check_cached().is_ok_and(|ended| operator.admitted_at < ended.0) {
            let reason = "`igctl recover` has been run since you signed in; sign in again";
            return Rejection(StatusCode::UNAUTHORIZED, reason.into()).into_response();
        }
        if request.method() == Method::POST
            && let Err(rejection) = self.state.require_own_key().await
        {
            return rejection.into_response();
        }
        request.extensions_mut().insert(SignedIn {
            person: operator.name,
            person_id: operator.person.map(|person| person.id()),
            tenant: operator.tenant,
        });
        let Ok(response) = self.routes.clone().call(request).await;
        response
    }
}
