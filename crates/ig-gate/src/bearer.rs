/// What follows `Bearer `. Unlike in the gateway's protocol, the scheme may be in any case.
pub(crate) fn strip_scheme(value: &str) -> Option<&str> {
    let (scheme, token) = value.split_at_checked("bearer ".len())?;
    scheme.eq_ignore_ascii_case("bearer ").then(|| token.trim())
}
