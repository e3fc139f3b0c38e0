//! The URLs that a server names: in a redirect, or as the place to post messages to.

use http::Uri;

/// The URL that `reference` stands for at `base`, unless it has another scheme, host or port.
pub(super) fn resolve_within_origin(base: &Uri, reference: &str) -> Option<Uri> {
    let reference = reference.trim().split('#').next()?;
    let has_scheme = reference.split(['/', '?']).next()?.contains(':');
    let target = if has_scheme {
        target_within_origin(base, reference)?
    } else if reference.starts_with("//") {
        target_within_origin(base, &format!("{}:{reference}", base.scheme_str()?))?
    } else if reference.starts_with('/') {
        reference.into()
    } else if reference.starts_with('?') {
        [base.path(), reference].concat()
    } else {
        join(base.path(), reference)
    };
    // Only the path and the query are taken from the server, so the result cannot point to another
    // host.
    let mut parts = base.clone().into_parts();
    parts.path_and_query = Some(target.parse().ok()?);
    Uri::from_parts(parts).ok()
}

/// The path and query of `url`.
fn target_within_origin(base: &Uri, url: &str) -> Option<String> {
    let url = ig_http::parse_url(url).ok()?;
    let port = |url: &Uri| {
        url.port_u16().unwrap_or(if url.scheme_str() == Some("https") { 443 } else { 80 })
    };
    let is_same_port = url.scheme() == base.scheme() && port(&url) == port(base);
    // A server behind a TLS proxy may give its own URL as `http`. The request stays on `https`.
    let is_behind_tls = base.scheme_str() == Some("https")
        && url.scheme_str() == Some("http")
        && url.port_u16().unwrap_or(443) == port(base);
    let is_same_origin =
        url.host()?.eq_ignore_ascii_case(base.host()?) && (is_same_port || is_behind_tls);
    let target = url.path_and_query().filter(|_| is_same_origin)?;
    Some(target.to_string())
}

fn join(base_path: &str, mut relative: &str) -> String {
    fn parent(path: &str) -> &str {
        path.rsplit_once('/').map_or("", |(parent, _)| parent)
    }

    let mut folder = parent(base_path);
    while let Some((step @ ("." | ".."), rest)) = relative.split_once('/') {
        if step == ".." {
            folder = parent(folder);
        }
        relative = rest;
    }
    format!("{folder}/{relative}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve(reference: &str) -> Option<String> {
        let base = "https://tools.test/api/v1/sse?key=1".parse().unwrap();
        resolve_within_origin(&base, reference).map(|url| url.to_string())
    }

    #[test]
    fn every_form_of_reference_is_resolved() {
        for (reference, target) in [
            ("https://TOOLS.test:443/mcp/?a=b", "/mcp/?a=b"),
            ("https://tools.test", "/"),
            ("http://tools.test/mcp/", "/mcp/"),
            ("//tools.test/mcp", "/mcp"),
            ("/messages/?session_id=a:b#top", "/messages/?session_id=a:b"),
            ("?session=1", "/api/v1/sse?session=1"),
            ("messages?session=1", "/api/v1/messages?session=1"),
            ("./../../../messages", "/messages"),
        ] {
            assert_eq!(resolve(reference), Some(format!("https://tools.test{target}")));
        }
    }

    #[test]
    fn another_origin_is_refused() {
        for reference in [
            "http://tools.test:8080/mcp",
            "https://tools.test:8443/mcp",
            "https://tools.test.other.test/mcp",
            "https://tools.test@other.test/mcp",
            "//other.test/mcp",
            "file:///mcp",
        ] {
            assert_eq!(resolve(reference), None, "{reference}");
        }
    }
}
