use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderName, HeaderValue, Uri};
use ig_client::transport::{self, HttpTransport};

/// Where an HTTP server is, and the gateway's credential for it.
#[derive(Clone)]
pub(super) struct HttpEndpoint {
    pub(super) url: Uri,
    /// They go with every request, over any that a caller's request adds.
    pub(super) headers: HeaderMap,
    pub(super) transport: HttpTransport,
}

impl HttpEndpoint {
    pub(super) fn new(url: &str) -> Result<Self, ig_client::Error> {
        let url = transport::parse_url(url)?;
        let headers = HeaderMap::from_iter([
            (CONTENT_TYPE, HeaderValue::from_static("application/json")),
            (ACCEPT, HeaderValue::from_static("application/json, text/event-stream")),
        ]);
        Ok(Self { transport: HttpTransport::for_url(&url)?, url, headers })
    }

    /// `None` if it is not a valid header.
    pub(super) fn add_header(&mut self, name: &str, value: &str) -> Option<()> {
        let (name, value) = (
            HeaderName::try_from(name.trim()).ok()?,
            transport::secret_header(value.trim().into()).ok()?,
        );
        self.headers.insert(name, value);
        Some(())
    }
}
