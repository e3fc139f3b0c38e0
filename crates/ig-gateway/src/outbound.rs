//! JSON requests from the gateway to the services in its configuration.

use std::{error::Error, fmt, sync::Arc, time::Duration};

use bytes::Bytes;
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderMap, Request, StatusCode, Uri};
use ig_client::transport::{self, HttpTransport, InvalidInput, Transport};
use ig_core::SecretString;
use ig_gate_traits::PluginError;
use serde::{Serialize, de::DeserializeOwned};

const MAX_REPLY_BYTES: usize = 1 << 20;

/// A URL that takes JSON and answers with JSON. It follows no redirect, and its errors never quote
/// the URL, the credential or either body.
#[derive(Clone)]
pub(crate) struct JsonEndpoint {
    url: Uri,
    timeout: Duration,
    bearer: Option<SecretString>,
    transport: HttpTransport,
}

/// The service answered with a status other than 2xx.
#[derive(Debug, thiserror::Error)]
#[error("the service answered with status {}", status.as_u16())]
pub(crate) struct BadStatus {
    pub(crate) status: StatusCode,
    /// The seconds that its `Retry-After` asks for.
    pub(crate) retry_after: Option<u64>,
    /// It may quote the request.
    #[cfg(feature = "intent-http")]
    pub(crate) body: SecretString,
}

impl BadStatus {
    /// Downcasts `error`, also when it is wrapped in an `Arc` that several callers share.
    pub(crate) fn of(error: &PluginError) -> Option<&Self> {
        match error.downcast_ref::<Arc<dyn Error + Send + Sync>>() {
            Some(shared) => shared.downcast_ref(),
            None => error.downcast_ref(),
        }
    }
}

impl JsonEndpoint {
    pub(crate) fn new(url: &str, timeout: Duration) -> Result<Self, InvalidInput> {
        let url = transport::parse_url(url)?;
        let transport = HttpTransport::for_url(&url)?.with_max_reply_bytes(MAX_REPLY_BYTES);
        Ok(Self { url, timeout, bearer: None, transport })
    }

    #[cfg(feature = "intent-http")]
    pub(crate) fn with_bearer(self, token: SecretString) -> Self {
        Self { bearer: Some(["Bearer ", token.expose()].concat().into()), ..self }
    }

    pub(crate) async fn post<T: DeserializeOwned>(
        &self,
        body: &impl Serialize,
    ) -> Result<T, PluginError> {
        let reply = self.send(HeaderMap::new(), serde_json::to_string(body)?).await?;
        // The parser's own message would quote the reply.
        serde_json::from_slice(&reply).map_err(|_| "the reply is not the expected JSON".into())
    }

    /// Posts `json` with these further headers, and returns the body of a 2xx reply.
    pub(crate) async fn send(
        &self,
        headers: HeaderMap,
        json: String,
    ) -> Result<Bytes, PluginError> {
        let mut request = Request::post(self.url.clone())
            .header(CONTENT_TYPE, "application/json")
            .header(ACCEPT, "application/json");
        if let Some(bearer) = &self.bearer {
            request = request.header(AUTHORIZATION, transport::secret_header(bearer.clone())?);
        }
        let mut request = request.body(json.into())?;
        request.headers_mut().extend(headers);

        let reply = tokio::time::timeout(self.timeout, self.transport.send(request))
            .await
            .map_err(|_| format!("no answer within {} ms", self.timeout.as_millis()))?
            .map_err(|error| {
                let causes = std::iter::successors(error.source(), |&cause| cause.source());
                causes.last().map_or_else(|| error.to_string(), ToString::to_string)
            })?;
        if !reply.status().is_success() {
            return Err(Box::new(BadStatus {
                status: reply.status(),
                retry_after: transport::retry_after(reply.headers()),
                #[cfg(feature = "intent-http")]
                body: String::from_utf8_lossy(reply.body()).into_owned().into(),
            }));
        }
        Ok(reply.into_body())
    }
}

impl fmt::Debug for JsonEndpoint {
    /// Omits the URL, because its query often holds a credential.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JsonEndpoint").field("timeout", &self.timeout).finish_non_exhaustive()
    }
}
