//! A login from a terminal: the browser returns to a listener on loopback (RFC 8252).

use std::net::Ipv4Addr;
use std::pin::pin;
use std::time::Duration;

use axum::Router;
use axum::extract::{RawQuery, State};
use axum::http::StatusCode;
use axum::routing::get;
use ig_core::SecretString;
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;
use url::Url;

use crate::account::Account;
use crate::error::Error;
use crate::fetch::{is_loopback, literal_address};
use crate::login::{PendingLogin, Redirect, state_in};

/// A fixed port, since some providers require a client to keep the port of its first login.
const DEFAULT_PORT: u16 = 41711;

/// How long the browser is given to read its last page.
const LAST_PAGE: Duration = Duration::from_secs(1);

/// A login that waits for a local browser to return, or for the user to paste the URL that a
/// browser was redirected to.
#[derive(Debug)]
pub struct LocalLogin {
    account: Account,
    pending: PendingLogin,
    /// `None` if the redirect URI is not on this machine.
    listener: Option<TcpListener>,
}

/// The browser has come back with this query, and waits to be told how the login went.
struct Arrival {
    query: SecretString,
    outcome: oneshot::Sender<Result<(), Error>>,
}

#[derive(Clone)]
struct Callback {
    state: SecretString,
    arrivals: mpsc::Sender<Arrival>,
}

impl LocalLogin {
    /// Starts listening, and makes the link.
    ///
    /// # Errors
    ///
    /// Fails if the port of a configured redirect URI is in use, or as [`Account::begin_login`]
    /// does.
    pub async fn begin(account: &Account) -> Result<Self, Error> {
        let (redirect_uri, listener) = match &account.server.config.redirect_uri {
            Some(uri) => (uri.clone(), listen_at(uri).await?),
            None => listen_by_default().await.map_err(cannot_listen)?,
        };
        let pending = account.begin_login(Redirect::to(&redirect_uri)).await?;
        Ok(Self { account: account.clone(), pending, listener })
    }

    /// The page to open in a browser.
    pub fn link(&self) -> &str {
        self.pending.link()
    }

    /// Waits for the browser, or for `pasted` to yield the address that it was sent back to. Then
    /// it stores the tokens.
    ///
    /// # Errors
    ///
    /// Fails as [`Account::finish_login`] does.
    pub async fn finish(self, pasted: impl Future<Output = SecretString>) -> Result<(), Error> {
        let Self { account, pending, listener } = self;
        let (arrivals, mut arrived) = mpsc::channel(1);
        let callback = Callback { state: pending.state().clone(), arrivals };
        let (stop, stopped) = oneshot::channel::<()>();
        let serving = listener.map(|listener| {
            let routes = Router::new().fallback(get(receive)).with_state(callback);
            let server = axum::serve(listener, routes);
            tokio::spawn(server.with_graceful_shutdown(async { drop(stopped.await) }).into_future())
        });

        let outcome = tokio::select! {
            Some(arrival) = arrived.recv() => {
                let outcome = account.finish_login(pending, arrival.query.expose()).await;
                let _ = arrival.outcome.send(outcome.clone());
                outcome
            }
            address = pin!(pasted) => {
                let url = Url::parse(address.expose().trim());
                let query = url.as_ref().ok().and_then(Url::query).unwrap_or_default();
                account.finish_login(pending, query).await
            }
        };
        drop(stop);
        if let Some(serving) = serving {
            let _ = timeout(LAST_PAGE, serving).await;
        }
        outcome
    }
}

/// Handles the callback. Any web page can send a browser here, so a request without the right
/// `state` changes nothing.
async fn receive(
    State(callback): State<Callback>,
    RawQuery(query): RawQuery,
) -> (StatusCode, String) {
    let query = SecretString::from(query.unwrap_or_default());
    if state_in(query.expose()).as_ref() != Some(&callback.state) {
        return (StatusCode::BAD_REQUEST, "This is not the login that is under way.\n".into());
    }
    let (outcome, told) = oneshot::channel();
    let _ = callback.arrivals.send(Arrival { query, outcome }).await;
    match told.await {
        Ok(Ok(())) => (StatusCode::OK, "You are logged in, and can close this page.\n".into()),
        Ok(Err(error)) => (StatusCode::BAD_REQUEST, format!("The login failed: {error}\n")),
        Err(_) => (StatusCode::BAD_REQUEST, "This login has already ended.\n".into()),
    }
}

/// Listens on the default port, or on any free one if that is in use. RFC 8252 requires providers
/// to accept any loopback port.
async fn listen_by_default() -> std::io::Result<(String, Option<TcpListener>)> {
    let listener = match TcpListener::bind((Ipv4Addr::LOCALHOST, DEFAULT_PORT)).await {
        Ok(listener) => listener,
        Err(_) => TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?,
    };
    Ok((format!("http://{}/callback", listener.local_addr()?), Some(listener)))
}

async fn listen_at(redirect_uri: &str) -> Result<Option<TcpListener>, Error> {
    let url = Url::parse(redirect_uri).ok();
    let Some(url) = url.filter(|url| url.scheme() == "http" && is_loopback(url)) else {
        return Ok(None);
    };
    let Some(address) = literal_address(&url).zip(url.port_or_known_default()) else {
        return Ok(None);
    };
    TcpListener::bind(address).await.map(Some).map_err(cannot_listen)
}

fn cannot_listen(error: std::io::Error) -> Error {
    Error::Unavailable(format!("cannot listen at the redirect URI: {error}"))
}
