//! The address under which browsers and clients reach this server.

use std::fmt;
use std::str::FromStr;

use url::{Host, Url};

use crate::error::InvalidSetting;

/// A scheme, a host and perhaps a port, such as `https://gate.example`.
///
/// ```
/// let url: ig_signin::PublicUrl = "https://Gate.example:443/".parse()?;
/// assert_eq!(url.join("/mcp"), "https://gate.example/mcp");
/// assert!("http://gate.example".parse::<ig_signin::PublicUrl>().is_err());
/// # Ok::<(), ig_signin::InvalidSetting>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PublicUrl(String);

impl PublicUrl {
    /// The URL of `path`, which starts with a slash.
    pub fn join(&self, path: &str) -> String {
        [&self.0, path].concat()
    }

    /// The URL, with no slash at its end. A browser's `Origin` header has the same form.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether the scheme is `https`. If it is not, the host is loopback.
    pub fn is_https(&self) -> bool {
        self.0.starts_with("https:")
    }
}

impl FromStr for PublicUrl {
    type Err = InvalidSetting;

    fn from_str(text: &str) -> Result<Self, InvalidSetting> {
        let invalid = |problem| InvalidSetting::new("public_url", problem);
        let url = Url::parse(text).map_err(|_| invalid("write it as in https://gate.example"))?;
        if !is_confidential(&url) {
            return Err(invalid("it must start with https://, unless its host is this machine"));
        }
        let origin = url.origin().ascii_serialization();
        if url.as_str().strip_suffix('/') != Some(&origin) {
            return Err(invalid("give only the scheme, the host and the port, with no path"));
        }
        Ok(Self(origin))
    }
}

impl fmt::Display for PublicUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Whether what is sent to `url` is hidden from the network.
pub(crate) fn is_confidential(url: &Url) -> bool {
    url.scheme() == "https" || (url.scheme() == "http" && is_loopback(url))
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}
