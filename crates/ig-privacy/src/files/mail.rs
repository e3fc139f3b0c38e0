//! Rewrites a mail in plain UTF-8, so that no encoding hides its content from the detectors.

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

use ig_privacy_traits::EntityType;
use mail_parser::decoders::base64::base64_decode;
use mail_parser::decoders::charsets::map::charset_decoder;
use mail_parser::decoders::quoted_printable::quoted_printable_decode;
use mail_parser::{
    Address, Encoding, HeaderValue, Message, MessageParser, MessagePart, MimeHeaders, PartType,
};

use super::{FileError, Format, document};
use crate::encoded::base64_runs::is_base64_header;
use crate::field::Field;
use crate::json::Tree;
use crate::text::is_one_of;

/// Parts that lie deeper are left out.
const MOST_LEVELS: usize = 16;

/// These describe the old encoding, sign the old text, or hold keys and pictures in base64.
const DROPPED_HEADERS: &str = "content-type content-transfer-encoding content-disposition \
    content-length content-md5 dkim-signature x-google-dkim-signature domainkey-signature arc-seal \
    arc-message-signature autocrypt autocrypt-gossip face x-face";
/// Mailers often send these as `application/octet-stream`, and Windows sends CSV as Excel's.
const TEXT_KINDS: &str =
    "txt csv tsv json jsonl ndjson xml log md yaml yml sql vcf ics delivery-status vnd.ms-excel";

/// A stretch of the new mail.
pub(super) enum Section {
    /// Generated syntax, which contains nothing that the sender wrote.
    Frame(String),
    Value(Field, String),
    File(Format, String),
    /// The name of an attachment that is not text.
    LeftOut(String),
}

pub(super) fn sections(input: &mut dyn Read) -> Result<Vec<Section>, FileError> {
    let mut raw = Vec::new();
    input.read_to_end(&mut raw).map_err(FileError::Read)?;
    if let Some(problem) = document::problem(&raw) {
        return Err(FileError::WrongKind(problem));
    }
    // The parser would take a mail whose lines end in `\r` alone for one header.
    if !raw.contains(&b'\n') {
        raw.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
    }
    let raw = raw.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&raw);
    let parser =
        MessageParser::new().with_mime_headers().with_address_headers().default_header_text();
    let message =
        parser.parse(raw).filter(|message| message.headers().iter().any(|it| !it.name.is_other()));
    let message = message
        .ok_or_else(|| FileError::WrongKind("it has no mail headers; choose another format"))?;
    let is_crlf = raw.split(|byte| *byte == b'\n').next().is_some_and(|line| line.ends_with(b"\r"));
    let line_end = if is_crlf { "\r\n" } else { "\n" };
    // Derive the MIME boundary from the mail's hash. The mail cannot contain its own hash, so no
    // content can end a part early.
    let hash = ig_core::crypto::sha256(raw);
    let boundary = hash.iter().take(20).map(|byte| char::from(b'g' + byte % 20)).collect();
    let mut writer = Writer { sections: Vec::new(), line_end, boundary };
    writer.part(&message, 0, 0);
    Ok(writer.sections)
}

struct Writer {
    sections: Vec<Section>,
    line_end: &'static str,
    boundary: String,
}

impl Writer {
    fn frame(&mut self, text: &str) {
        self.sections.push(Section::Frame(text.replace('\n', self.line_end)));
    }

    fn part(&mut self, message: &Message<'_>, id: u32, level: usize) {
        let Some(part) = message.part(id) else { return };
        self.headers(part);
        match &part.body {
            PartType::Multipart(children) if level < MOST_LEVELS => {
                self.multipart(message, part, children, level);
            }
            PartType::Message(inner) if level < MOST_LEVELS => {
                self.frame("Content-Type: message/rfc822\n\n");
                self.part(inner, 0, level + 1);
            }
            _ => match text_of(message, part) {
                Some(text) => self.text(part, &text),
                None => self.left_out(part),
            },
        }
    }

    fn headers(&mut self, part: &MessagePart<'_>) {
        for header in part.headers.iter().filter(|it| !is_one_of(it.name(), DROPPED_HEADERS)) {
            if let HeaderValue::Address(addresses) = &header.value {
                self.frame(&format!("{}: ", header.name()));
                self.addresses(addresses);
                self.frame("\n");
            } else if let Some(value) = header.value.as_text() {
                let value = if header.name().eq_ignore_ascii_case("content-id") {
                    &format!("<{value}>")
                } else {
                    value
                };
                let line = format!("{}: {value}", header.name()).replace(char::is_control, " ");
                self.sections.push(Section::File(Format::Text, line + self.line_end));
            }
        }
    }

    fn addresses(&mut self, addresses: &Address<'_>) {
        for (index, mailbox) in addresses.iter().enumerate() {
            if index > 0 {
                self.frame(",\n ");
            }
            if let Some(name) = mailbox.name() {
                self.quoted(Field::LikelyName, name);
                self.frame(" ");
            }
            if let Some(address) = mailbox.address() {
                self.frame("<");
                self.sections
                    .push(Section::Value(Field::Keyed(EntityType::EMAIL), one_line(address)));
                self.frame(">");
            }
        }
    }

    fn quoted(&mut self, field: Field, value: &str) {
        self.frame("\"");
        self.sections.push(Section::Value(field, one_line(value)));
        self.frame("\"");
    }

    fn multipart(
        &mut self,
        message: &Message<'_>,
        part: &MessagePart<'_>,
        children: &[u32],
        level: usize,
    ) {
        let boundary = format!("part{level}-{}", self.boundary);
        let subtype =
            subtype(part).filter(|it| is_one_of(it, "alternative related")).unwrap_or("mixed");
        self.frame(&format!("Content-Type: multipart/{subtype}; boundary=\"{boundary}\"\n"));
        for child in children {
            self.frame(&format!("\n--{boundary}\n"));
            self.part(message, *child, level + 1);
        }
        self.frame(&format!("\n--{boundary}--\n"));
    }

    fn text(&mut self, part: &MessagePart<'_>, text: &str) {
        let known = subtype(part)
            .filter(|it| is_one_of(it, "html csv calendar vcard x-vcard xml markdown"));
        self.frame(&format!("Content-Type: text/{}; charset=utf-8\n", known.unwrap_or("plain")));
        self.frame("Content-Transfer-Encoding: 8bit\n");
        if let Some(name) = part.attachment_name() {
            self.frame("Content-Disposition: attachment; filename=");
            self.quoted(Field::Attachment, name);
            self.frame("\n");
        }
        self.frame("\n");
        let by_name = part.attachment_name().map(|name| Format::of(Path::new(name)));
        let by_type = || subtype(part)?.parse().ok();
        let format = match by_name.filter(|format| *format != Format::Text).or_else(by_type) {
            Some(Format::Json) if Tree::parse(text).is_ok() => Format::Json,
            Some(format @ (Format::Csv | Format::JsonLines)) => format,
            _ => Format::Text,
        };
        self.sections.push(Section::File(format, text.into()));
    }

    fn left_out(&mut self, part: &MessagePart<'_>) {
        self.frame("Content-Type: text/plain; charset=utf-8\n\nAttachment left out: ");
        let name = part.attachment_name().or(subtype(part)).unwrap_or("no name");
        self.sections.push(Section::LeftOut(one_line(name)));
        self.frame("\n");
    }
}

/// `None` if the part is not text, or is still encoded.
fn text_of<'a>(message: &Message<'_>, part: &'a MessagePart<'_>) -> Option<Cow<'a, str>> {
    let is_decoded = match part.content_transfer_encoding() {
        Some(encoding) if is_one_of(encoding, "base64 quoted-printable") => {
            !part.is_encoding_problem
        }
        Some(encoding) => is_one_of(encoding, "7bit 8bit binary"),
        None => true,
    };
    let extension = part.attachment_name().and_then(|name| Some(name.rsplit_once('.')?.1));
    let is_text_kind =
        [extension, subtype(part)].into_iter().flatten().any(|it| is_one_of(it, TEXT_KINDS));
    // A multipart that could not be split, or a mail sent as text, may hold encoded parts.
    let is_container = part.content_type().is_some_and(|it| it.ctype() == "multipart")
        || extension.is_some_and(|it| is_one_of(it, "eml mbox mht"));
    let text = match &part.body {
        // The parser takes text with no character set for UTF-8, and replaces what is not.
        PartType::Text(text) | PartType::Html(text)
            if text.contains(char::REPLACEMENT_CHARACTER) =>
        {
            decode(&bytes_of(message, part)?, part)?.into()
        }
        PartType::Text(text) | PartType::Html(text) => Cow::Borrowed(text.as_ref()),
        PartType::Binary(bytes) | PartType::InlineBinary(bytes) if is_text_kind => {
            decode(bytes, part)?.into()
        }
        _ => return None,
    };
    let is_text = !text.contains('\0') && document::problem(text.as_bytes()).is_none();
    (is_decoded && is_text && !is_container && !holds_encoded_part(&text)).then_some(text)
}

/// The part's body, without its transfer encoding.
fn bytes_of(message: &Message<'_>, part: &MessagePart<'_>) -> Option<Vec<u8>> {
    let body = message.raw_message.get(part.offset_body as usize..part.offset_end as usize)?;
    match part.encoding {
        Encoding::None => Some(body.into()),
        Encoding::QuotedPrintable => quoted_printable_decode(body),
        Encoding::Base64 => base64_decode(body),
    }
}

/// Mailers attach a file as it was saved, and often name no character set, or a wrong UTF-8.
/// Such a file is read as mail programs read it: in Windows-1252.
fn decode(bytes: &[u8], part: &MessagePart<'_>) -> Option<String> {
    let named = part.content_type().and_then(|it| it.attribute("charset"));
    let charset = match (bytes, named.filter(|it| !is_one_of(it, "utf-8 utf8 us-ascii"))) {
        ([0xff, 0xfe, ..] | [0xfe, 0xff, ..], _) => "utf-16",
        (_, Some(named)) => named,
        _ if let Ok(text) = str::from_utf8(bytes) => return Some(text.into()),
        _ if has_utf8_letter(bytes) => return Some(String::from_utf8_lossy(bytes).into()),
        _ => "windows-1252",
    };
    Some(charset_decoder(charset.as_bytes())?(bytes))
}

/// Whether it is UTF-8 with a fault in it, rather than text in another character set.
fn has_utf8_letter(bytes: &[u8]) -> bool {
    bytes.utf8_chunks().any(|chunk| !chunk.valid().is_ascii())
}

/// Whether the text has a uuencoded file in it, or an encoded mail, as the rest of a mailbox has.
fn holds_encoded_part(text: &str) -> bool {
    text.lines().any(|line| {
        let mode = line.strip_prefix("begin ").and_then(|rest| rest.split_once(' '));
        let is_uuencoded = mode.is_some_and(|(mode, _)| {
            (3..=4).contains(&mode.len()) && u16::from_str_radix(mode, 8).is_ok()
        });
        is_uuencoded || is_base64_header(line)
    })
}

fn subtype<'a>(part: &'a MessagePart<'_>) -> Option<&'a str> {
    part.content_type()?.subtype()
}

/// Sanitises a value, so that it cannot end its header or its quotes.
fn one_line(value: &str) -> String {
    value.replace(char::is_control, " ").replace(['"', '\\'], "'")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_body_with_an_encoded_part_in_it_is_left_out() {
        let is_left_out = |body: &str| {
            let mail = format!("From: a@example.com\nSubject: x\n\nHello\n{body}");
            let sections = sections(&mut mail.as_bytes()).unwrap();
            sections.iter().any(|section| matches!(section, Section::LeftOut(_)))
        };
        assert!(is_left_out("From b\nContent-Transfer-Encoding: base64\n\nU1NO\n"));
        assert!(is_left_out("begin 644 a.txt\n#4U-.\n`\nend\n"));
        assert!(!is_left_out("begin the work today\n"));
    }
}
