//! Finds a server's authorization server: RFC 9728, then RFC 8414 or OpenID discovery.

use serde::Deserialize;
use url::{Position, Url};

use crate::challenge::Challenge;
use crate::config::OAuthConfig;
use crate::error::Error;
use crate::fetch::{Fetcher, shown};

const RESOURCE_METADATA: &str = "/.well-known/oauth-protected-resource";
const OAUTH_METADATA: &str = "/.well-known/oauth-authorization-server";
const OPENID_METADATA: &str = "/.well-known/openid-configuration";

/// What the metadata of a server and of its authorization server say.
pub(crate) struct Discovered {
    /// The resource to request tokens for, exactly as the server spells it.
    pub(crate) resource: String,
    pub(crate) resource_scopes: Vec<String>,
    pub(crate) provider: Provider,
}

#[derive(Deserialize)]
struct Resource {
    resource: String,
    authorization_servers: Option<Vec<String>>,
    scopes_supported: Option<Vec<String>>,
}

/// An authorization server's metadata.
#[derive(Deserialize)]
pub(crate) struct Provider {
    pub(crate) issuer: String,
    pub(crate) authorization_endpoint: Option<String>,
    pub(crate) token_endpoint: String,
    pub(crate) registration_endpoint: Option<String>,
    pub(crate) revocation_endpoint: Option<String>,
    pub(crate) scopes_supported: Option<Vec<String>>,
    pub(crate) grant_types_supported: Option<Vec<String>>,
    pub(crate) code_challenge_methods_supported: Option<Vec<String>>,
    pub(crate) token_endpoint_auth_methods_supported: Option<Vec<String>>,
    pub(crate) client_id_metadata_document_supported: Option<bool>,
    pub(crate) authorization_response_iss_parameter_supported: Option<bool>,
}

/// Whether a list of the metadata is there, and has `value`.
pub(crate) fn lists(list: Option<&Vec<String>>, value: &str) -> bool {
    list.is_some_and(|list| list.iter().any(|listed| listed == value))
}

pub(crate) async fn discover(
    fetcher: &Fetcher,
    server: &Url,
    config: &OAuthConfig,
    challenge: &Challenge,
) -> Result<Discovered, Error> {
    // The server itself gets the tokens, so it is held to the same rule as the URLs that it names.
    fetcher.url(&shown(server))?;
    // A server of 2025-03-26 has no metadata of its own, and is its own authorization server.
    let resource = resource(fetcher, server, challenge).await?.unwrap_or_else(|| Resource {
        resource: server[..Position::AfterPath].trim_end_matches('/').into(),
        authorization_servers: None,
        scopes_supported: None,
    });
    if !covers(&resource.resource, server) {
        return Err(Error::Unusable(format!(
            "the server's OAuth metadata describes {:.200}, which is not this server",
            resource.resource
        )));
    }
    let listed = resource.authorization_servers.unwrap_or_default();
    Ok(Discovered {
        resource: resource.resource,
        resource_scopes: resource.scopes_supported.unwrap_or_default(),
        provider: provider(fetcher, &choose_issuer(&listed, server, config)?).await?,
    })
}

async fn resource(
    fetcher: &Fetcher,
    server: &Url,
    challenge: &Challenge,
) -> Result<Option<Resource>, Error> {
    let origin = server.origin().ascii_serialization();
    let path = server.path().trim_end_matches('/');
    let mut places = Vec::from_iter(challenge.resource_metadata.clone());
    places.push(format!("{origin}{RESOURCE_METADATA}{path}"));
    places.push(format!("{origin}{RESOURCE_METADATA}"));
    first_document(fetcher, places).await
}

fn choose_issuer(listed: &[String], server: &Url, config: &OAuthConfig) -> Result<String, Error> {
    match (&config.issuer, listed.first()) {
        (Some(wanted), Some(first)) if !listed.iter().any(|it| is_same_issuer(it, wanted)) => {
            Err(Error::Config(format!(
                "the server names the authorization server {first:.200}, but its oauth.issuer is \
                 {wanted}"
            )))
        }
        (Some(issuer), _) | (None, Some(issuer)) => Ok(issuer.clone()),
        (None, None) => Ok(server.origin().ascii_serialization()),
    }
}

async fn provider(fetcher: &Fetcher, issuer: &str) -> Result<Provider, Error> {
    let url = fetcher.url(issuer)?;
    let origin = url.origin().ascii_serialization();
    let path = url.path().trim_end_matches('/');
    let places = vec![
        format!("{origin}{OAUTH_METADATA}{path}"),
        format!("{origin}{OPENID_METADATA}{path}"),
        format!("{origin}{path}{OPENID_METADATA}"),
    ];
    let Some(provider) = first_document::<Provider>(fetcher, places).await? else {
        return Err(Error::Unusable(format!(
            "{} publishes no OAuth metadata; if the server takes a key, give that in its `headers`",
            shown(&url)
        )));
    };
    if !is_same_issuer(&provider.issuer, issuer) {
        return Err(Error::Unusable(format!(
            "the metadata of {issuer:.200} claims to be of another issuer, {:.200}",
            provider.issuer
        )));
    }
    Ok(provider)
}

async fn first_document<T: serde::de::DeserializeOwned>(
    fetcher: &Fetcher,
    mut places: Vec<String>,
) -> Result<Option<T>, Error> {
    places.dedup();
    // Try every location. A server behind a proxy often names its internal address, but also serves
    // the document elsewhere.
    let mut first_error = None;
    for place in places {
        match fetcher.document(&place).await {
            Ok(Some(document)) => return Ok(Some(document)),
            Ok(None) => {}
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    first_error.map_or(Ok(None), Err)
}

/// Compares issuers, ignoring a trailing slash. Both forms lead to the same metadata, and servers
/// often disagree with their issuers about it.
pub(crate) fn is_same_issuer(one: &str, other: &str) -> bool {
    one.trim_end_matches('/') == other.trim_end_matches('/')
}

/// Whether `resource` is the server's URL or a parent path of it. Any other resource would give the
/// server a token that is meant for someone else.
fn covers(resource: &str, server: &Url) -> bool {
    let Ok(resource) = Url::parse(resource) else { return false };
    let rest = server.path().strip_prefix(resource.path().trim_end_matches('/'));
    resource.origin() == server.origin()
        && resource.fragment().is_none()
        && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_resource_must_be_the_server_or_above_it() {
        let server = "https://tools.test/a/mcp?project=1".parse().unwrap();
        for resource in
            ["https://tools.test", "https://TOOLS.test:443/a/", "https://tools.test/a/mcp/"]
        {
            assert!(covers(resource, &server), "{resource}");
        }
        let others =
            ["https://tools.test/a/m", "https://tools.test/b", "http://tools.test", "tools"];
        for resource in others.into_iter().chain(["https://tools.test.evil.test/a/mcp"]) {
            assert!(!covers(resource, &server), "{resource}");
        }
    }
}
