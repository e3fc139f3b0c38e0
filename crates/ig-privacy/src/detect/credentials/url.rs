//! Secrets in URLs, such as the password in `postgres://app:hunter2@db/shop`.

use ig_privacy_traits::{Detection, EntityType};

use super::{is_stand_in, looks_random};
use crate::detect::confidence;
use crate::detect::lazy_regex::LazyRegex;
use crate::text::Text;

const LONGEST_LOGIN: usize = 256;

/// Webhook URLs, which are secrets because anyone who knows one can post to it.
static WEBHOOK: LazyRegex = LazyRegex::new(
    r"hooks\.slack\.com/services/T\w+/B\w+/\w{16,}
    | discord(app)?\.com/api/webhooks/\d+/[\w-]{16,}",
);

/// Reads what follows the `://` at `colon`. Returns its secret, if any, and where to read on.
pub(crate) fn secret(text: &str, colon: usize) -> Option<(Option<Detection>, usize)> {
    let start = colon + "://".len();
    let found = |entity, range| Detection::new(entity, range, confidence::CERTAIN);
    if matches!(text.after(start, 5), "hooks" | "disco")
        && let Some(end) = WEBHOOK.end(text, start, LONGEST_LOGIN)
    {
        let key = text.run_start(end, LONGEST_LOGIN, |byte| byte != b'/');
        return Some((Some(found(EntityType::API_KEY, key..end)), end));
    }
    let login = login(text, start)?;
    let at_sign = start + login.len();
    let secret = match login.split_once(':') {
        Some((_, password)) if password.is_empty() || is_stand_in(password) => None,
        Some((_, password)) => Some(found(EntityType::PASSWORD, at_sign - password.len()..at_sign)),
        None => looks_random(login).then(|| found(EntityType::API_KEY, start..at_sign)),
    };
    // A login may be an email address, which the main pass must still see.
    Some((secret, if login.contains('@') { start } else { at_sign + 1 }))
}

/// The password in `curl -u user:password`, whose first word ends at `curl_end`.
pub(crate) fn curl_password(text: &str, curl_end: usize) -> Option<Detection> {
    let command = text.after(curl_end, LONGEST_LOGIN);
    let (_, rest) = command.split_once(" -u ").or_else(|| command.split_once(" --user "))?;
    let login = rest.split([' ', '\n']).next()?;
    let (user, password) = login.trim_end_matches(['"', '\'']).split_once(':')?;
    let start = curl_end + command.len() - rest.len() + user.len() + 1;
    (!password.is_empty() && !is_stand_in(password)).then(|| {
        Detection::new(EntityType::PASSWORD, start..start + password.len(), confidence::CUED)
    })
}

/// Returns the part of a URL before the host. Passwords often contain an unescaped `@`, so the last
/// one is used.
fn login(text: &str, start: usize) -> Option<&str> {
    let end = text.run_end(start, LONGEST_LOGIN, |byte| {
        !matches!(byte, 0..=b' ' | b'/' | b'"' | b'\'' | b'`' | b'\\')
    });
    let (login, _) = text.piece(start..end).rsplit_once('@')?;
    // The `@` may instead be in a query or a later field, after a host and perhaps its port.
    let is_past_host = login.split_once(['?', ',']).is_some_and(|(first, _)| {
        first.split_once(':').is_none_or(|(_, port)| port.parse::<u16>().is_ok())
    });
    (!is_past_host).then_some(login)
}
