//! The password in a URL such as `postgres://app:hunter2@db/shop`.

use ig_privacy_traits::{Detection, EntityType};

use super::is_stand_in;
use crate::detect::{confidence, text::Text};

const LONGEST_LOGIN: usize = 256;

/// Reads the login after the `://` at `colon`. Returns its password, and where the host starts.
pub(in crate::detect) fn login(text: &str, colon: usize) -> Option<(Option<Detection>, usize)> {
    let start = colon + "://".len();
    let end = text.run_end(start, LONGEST_LOGIN, |byte| {
        !matches!(byte, 0..=b' ' | b'/' | b'"' | b'\'' | b'`' | b'\\')
    });
    // People leave an `@` in a password unescaped, so the last one starts the host.
    let (login, _) = text
        .piece(start..end)
        .rsplit_once('@')
        .filter(|(login, _)| !login.contains(['?', ',']) || login.contains(':'))?;
    let at_sign = start + login.len();
    let password = login.split_once(':').map(|(_, password)| password).filter(|password| {
        let is_port_and_query =
            password.split_once('?').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
        !password.is_empty()
            && !is_port_and_query
            && (!is_stand_in(password) || *password == "secret")
    });
    let detection = password.map(|password| {
        Detection::new(EntityType::PASSWORD, at_sign - password.len()..at_sign, confidence::CERTAIN)
    });
    // A login may be an email address, which the main pass must still see.
    Some((detection, if login.contains('@') { start } else { at_sign + 1 }))
}
