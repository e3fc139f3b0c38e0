//! Which client to log in as: a registered one, a metadata document, or a dynamic registration.

use ig_http::http::{Method, header::CONTENT_TYPE};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use crate::discovery::{Provider, is_same_issuer, lists};
use crate::error::Error;
use crate::fetch::{Fetcher, JSON, check_is_up, is_loopback, json_request, shown};
use crate::grant::{Client, StoredSecret, now};
use crate::server::HostedServer;

/// What a person is shown on the consent page.
const NAME: &str = "igctl";

const NO_SECRET: &str = "none";
const IN_HEADER: &str = "client_secret_basic";
const IN_BODY: &str = "client_secret_post";

#[derive(Deserialize)]
struct Registered {
    client_id: String,
    client_secret: Option<StoredSecret>,
    token_endpoint_auth_method: Option<String>,
}

#[derive(Deserialize)]
struct RegistrationError {
    error: String,
    error_description: Option<String>,
}

/// The RFC 7591 metadata of a public client whose redirect URI is `redirect_uri`.
///
/// With a `client_id` added, it is a client ID metadata document.
pub fn client_metadata(redirect_uri: &str) -> serde_json::Map<String, Value> {
    let is_native = Url::parse(redirect_uri).is_ok_and(|url| is_loopback(&url));
    let members = [
        ("client_name", json!(NAME)),
        ("application_type", json!(if is_native { "native" } else { "web" })),
        ("redirect_uris", json!([redirect_uri])),
        ("grant_types", json!(["authorization_code", "refresh_token"])),
        ("response_types", json!(["code"])),
        ("token_endpoint_auth_method", json!(NO_SECRET)),
    ];
    members.into_iter().map(|(name, value)| (name.into(), value)).collect()
}

/// What a login needs of its client.
pub(crate) struct Wanted<'a> {
    pub(crate) redirect_uri: &'a str,
    pub(crate) scopes: &'a [String],
    /// A metadata document to fall back on, if the provider does not let clients register.
    pub(crate) own_document: Option<&'a str>,
}

pub(crate) async fn choose(
    server: &HostedServer,
    fetcher: &Fetcher,
    provider: &Provider,
    wanted: Wanted<'_>,
) -> Result<Client, Error> {
    if let Some(client) = configured(server, provider).await? {
        return Ok(client);
    }
    let fallback = wanted.own_document.filter(|_| provider.registration_endpoint.is_none());
    if provider.client_id_metadata_document_supported == Some(true)
        && let Some(document) = server.config.client_metadata_url.as_deref().or(fallback)
    {
        let id = document.into();
        return Ok(Client { id, secret: None, posts_secret: false, registration: None });
    }
    let Some(endpoint) = &provider.registration_endpoint else {
        return Err(Error::Config(format!(
            "{:.200} does not let clients register themselves; register one there with the \
             redirect URI {}, and set the server's oauth.client_id and oauth.client_secret",
            provider.issuer, wanted.redirect_uri
        )));
    };
    // A provider that has forgotten a client reports that only to the browser. So the registration
    // is removed here and put back when the login succeeds. The attempt after a failed one then
    // registers again.
    let record = server.record_id(&json!([provider.issuer, wanted.redirect_uri, wanted.scopes]));
    if let Some(client) = server.clients.take(&record, now()).await? {
        return Ok(client);
    }
    let client = register(fetcher, &fetcher.url(endpoint)?, provider, &wanted).await?;
    Ok(Client { registration: Some(record), ..client })
}

/// The configured client, if there is one. Its secret is sent only to the issuer that first
/// accepted it, so that a server cannot steal the secret by naming another issuer.
pub(crate) async fn configured(
    server: &HostedServer,
    provider: &Provider,
) -> Result<Option<Client>, Error> {
    let Some(id) = &server.config.client_id else { return Ok(None) };
    if server.config.issuer.is_none()
        && let Some(first) = server.issuers.get(&server.issuer_id(id), now()).await?
        && !is_same_issuer(&first.value, &provider.issuer)
    {
        return Err(Error::Config(format!(
            "the server now names the authorization server {:.200}, but its oauth.client_id was \
             used with {}; if the client is meant for the new one, set oauth.issuer",
            provider.issuer, first.value
        )));
    }
    let posts_secret = prefers_body(provider);
    Ok(Some(Client { id: id.clone(), secret: None, posts_secret, registration: None }))
}

/// Keeps what the next login needs to know of a client that `issuer` has just given tokens to.
pub(crate) async fn remember(
    server: &HostedServer,
    client: &Client,
    issuer: &str,
) -> Result<(), Error> {
    if let Some(record) = &client.registration {
        server.clients.put(record, client, None).await?;
    } else if server.config.client_id.is_some() {
        server.issuers.put(&server.issuer_id(&client.id), &issuer.into(), None).await?;
    }
    Ok(())
}

async fn register(
    fetcher: &Fetcher,
    endpoint: &Url,
    provider: &Provider,
    wanted: &Wanted<'_>,
) -> Result<Client, Error> {
    let mut metadata = client_metadata(wanted.redirect_uri);
    let methods = provider.token_endpoint_auth_methods_supported.as_ref();
    let method = [NO_SECRET, IN_HEADER, IN_BODY].into_iter().find(|it| lists(methods, it));
    metadata.insert("token_endpoint_auth_method".into(), method.unwrap_or(NO_SECRET).into());
    let grants = provider.grant_types_supported.as_ref();
    if grants.is_some() && !lists(grants, "refresh_token") {
        metadata.insert("grant_types".into(), json!(["authorization_code"]));
    }

    // Some providers give a client only the scopes that it registers. Others refuse a registration
    // with a scope that is the server's and not their own.
    let mut with_scope = metadata.clone();
    if !wanted.scopes.is_empty() {
        with_scope.insert("scope".into(), wanted.scopes.join(" ").into());
    }
    let registered = match post(fetcher, endpoint, with_scope.into()).await {
        Err(Error::Refused { .. }) if !wanted.scopes.is_empty() => {
            post(fetcher, endpoint, metadata.into()).await?
        }
        outcome => outcome?,
    };
    let agreed = registered.token_endpoint_auth_method.as_deref();
    let secret = registered.client_secret.filter(|secret| !secret.expose().is_empty());
    Ok(Client {
        id: registered.client_id,
        secret: secret.filter(|_| agreed.or(method) != Some(NO_SECRET)),
        posts_secret: agreed.map_or_else(|| prefers_body(provider), |agreed| agreed == IN_BODY),
        registration: None,
    })
}

async fn post(fetcher: &Fetcher, endpoint: &Url, metadata: Value) -> Result<Registered, Error> {
    let mut request = json_request(metadata.to_string().into());
    *request.method_mut() = Method::POST;
    request.headers_mut().insert(CONTENT_TYPE, JSON);
    let response = fetcher.send(endpoint, request).await?;
    let status = response.status();
    check_is_up(endpoint, status)?;
    if status.is_success()
        && let Ok(registered) = serde_json::from_slice(response.body())
    {
        return Ok(registered);
    }
    let advice = "register a client by hand, and set the server's oauth.client_id";
    Err(match serde_json::from_slice(response.body()) {
        Ok(RegistrationError { error, error_description }) => {
            let reason = error_description.unwrap_or_else(|| "no client was registered".into());
            Error::refused(&error, &format!("{reason:.200}; {advice}"))
        }
        Err(_) => Error::Unusable(format!(
            "{} answered HTTP {status} and registered no client; {advice}",
            shown(endpoint)
        )),
    })
}

/// Whether to send the client secret in the request body. RFC 8414 makes the header the default.
fn prefers_body(provider: &Provider) -> bool {
    let methods = provider.token_endpoint_auth_methods_supported.as_ref();
    lists(methods, IN_BODY) && !lists(methods, IN_HEADER)
}
