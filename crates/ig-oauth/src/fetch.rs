//! Requests to the URLs that a server's metadata names. Each is checked before it is used.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::OnceLock;
use std::time::Duration;

use ig_http::http::header::{ACCEPT, LOCATION};
use ig_http::http::{HeaderValue, Request, Response, StatusCode};
use ig_http::{AddressPolicy, AddressRefused, Bytes, HttpTransport, Transport, root_cause};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::net::lookup_host;
use tokio::time::timeout;
use url::{Host, Position, Url};

use crate::config::OAuthConfig;
use crate::error::Error;

pub(crate) const TIMEOUT: Duration = Duration::from_secs(15);
const MAX_REPLY_BYTES: usize = 1 << 20;
const MAX_REDIRECTS: usize = 3;

pub(crate) struct Fetcher {
    transport: HttpTransport,
    timeout: Duration,
    allows_http: bool,
    /// Whether the server is on loopback. Only then may it name plain HTTP URLs on loopback.
    is_server_local: bool,
}

impl Fetcher {
    /// For the server at `server`, whose certificate may come from the authorities in `pem`.
    /// `found_at` keeps the private addresses at which it has answered.
    pub(crate) async fn new(
        server: &Url,
        config: &OAuthConfig,
        pem: Option<&[u8]>,
        found_at: &OnceLock<Vec<IpAddr>>,
    ) -> Result<Self, Error> {
        let mut policy = config.address_policy()?;
        let trusting = match pem {
            Some(pem) => HttpTransport::also_trusting(pem),
            None => HttpTransport::checked(policy.clone()),
        };
        let trusting = trusting.map_err(|error| Error::Config(error.to_string()))?;
        let trusting = trusting.with_max_reply_bytes(MAX_REPLY_BYTES);
        for address in own_addresses(server, &trusting, found_at).await? {
            policy = policy.allowing_neighbours_of(address);
        }
        Ok(Self {
            transport: trusting.checking(policy),
            timeout: TIMEOUT,
            allows_http: config.allow_http,
            is_server_local: is_loopback(server),
        })
    }

    pub(crate) fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Reads a URL that is to be fetched, or opened in a browser.
    pub(crate) fn url(&self, text: &str) -> Result<Url, Error> {
        let unusable = |problem| Error::Unusable(format!("{text:.200} {problem}"));
        let url = Url::parse(text).map_err(|_| unusable("is not a URL"))?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err(Error::Unusable(format!("{} holds a user name", shown(&url))));
        }
        match url.scheme() {
            "https" => Ok(url),
            "http" if self.allows_http || (self.is_server_local && is_loopback(&url)) => Ok(url),
            "http" => Err(Error::Config(format!(
                "{} is not https, which OAuth needs unless the server's oauth.allow_http is set",
                shown(&url)
            ))),
            _ => Err(unusable("is not an https URL")),
        }
    }

    /// Sends `request` to `url`. No redirect is followed, since the request may hold a secret.
    pub(crate) async fn send(
        &self,
        url: &Url,
        mut request: Request<Bytes>,
    ) -> Result<Response<Bytes>, Error> {
        let place = shown(url);
        let target = url[..Position::AfterQuery].parse();
        *request.uri_mut() =
            target.map_err(|_| Error::Unusable(format!("{place} is not a URL")))?;
        let limit = self.timeout;
        let Ok(outcome) = timeout(limit, self.transport.send(request)).await else {
            return Err(Error::Unavailable(format!("{place} did not answer within {limit:?}")));
        };
        outcome.map_err(|error| match AddressRefused::within(&*error) {
            Some(refusal) => Error::Config(format!(
                "{place} was not fetched: {refusal}; the server's oauth.allow_addresses can allow it"
            )),
            None => Error::Unavailable(format!("{place}: {}", root_cause(&*error))),
        })
    }

    /// The JSON document at `url`, or `None` if there is no such document there.
    pub(crate) async fn document<T: DeserializeOwned>(
        &self,
        url: &str,
    ) -> Result<Option<T>, Error> {
        let mut url = self.url(url)?;
        for _ in 0..=MAX_REDIRECTS {
            let response = self.send(&url, json_request(Bytes::new())).await?;
            check_is_up(&url, response.status())?;
            if response.status().is_success() {
                // A site that answers every path with its home page has no such document.
                return read_document(&url, response.body());
            }
            match redirect_target(&url, &response).and_then(|it| self.url(it.as_str()).ok()) {
                Some(target) => url = target,
                None => break,
            }
        }
        Ok(None)
    }
}

/// Parses a metadata document. JSON with neither an issuer nor a resource counts as an unrelated
/// page, not as a malformed document.
fn read_document<T: DeserializeOwned>(url: &Url, body: &[u8]) -> Result<Option<T>, Error> {
    let Ok(json) = serde_json::from_slice::<Value>(body) else { return Ok(None) };
    match T::deserialize(&json) {
        Err(error) if json.get("issuer").or(json.get("resource")).is_some() => {
            let error = error.to_string();
            Err(Error::Unusable(format!(
                "the metadata at {} is malformed: {error:.200}",
                shown(url)
            )))
        }
        outcome => Ok(outcome.ok()),
    }
}

/// A GET that asks for JSON.
pub(crate) fn json_request(body: Bytes) -> Request<Bytes> {
    let mut request = Request::new(body);
    request.headers_mut().insert(ACCEPT, JSON);
    request
}

pub(crate) const JSON: HeaderValue = HeaderValue::from_static("application/json");

/// Fails on a server error or a 429, which indicate an outage and not a bad request.
pub(crate) fn check_is_up(url: &Url, status: StatusCode) -> Result<(), Error> {
    if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS {
        return Err(Error::Unavailable(format!("{} answered HTTP {status}", shown(url))));
    }
    Ok(())
}

/// The URL without its login and query, either of which may hold a credential.
pub(crate) fn shown(url: &Url) -> String {
    format!("{}{:.200}", url.origin().ascii_serialization(), url.path())
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    literal_address(url).is_some_and(|address| address.is_loopback())
}

pub(crate) fn literal_address(url: &Url) -> Option<IpAddr> {
    match url.host()? {
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(address.into()),
        Host::Domain("localhost") => Some(Ipv4Addr::LOCALHOST.into()),
        Host::Domain(_) => None,
    }
}

fn redirect_target(from: &Url, response: &Response<Bytes>) -> Option<Url> {
    let location = response.headers().get(LOCATION).filter(|_| response.status().is_redirection());
    from.join(location?.to_str().ok()?).ok()
}

/// The server's addresses, if they are private or loopback ones.
///
/// The owner of a host name can briefly point it anywhere. So its addresses count only if the
/// server really answers there.
async fn own_addresses(
    server: &Url,
    transport: &HttpTransport,
    found_at: &OnceLock<Vec<IpAddr>>,
) -> Result<Vec<IpAddr>, Error> {
    if let Some(known) = literal_address(server).map(|it| vec![it]).or(found_at.get().cloned()) {
        return Ok(known);
    }
    let found = lookup_host((server.host_str().unwrap_or_default(), 0)).await;
    let addresses: Vec<_> = found.into_iter().flatten().map(|found| found.ip()).collect();
    let is_public = |address: &IpAddr| AddressPolicy::default().check(*address).is_ok();
    if addresses.is_empty() || addresses.iter().any(is_public) {
        return Ok(Vec::new());
    }
    let origin = server.origin().ascii_serialization();
    let silent = |cause| Error::Unavailable(format!("{origin} does not answer: {cause}"));
    let request = Request::head(&origin).body(Bytes::new()).map_err(|it| silent(it.to_string()))?;
    let only_there = transport.checking(AddressPolicy::only(addresses.iter().copied()));
    match timeout(TIMEOUT, only_there.send(request)).await {
        Ok(Ok(_)) => Ok(found_at.get_or_init(|| addresses).clone()),
        Ok(Err(error)) => Err(silent(root_cause(&*error))),
        Err(elapsed) => Err(silent(elapsed.to_string())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Nothing is fetched here: a literal address is not looked up, and `url` only reads.
    async fn accepts(server: &str, config: &OAuthConfig, named: &str) -> bool {
        let fetcher =
            Fetcher::new(&server.parse().unwrap(), config, None, &OnceLock::new()).await.unwrap();
        fetcher.url(named).is_ok()
    }

    #[tokio::test]
    async fn a_server_elsewhere_cannot_have_this_machine_fetched() {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let named = format!("http://{}/", listener.local_addr().unwrap());
        let routes = axum::Router::new().fallback(async || "1");
        tokio::spawn(axum::serve(listener, routes).into_future());

        // The server's own address is only classified, and never connected to.
        let server = "https://192.0.2.1/mcp".parse().unwrap();
        let mut config = OAuthConfig { allow_http: true, ..OAuthConfig::default() };
        let fetcher = Fetcher::new(&server, &config, None, &OnceLock::new()).await.unwrap();
        let error = fetcher.document::<u8>(&named).await.unwrap_err().to_string();
        assert!(error.contains("is a loopback address") && error.contains("allow_addresses"));

        config.allow_addresses.push("127.0.0.1".into());
        let fetcher = Fetcher::new(&server, &config, None, &OnceLock::new()).await.unwrap();
        assert_eq!(fetcher.document::<u8>(&named).await.unwrap(), Some(1));
    }

    #[tokio::test]
    async fn plain_http_stays_on_this_machine_unless_it_is_allowed() {
        let strict = OAuthConfig::default();
        let lax = OAuthConfig { allow_http: true, ..OAuthConfig::default() };
        let local = "http://127.0.0.1:1/mcp";
        assert!(accepts(local, &strict, "http://localhost:2/token").await);
        assert!(!accepts(local, &strict, "http://login.test/token").await);
        assert!(!accepts("https://192.0.2.1/mcp", &strict, "http://localhost:2/token").await);
        assert!(accepts(local, &lax, "http://login.test/token").await);
        for named in ["javascript:alert(1)", "file:///etc/passwd", "https://a:b@login.test/", "-x"]
        {
            assert!(!accepts(local, &lax, named).await, "{named}");
        }
    }
}
