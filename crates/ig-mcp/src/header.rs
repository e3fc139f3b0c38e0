//! The HTTP headers that MCP defines, in lower case.

use http::{HeaderMap, HeaderValue};

/// A legacy session's id.
pub const SESSION: &str = "mcp-session-id";
/// The revision.
pub const VERSION: &str = "mcp-protocol-version";
/// A modern request's method.
pub const METHOD: &str = "mcp-method";
/// The tool, prompt or resource that a modern request names.
pub const NAME: &str = "mcp-name";
/// What the headers that mirror a tool's arguments begin with.
pub const PARAM: &str = "mcp-param-";

/// A header occurs twice, so a proxy and a server might use different values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the {0} header is repeated")]
pub struct RepeatedHeader(&'static str);

/// The one value of a header, if it is there.
///
/// # Errors
///
/// Fails if the header has more than one value.
pub fn single<'a>(
    headers: &'a HeaderMap,
    name: &'static str,
) -> Result<Option<&'a [u8]>, RepeatedHeader> {
    let mut values = headers.get_all(name).iter();
    let first = values.next();
    if values.next().is_some() {
        return Err(RepeatedHeader(name));
    }
    Ok(first.map(HeaderValue::as_bytes))
}
