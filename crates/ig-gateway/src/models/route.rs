//! Decides which requests are served, and which headers and query parameters reach the provider.

use bytes::Bytes;
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method, Request, StatusCode, Uri, request::Parts};
use ig_models::Api;

use super::failure::Failure;
use crate::controls::Provider;

pub(crate) const PREFIX: &str = "/models/";

const ANTHROPIC_VERSION: &str = "anthropic-version";

/// These choose a version of the API. No other header of the caller's is sent on.
const SENT_HEADERS: [&str; 3] = [ANTHROPIC_VERSION, "anthropic-beta", "openai-beta"];

/// Anthropic's SDK marks its beta calls in the query, and pages through the list of models.
const SENT_PARAMETERS: [&str; 4] = ["after_id", "before_id", "beta", "limit"];

/// A request's head, as far as it concerns the provider.
pub(crate) struct Route {
    /// The provider's name in the settings.
    pub(super) name: String,
    /// What follows the name.
    path: String,
    method: Method,
    parameters: Vec<String>,
    headers: HeaderMap,
}

/// What a request asks for.
#[derive(Clone, Copy)]
pub(super) enum Endpoint {
    Model(Api),
    List,
}

impl Route {
    pub(crate) fn of(head: &Parts) -> Self {
        let path = head.uri.path().strip_prefix(PREFIX).unwrap_or_default();
        let (name, path) = path.split_once('/').unwrap_or((path, ""));
        let is_sent = |pair: &&str| {
            pair.split_once('=').is_some_and(|(key, _)| SENT_PARAMETERS.contains(&key))
        };
        let parameters = head.uri.query().unwrap_or_default().split('&').filter(is_sent);
        let headers = head.headers.iter().filter(|(name, _)| SENT_HEADERS.contains(&name.as_str()));
        Self {
            name: name.into(),
            path: path.into(),
            method: head.method.clone(),
            parameters: parameters.map(String::from).collect(),
            headers: headers.map(|(name, value)| (name.clone(), value.clone())).collect(),
        }
    }

    pub(super) fn endpoint(&self) -> Result<Endpoint, Failure> {
        match (&self.method, self.path_without_version()) {
            (&Method::POST, "chat/completions") => Ok(Endpoint::Model(Api::ChatCompletions)),
            (&Method::POST, "responses") => Ok(Endpoint::Model(Api::Responses)),
            (&Method::POST, "messages") => Ok(Endpoint::Model(Api::Messages)),
            (&Method::POST, "messages/count_tokens") => Ok(Endpoint::Model(Api::CountTokens)),
            (&Method::GET, "models") => Ok(Endpoint::List),
            _ => Err(Failure::new(
                StatusCode::NOT_FOUND,
                "the gateway cannot protect this request; it serves POST chat/completions, \
                 responses, messages and messages/count_tokens, and GET models",
            )),
        }
    }

    /// The API whose form the caller expects an error to have.
    pub(crate) fn api(&self) -> Api {
        match self.endpoint() {
            Ok(Endpoint::Model(api)) => api,
            _ if self.headers.contains_key(ANTHROPIC_VERSION) => Api::Messages,
            _ => Api::ChatCompletions,
        }
    }

    pub(super) fn request(
        &self,
        provider: &Provider,
        body: Bytes,
    ) -> Result<Request<Bytes>, Failure> {
        let mut request = Request::new(body);
        *request.method_mut() = self.method.clone();
        *request.uri_mut() = self.url(&provider.url)?;
        let headers = request.headers_mut();
        headers.clone_from(&self.headers);
        headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        if self.method == Method::POST {
            headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        }
        match (&provider.api_key, &provider.bearer) {
            (Some(key), _) if self.api().is_anthropic() => headers.insert("x-api-key", key.clone()),
            (_, Some(bearer)) => headers.insert(AUTHORIZATION, bearer.clone()),
            (_, None) => None,
        };
        headers.extend(provider.headers.clone());
        Ok(request)
    }

    /// OpenAI's SDK takes a base URL with the `/v1`, and Anthropic's one without. Either will do.
    fn url(&self, base: &Uri) -> Result<Uri, Failure> {
        let base_path = base.path().trim_end_matches('/');
        let has_version =
            base_path.ends_with("/v1") || !(base_path.is_empty() || self.api().is_anthropic());
        let path = if has_version { self.path_without_version() } else { &self.path };
        let parameters = base.query().into_iter().chain(self.parameters.iter().map(String::as_str));
        let query = Vec::from_iter(parameters).join("&");
        let mark = if query.is_empty() { "" } else { "?" };
        let url = http::uri::Builder::from(base.clone())
            .path_and_query(format!("{base_path}/{path}{mark}{query}"));
        url.build().map_err(|_| Failure::new(StatusCode::BAD_REQUEST, "the query is malformed"))
    }

    /// The path that is served, as the audit gives it.
    pub(super) fn path_without_version(&self) -> &str {
        self.path.strip_prefix("v1/").unwrap_or(&self.path)
    }
}
