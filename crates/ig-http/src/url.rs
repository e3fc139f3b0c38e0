use std::net::IpAddr;

use http::Uri;

use crate::error::InvalidInput;

/// Reads an `http` or `https` URL.
///
/// # Errors
///
/// Fails if the URL is malformed, has another scheme, or holds a user name or password. The error
/// never quotes it, as it may hold a credential.
pub fn parse_url(url: &str) -> Result<Uri, InvalidInput> {
    let invalid = |problem| InvalidInput(format!("the URL {problem}"));
    let Ok(url) = url.trim().parse::<Uri>() else {
        return Err(invalid("is malformed; it should look like http://host:port/path"));
    };
    let (Some("http" | "https"), Some(authority)) = (url.scheme_str(), url.authority()) else {
        return Err(invalid("must start with http:// or https://"));
    };
    if authority.as_str().contains('@') {
        return Err(invalid("holds a user name or password; credentials go in a header"));
    }
    // A port that does not parse would be dropped, and the request sent to port 80.
    if authority.port().is_none() && authority.as_str() != authority.host() {
        return Err(invalid("has an invalid port"));
    }
    Ok(url)
}

pub(crate) fn is_https(url: &Uri) -> bool {
    url.scheme_str() == Some("https")
}

/// The URL's host, if it is an IP address.
pub(crate) fn literal_address(url: &Uri) -> Option<IpAddr> {
    url.host()?.trim_matches(['[', ']']).parse().ok()
}
