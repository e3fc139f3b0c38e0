//! Parses the `Retry-After` header.

use std::time::SystemTime;

use http::HeaderMap;
use http::header::RETRY_AFTER;

/// The seconds in a `Retry-After`, whether it gives a number or a date. They are rounded up.
pub fn retry_after(headers: &HeaderMap) -> Option<u64> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    let seconds = match httpdate::parse_http_date(text) {
        Ok(date) => date.duration_since(SystemTime::now()).unwrap_or_default().as_secs_f64(),
        Err(_) => text.parse().ok().filter(|it: &f64| it.is_finite() && *it >= 0.0)?,
    };
    Some(seconds.ceil() as u64)
}
