//! The addresses that a browser may be sent back to with a code.

use serde::{Deserialize, Serialize};
use url::Url;

use crate::public_url::is_loopback;

const MAX_BYTES: usize = 512;

/// A browser acts on these itself, in place of handing them to an application.
const BROWSER_SCHEMES: [&str; 11] = [
    "about",
    "blob",
    "data",
    "file",
    "filesystem",
    "ftp",
    "javascript",
    "vbscript",
    "view-source",
    "ws",
    "wss",
];

/// An `https` address, one on loopback, or one with an application's own scheme.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(in crate::server) struct RedirectUri {
    /// As the client spelled it, which is what must match.
    text: String,
    url: Url,
}

impl RedirectUri {
    pub(in crate::server) fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether a client that registered this address may ask for `asked`.
    ///
    /// They must be the same text. Only on loopback may the port differ, since a program on a
    /// person's computer has to take one that is free (RFC 8252).
    pub(super) fn admits(&self, asked: &Self) -> bool {
        self.without_loopback_port() == asked.without_loopback_port()
    }

    /// Whether it leads to a program that listens on the person's own computer.
    pub(in crate::server) fn is_local(&self) -> bool {
        matches!(self.url.scheme(), "http" | "https") && is_loopback(&self.url)
    }

    /// Where it leads, in words for the consent page. A host is in ASCII, so it cannot pass for
    /// another that looks the same.
    pub(in crate::server) fn destination(&self) -> String {
        if self.is_local() {
            format!("A program on this computer ({})", self.url.authority())
        } else if self.url.scheme() == "https" {
            self.url.authority().into()
        } else {
            // Such a scheme can wrap a remote address, as `microsoft-edge:https://…` does.
            format!("The program that opens {}", self.url)
        }
    }

    /// The address with `parameters` added to its query.
    pub(in crate::server) fn with_query(&self, parameters: &[(&str, &str)]) -> String {
        let mut url = self.url.clone();
        url.query_pairs_mut().extend_pairs(parameters);
        url.into()
    }

    fn without_loopback_port(&self) -> String {
        let without_port = || {
            let host = self.url.host_str().filter(|_| self.is_local())?;
            let rest = self.text.strip_prefix(&format!("http://{host}:{}", self.url.port()?))?;
            Some(format!("http://{host}{rest}"))
        };
        without_port().unwrap_or_else(|| self.text.clone())
    }
}

impl TryFrom<String> for RedirectUri {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let refuse = |problem| Err(format!("a redirect address {problem}"));
        if text.len() > MAX_BYTES {
            return Err(format!("a redirect address may have at most {MAX_BYTES} bytes"));
        }
        // A parser would drop or reinterpret these, so the text would not say where it leads.
        if text.contains(|symbol: char| {
            symbol.is_whitespace() || symbol.is_control() || symbol == '\\'
        }) {
            return refuse("must have no spaces, control characters or backslashes");
        }
        let Ok(url) = Url::parse(&text) else { return refuse("must be an absolute URL") };
        if url.fragment().is_some() || !url.username().is_empty() || url.password().is_some() {
            return refuse("must have no fragment, user name or password");
        }
        if url.scheme() == "http" && !is_loopback(&url) {
            return refuse("must use https, unless it is on loopback");
        }
        if BROWSER_SCHEMES.contains(&url.scheme()) {
            return refuse("must use https or an application's own scheme");
        }
        Ok(Self { text, url })
    }
}

impl From<RedirectUri> for String {
    fn from(uri: RedirectUri) -> Self {
        uri.text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn uri(text: &str) -> RedirectUri {
        text.to_owned().try_into().unwrap()
    }

    #[test]
    fn only_the_same_text_matches() {
        let registered = uri("https://app.example/cb");
        assert!(registered.admits(&uri("https://app.example/cb")));
        for other in [
            "https://app.example/cb/",
            "https://app.example/cb?next=1",
            "https://app.example/CB",
            "https://APP.example/cb",
            "https://app.example:443/cb",
            "https://app.example:8443/cb",
            "https://app.example/x/../cb",
            "https://app.example.evil.example/cb",
        ] {
            assert!(!registered.admits(&uri(other)), "{other}");
        }
    }

    #[test]
    fn only_the_port_of_a_loopback_address_may_differ() {
        assert!(uri("http://localhost/cb").admits(&uri("http://localhost:5173/cb")));
        assert!(uri("http://[::1]/cb").admits(&uri("http://[::1]:5173/cb")));
        assert!(!uri("http://localhost/cb").admits(&uri("http://127.0.0.1:5173/cb")));
        assert!(!uri("http://localhost/cb").admits(&uri("http://localhost:5173/other")));
        assert!(uri("http://127.0.0.1:5173/cb").admits(&uri("http://127.0.0.1:5174/cb")));
    }

    #[test]
    fn an_address_that_would_expose_the_code_or_run_a_script_is_refused() {
        for text in [
            "http://app.example/cb",
            "http://localhost.app.example/cb",
            "javascript:alert(1)",
            "JavaScript:alert(1)",
            "java\nscript:alert(1)",
            "data:text/html,x",
            "https://app.example/cb#x",
            "https://good.example@app.example/cb",
            r"https://good.example\.app.example/cb",
            "/cb",
        ] {
            assert!(RedirectUri::try_from(text.to_owned()).is_err(), "{text}");
        }
    }

    #[test]
    fn a_scheme_does_not_hide_where_it_leads() {
        let destination = uri("microsoft-edge:https://evil.example/cb").destination();
        assert!(destination.contains("evil.example"), "{destination}");
    }

    #[test]
    fn an_answer_keeps_the_clients_own_query() {
        let answer = uri("cursor://auth/cb?a=1").with_query(&[("state", "x&y=#z")]);
        assert_eq!(answer, "cursor://auth/cb?a=1&state=x%26y%3D%23z");
    }
}
