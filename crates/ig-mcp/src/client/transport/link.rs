//! The HTTP requests of one session, whichever transport makes them.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE, LOCATION};
use http::{HeaderMap, HeaderValue, Method, Request, Response, StatusCode, Uri};
use ig_http::{ResponseBody, root_cause};

use super::authorizer::SessionLogin;
use super::endpoint::HttpEndpoint;
use super::location::resolve_within_origin;
use crate::client::error::UpstreamError;
use crate::{header, sse};

const MAX_REDIRECTS: usize = 5;

const JSON: HeaderValue = HeaderValue::from_static("application/json");
const EVENTS: HeaderValue = HeaderValue::from_static(sse::MEDIA_TYPE);
const JSON_OR_EVENTS: HeaderValue = HeaderValue::from_static("application/json, text/event-stream");

pub(super) struct HttpLink {
    endpoint: HttpEndpoint,
    /// The target of a permanent redirect from the server's URL.
    moved_to: OnceLock<Uri>,
    login: SessionLogin,
    has_ended: AtomicBool,
}

impl HttpLink {
    pub(super) fn new(endpoint: &HttpEndpoint) -> Self {
        Self {
            endpoint: endpoint.clone(),
            moved_to: OnceLock::new(),
            login: SessionLogin::default(),
            has_ended: AtomicBool::new(false),
        }
    }

    /// The server's URL.
    pub(super) fn url(&self) -> &Uri {
        self.moved_to.get().unwrap_or(&self.endpoint.url)
    }

    pub(super) fn has_ended(&self) -> bool {
        self.has_ended.load(Relaxed)
    }

    pub(super) fn is_logged_out(&self) -> bool {
        self.endpoint.authorizer.as_deref().is_some_and(|it| self.login.has_ended(it))
    }

    pub(super) fn end(&self) {
        self.has_ended.store(true, Relaxed);
    }

    /// Opens an event stream at the server's URL.
    pub(super) async fn get_events(
        &self,
        headers: HeaderMap,
    ) -> Result<ResponseBody, UpstreamError> {
        let response = self.round_trip(Method::GET, self.url(), Bytes::new(), headers).await?;
        check_status(&response)?;
        if !is_event_stream(&response) {
            return Err(UpstreamError::malformed("it is not an event stream"));
        }
        Ok(response.into_body())
    }

    /// Every HTTP request to the server passes through here. `url` must be of the server's origin.
    pub(super) async fn round_trip(
        &self,
        method: Method,
        url: &Uri,
        body: Bytes,
        headers: HeaderMap,
    ) -> Result<Response<ResponseBody>, UpstreamError> {
        let transmit = |headers| self.follow_redirects(&method, url, &body, headers);
        let Some(authorizer) = &self.endpoint.authorizer else {
            return transmit(headers).await;
        };
        let outcome = self.login.send(&**authorizer, headers, transmit).await;
        if let Err(UpstreamError::SessionEnded) = outcome {
            self.end();
        }
        outcome
    }

    /// A 307 or 308 says that the request was not taken, so sending it again runs nothing twice.
    async fn follow_redirects(
        &self,
        method: &Method,
        url: &Uri,
        body: &Bytes,
        headers: HeaderMap,
    ) -> Result<Response<ResponseBody>, UpstreamError> {
        let mut redirected = None;
        let mut is_for_good = true;
        let mut redirects = 0;
        loop {
            let current = redirected.as_ref().unwrap_or(url);
            let response = self.transmit(method, current, body, &headers).await?;
            let next = redirect_of(&response, current).filter(|_| redirects < MAX_REDIRECTS);
            let Some(next) = next else {
                if let Some(moved) = redirected
                    && is_for_good
                    && response.status().is_success()
                    && *url == self.endpoint.url
                {
                    self.moved_to.get_or_init(|| moved);
                }
                return Ok(response);
            };
            // Web frameworks add or drop a final slash with a 307, but that redirect is in effect
            // permanent.
            is_for_good &= response.status() == StatusCode::PERMANENT_REDIRECT
                || differ_by_final_slash(current, &next);
            redirected = Some(next);
            redirects += 1;
        }
    }

    async fn transmit(
        &self,
        method: &Method,
        url: &Uri,
        body: &Bytes,
        headers: &HeaderMap,
    ) -> Result<Response<ResponseBody>, UpstreamError> {
        let mut request = Request::new(body.clone());
        *request.method_mut() = method.clone();
        *request.uri_mut() = url.clone();
        *request.headers_mut() = self.all_headers(method, headers);
        self.endpoint.client.stream(request).await.map_err(|error| {
            if error.is_connect() {
                UpstreamError::Unavailable(root_cause(&error))
            } else {
                UpstreamError::Interrupted(root_cause(&error))
            }
        })
    }

    /// The endpoint's headers win over a request's own, except for the session and the revision.
    fn all_headers(&self, method: &Method, own: &HeaderMap) -> HeaderMap {
        let mut all = own.clone();
        if method == Method::GET {
            all.insert(ACCEPT, EVENTS);
        } else {
            all.insert(ACCEPT, JSON_OR_EVENTS);
            all.insert(CONTENT_TYPE, JSON);
        }
        for (name, value) in &self.endpoint.headers {
            let is_of_protocol = name == header::SESSION || name == header::VERSION;
            if !(is_of_protocol && own.contains_key(name)) {
                all.insert(name, value.clone());
            }
        }
        all
    }
}

/// Where to send the same request instead. Another origin must not get its credential.
fn redirect_of(response: &Response<ResponseBody>, url: &Uri) -> Option<Uri> {
    let status = response.status();
    if status != StatusCode::TEMPORARY_REDIRECT && status != StatusCode::PERMANENT_REDIRECT {
        return None;
    }
    resolve_within_origin(url, response.headers().get(LOCATION)?.to_str().ok()?)
}

fn differ_by_final_slash(one: &Uri, other: &Uri) -> bool {
    one.path().trim_end_matches('/') == other.path().trim_end_matches('/')
        && one.query() == other.query()
}

pub(super) fn check_status(response: &Response<ResponseBody>) -> Result<(), UpstreamError> {
    if response.status().is_success() {
        return Ok(());
    }
    Err(UpstreamError::Status {
        status: response.status().as_u16(),
        retry_after: ig_http::retry_after(response.headers()),
    })
}

pub(super) fn is_event_stream(response: &Response<ResponseBody>) -> bool {
    let Some(content_type) = response.headers().get(CONTENT_TYPE) else { return false };
    let media_type = content_type.as_bytes().split(|byte| *byte == b';').next();
    media_type
        .is_some_and(|name| name.trim_ascii().eq_ignore_ascii_case(sse::MEDIA_TYPE.as_bytes()))
}
