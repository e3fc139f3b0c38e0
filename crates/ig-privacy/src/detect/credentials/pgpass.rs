//! The password in a line of Postgres's `.pgpass` file: `host:port:database:user:password`.

use ig_privacy_traits::{Detection, EntityType};

use super::is_stand_in;
use crate::detect::confidence;
use crate::text::Text;

const LONGEST_LINE: usize = 256;

/// The line has no label, so it is recognised by the port after the colon at `colon`.
pub(crate) fn password(text: &str, colon: usize) -> Option<Detection> {
    let host = text.run_start(colon, LONGEST_LINE, |byte| byte > b' ' && byte != b':');
    let end = text.run_end(colon, LONGEST_LINE, |byte| byte.is_ascii_graphic());
    let mut fields = text.piece(colon + 1..end).splitn(4, ':');
    let has_port = matches!(fields.next()?, "5432" | "5433" | "6432" | "*");
    let password = fields.nth(2)?;
    let is_whole_line = host < colon
        && matches!(text.behind(host, 1), 0 | b'\n' | b'\t')
        && matches!(text.byte(end), 0 | b'\n' | b'\r');
    let is_secret = password.len() >= 3 && password != "*" && !is_stand_in(password);
    (has_port && is_whole_line && is_secret).then(|| {
        Detection::new(EntityType::PASSWORD, end - password.len()..end, confidence::LABELLED)
    })
}
