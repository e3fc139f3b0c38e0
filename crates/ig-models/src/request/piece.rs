//! One piece of a request: the text that is scanned, and what replaces it.

use std::borrow::Cow;
use std::ops::Range;

use ig_privacy::JsonText;
use ig_privacy::files::base64::{decode_base64, encode_base64, split_data_url};
use ig_privacy::files::{Encoding, FileText};
use ig_privacy::json::{Node, Tree};

use crate::error::Error;
use crate::json::{Read, quoted, unquoted};
use crate::settings::Settings;

/// The key under which a participant's name is searched.
const NAME_KEY: &str = r#"{"username":"#;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Author {
    /// The user typed it, in the message at this position.
    User(usize),
    Model,
    /// A tool returned it, or it is an attachment.
    Tool,
    /// The program wrote it, as it does a system message.
    Host,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// Any JSON value.
    Value,
    /// A key and its value.
    Member,
    /// The arguments of a tool call, as an object or in a string.
    Arguments,
    /// The name of a participant, which cannot hold brackets or spaces.
    Name,
    /// A URL that the provider is to fetch.
    Address,
    /// Base64, or a `data:` URL.
    File,
}

pub(super) struct Piece<'a> {
    /// Its value.
    pub(super) node: Node<'a>,
    /// Where the request has it.
    pub(super) span: Range<usize>,
    pub(super) form: Form,
    pub(super) author: Author,
}

/// The text of a piece that is scanned.
pub(super) struct Opened<'a> {
    pub(super) json: Cow<'a, str>,
    /// If it is the text of a file, how that was written.
    file: Option<File>,
}

struct File {
    text: String,
    encoding: Encoding,
    url_head: String,
}

impl Author {
    /// The author of a message's other content, such as attachments, which the user did not type.
    pub(super) fn untyped(self) -> Self {
        if matches!(self, Self::User(_)) { Self::Tool } else { self }
    }

    /// Tells the authors apart in a hash.
    pub(super) fn tag(self) -> u8 {
        match self {
            Self::User(_) => 0,
            Self::Model => 1,
            Self::Tool => 2,
            Self::Host => 3,
        }
    }
}

impl<'a> Piece<'a> {
    pub(super) fn source<'b>(&self, body: &'b str) -> &'b str {
        body.get(self.span.clone()).unwrap_or_default()
    }

    /// The text of a string, or the source of any other value.
    pub(super) fn text(&self) -> Cow<'a, str> {
        self.node.text()
    }

    /// The text to scan, or `None` for binary data, which is sent unchecked.
    pub(super) fn open<'b>(
        &self,
        body: &'b str,
        settings: &Settings,
    ) -> Result<Option<Opened<'b>>, Error> {
        let source = self.source(body);
        let json = match self.form {
            Form::File => return self.open_file(source, settings),
            Form::Member => format!("{{{source}}}").into(),
            Form::Name if self.author == Author::Tool => format!("{NAME_KEY}{source}}}").into(),
            Form::Value | Form::Arguments if self.author == Author::Model => {
                self.as_the_model_wrote_it(source, settings)?.into()
            }
            Form::Value | Form::Arguments | Form::Name | Form::Address => source.into(),
        };
        Ok(Some(Opened { json, file: None }))
    }

    /// What takes the piece's place, now that `opened` has become `protected`.
    pub(super) fn close(&self, body: &str, opened: &Opened<'_>, protected: String) -> String {
        if let Some(file) = &opened.file {
            let text = unquoted(&protected);
            if text == file.text {
                return self.source(body).into();
            }
            return quoted(
                &[file.url_head.clone(), encode_base64(&file.encoding.encode(&text))].concat(),
            );
        }
        let inside = |start| protected.strip_prefix(start)?.strip_suffix('}');
        match self.form {
            Form::Member => inside("{").unwrap_or(&protected).into(),
            Form::Name => match inside(NAME_KEY).unwrap_or(&protected) {
                name if name == self.source(body) => name.into(),
                name => name.replace(['[', ']'], ""),
            },
            _ => protected,
        }
    }

    /// Replaces the values that were restored in the answer with their original placeholders.
    /// Scanning again might miss one, or give two adjacent values a new placeholder.
    fn as_the_model_wrote_it(&self, source: &str, settings: &Settings) -> Result<String, Error> {
        let written = if self.form == Form::Arguments {
            settings.memory.arguments_behind(&self.text())
        } else {
            settings.memory.text_behind(&self.text())
        };
        let json = match written {
            Some(written) if self.node.is_string() => quoted(&written),
            Some(written) if Tree::parse(&written).is_ok() => written,
            _ => source.into(),
        };
        match &settings.session {
            Some(session) => Ok(session.with_brackets(&JsonText(&json))?),
            None => Ok(json),
        }
    }

    /// A file's type is detected from its bytes, whatever its media type says.
    fn open_file<'b>(
        &self,
        source: &'b str,
        settings: &Settings,
    ) -> Result<Option<Opened<'b>>, Error> {
        let written = self.text();
        let (url_head, base64) = split_data_url(&written);
        let is_base64 = if url_head.is_empty() {
            // The letters of a sentence are valid base64 too, so text with spaces does not count.
            !base64.contains(' ')
        } else {
            url_head.to_ascii_lowercase().ends_with("base64,")
        };
        let bytes = is_base64.then(|| decode_base64(base64)).flatten();
        let Some(bytes) = bytes else {
            if is_base64 && !url_head.is_empty() {
                return Err(Error::Request("an attachment is not valid base64"));
            }
            return Ok(Some(Opened { json: source.into(), file: None }));
        };
        let Some(FileText { text, encoding, .. }) = FileText::decode(&bytes) else {
            if settings.secrets.are_in(&bytes) {
                return Err(Error::Request("a binary attachment holds a secret"));
            }
            return if settings.refuses_binary { Err(Error::Binary) } else { Ok(None) };
        };
        let json = settings.without_secrets(&quoted(&text))?.into_owned();
        let file = File { text, encoding, url_head: url_head.into() };
        Ok(Some(Opened { json: json.into(), file: Some(file) }))
    }
}
