//! Clients whose id is the URL of a document that describes them.

use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use ig_core::Printable;
use ig_http::http::{Request, StatusCode, header::ACCEPT};
use ig_http::{AddressRefused, Bytes, HttpTransport, Transport, root_cause};
use quick_cache::sync::Cache;
use tokio::sync::Semaphore;
use url::Url;

use super::client::{Client, ClientMetadata};
use crate::server::error::OAuthError;

const TIMEOUT: Duration = Duration::from_secs(5);
const MAX_ID_BYTES: usize = 512;
const MAX_DOCUMENT_BYTES: usize = 16 << 10;

/// Anyone can trigger a fetch, so only a few run at a time. Hosts are spread over this many queues,
/// so that a slow one does not block the others.
const QUEUES: usize = 64;
const FETCHES_PER_QUEUE: usize = 2;

const CACHED_FOR: Duration = Duration::from_mins(5);
const MAX_CACHED: usize = 256;

pub(in crate::server) struct Documents {
    queues: Vec<Semaphore>,
    hasher: RandomState,
    cache: Cache<String, Fetched>,
}

#[derive(Clone)]
struct Fetched {
    client: Client,
    at: Instant,
}

impl Documents {
    /// Whether a client's id is meant as a URL. That of a registration has no colon.
    pub(in crate::server) fn is_named_by(client_id: &str) -> bool {
        client_id.contains(':')
    }

    /// The host that vouches for a client by serving its document.
    pub(in crate::server) fn publisher(client_id: &str) -> Option<String> {
        Url::parse(client_id).ok().map(|url| url.authority().into())
    }

    pub(in crate::server) async fn fetch(
        &self,
        transport: &HttpTransport,
        id: &str,
    ) -> Result<Client, OAuthError> {
        if !is_document_url(id) {
            return Err(OAuthError::invalid_client(
                "client_id must be a plain https URL with a path",
            ));
        }
        if let Some(fetched) = self.cache.get(id).filter(|it| it.at.elapsed() < CACHED_FOR) {
            return Ok(fetched.client);
        }
        let download = tokio::time::timeout(TIMEOUT, self.download(transport, id)).await;
        let download = download.unwrap_or_else(|_| Err(format!("no answer within {TIMEOUT:?}")));
        let json = download.map_err(|cause| {
            // The cause is only logged, since it could tell an attacker about the internal network.
            tracing::warn!("cannot fetch the client metadata at {id}: {}", Printable(cause));
            OAuthError::invalid_client("its metadata cannot be fetched; the gateway's log says why")
        })?;
        let client = read(&json, id)?;
        self.cache.insert(id.into(), Fetched { client: client.clone(), at: Instant::now() });
        Ok(client)
    }

    async fn download(&self, transport: &HttpTransport, url: &str) -> Result<Bytes, String> {
        let position = self.hasher.hash_one(Self::publisher(url)) as usize % QUEUES;
        let queue = self.queues.get(position).ok_or("there is no queue")?;
        let _turn = queue.acquire().await;
        let request = Request::get(url).header(ACCEPT, "application/json").body(Bytes::new());
        let request = request.map_err(|error| error.to_string())?;
        let transport = transport.clone().with_max_reply_bytes(MAX_DOCUMENT_BYTES);
        let response =
            transport.send(request).await.map_err(|error| {
                match AddressRefused::within(&*error) {
                    Some(refused) => format!("{refused}; signin.allow_addresses can allow it"),
                    None => root_cause(&*error),
                }
            })?;
        match response.status() {
            StatusCode::OK => Ok(response.into_body()),
            status => Err(format!("the answer has status {status}")),
        }
    }
}

impl Default for Documents {
    fn default() -> Self {
        Self {
            queues: (0..QUEUES).map(|_| Semaphore::new(FETCHES_PER_QUEUE)).collect(),
            hasher: RandomState::new(),
            cache: Cache::new(MAX_CACHED),
        }
    }
}

/// A URL must be in its normal form, so that the one shown and compared is the one fetched.
fn is_document_url(id: &str) -> bool {
    let is_plain = |url: Url| {
        url.as_str() == id
            && url.scheme() == "https"
            && url.path() != "/"
            && url.fragment().is_none()
            && !url.authority().contains('@')
    };
    id.len() <= MAX_ID_BYTES && Url::parse(id).is_ok_and(is_plain)
}

fn read(json: &[u8], id: &str) -> Result<Client, OAuthError> {
    // The parser's own message would quote the document.
    let metadata = ClientMetadata::parse(json)
        .map_err(|_| OAuthError::invalid_client("its metadata is not the expected JSON"))?;
    if metadata.client_id.as_deref() != Some(id) {
        return Err(OAuthError::invalid_client("its metadata has another client_id"));
    }
    let preferred = metadata.token_endpoint_auth_method.as_deref().unwrap_or("none");
    let mut others = metadata.token_endpoint_auth_methods_supported.iter().flatten();
    if preferred != "none" && !others.any(|method| method == "none") {
        let problem = "its metadata must allow the token_endpoint_auth_method none";
        return Err(OAuthError::invalid_client(problem));
    }
    metadata.into_client(id.into())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    const ID: &str = "https://app.example/client.json";

    #[test]
    fn an_id_is_a_plain_https_url_with_a_path() {
        assert!(is_document_url(ID));
        for id in [
            "http://app.example/client.json",
            "https://app.example",
            "https://app.example/",
            "https://app.example/a/../client.json",
            "https://app.example/client.json#x",
            "https://user@app.example/client.json",
        ] {
            assert!(!is_document_url(id), "{id}");
        }
    }

    #[test]
    fn a_document_names_itself_and_needs_no_secret() {
        let is_accepted = |id: &str, method: &str, others: Value| {
            let document = json!({
                "client_id": id,
                "redirect_uris": ["https://app.example/cb"],
                "token_endpoint_auth_method": method,
                "token_endpoint_auth_methods_supported": others,
            });
            read(document.to_string().as_bytes(), ID).is_ok()
        };
        assert!(is_accepted(ID, "none", Value::Null));
        assert!(is_accepted(ID, "private_key_jwt", json!(["none", "private_key_jwt"])));
        assert!(!is_accepted(ID, "private_key_jwt", Value::Null));
        assert!(!is_accepted(ID, "client_secret_post", Value::Null));
        assert!(!is_accepted("https://other.example/client.json", "none", Value::Null));
    }
}
