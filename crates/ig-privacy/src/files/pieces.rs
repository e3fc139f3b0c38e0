//! Takes a file of any format apart, one batch at a time.

use std::io::Read;

use super::batch::{Batch, Splitter};
use super::reader::Reader;
use super::{BadRow, FileError, Format, Notice, csv, json, text};
use crate::Session;

/// Works on a batch, whose passages account for this many bytes of its piece.
pub(super) type Visit<'a> = &'a mut dyn FnMut(&mut Batch<'_>, usize) -> Result<(), FileError>;

/// One reading of a file.
pub(super) struct Reading<'a> {
    pub(super) session: &'a Session,
    pub(super) on_bad_row: &'a mut dyn FnMut(BadRow),
    pub(super) visit: Visit<'a>,
}

impl Reading<'_> {
    pub(super) fn read(
        &mut self,
        format: Format,
        input: &mut dyn Read,
    ) -> Result<Vec<Notice>, FileError> {
        let mut splitter: Box<dyn Splitter> = match format {
            Format::Text => Box::new(text::PlainText::default()),
            Format::Json => Box::new(json::JsonDocument),
            Format::JsonLines => Box::new(json::JsonLines::new(self.session.classifier())),
            Format::Csv => Box::new(csv::Csv::new(self.session.classifier())),
            Format::Eml => return self.read_mail(input),
        };
        let mut reader = Reader::new(input);
        let mut notices = Vec::new();
        while let Some(piece) = reader.next_piece()? {
            let mut batch = Batch::new(piece);
            let taken = splitter.split(&mut batch)?;
            batch.bad_rows.drain(..).for_each(&mut *self.on_bad_row);
            notices.append(&mut batch.notices);
            (self.visit)(&mut batch, taken)?;
            reader.consume(taken)?;
        }
        Ok(notices)
    }

    #[cfg(feature = "eml")]
    fn read_mail(&mut self, input: &mut dyn Read) -> Result<Vec<Notice>, FileError> {
        use super::batch::Quoting;
        use super::mail::{self, Section};
        use super::reader::Piece;
        use crate::passage::{Passage, Syntax};

        let mut notices = Vec::new();
        for section in mail::sections(input)? {
            let (text, field) = match &section {
                Section::File(format, text) => {
                    notices.extend(self.read(*format, &mut text.as_bytes())?);
                    continue;
                }
                Section::Frame(text) => (text, None),
                Section::Value(field, text) => (text, Some(*field)),
                Section::LeftOut(name) => (name, Some(crate::field::Field::Attachment)),
            };
            let mut batch = Batch::new(Piece { text, first_line: 1, is_last: true });
            if let Some(field) = field {
                let passage = Passage { text: text.into(), syntax: Syntax::Cell(field) };
                batch.add(0..text.len(), Quoting::None, passage);
            }
            (self.visit)(&mut batch, text.len())?;
            if let (Section::LeftOut(_), Some(name)) = (&section, batch.passages.first()) {
                notices.push(Notice::AttachmentLeftOut { name: name.text.to_string() });
            }
        }
        Ok(notices)
    }

    /// Fails without the `eml` feature, because reading a mail as text would leak its base64 parts.
    #[cfg(not(feature = "eml"))]
    fn read_mail(&mut self, _: &mut dyn Read) -> Result<Vec<Notice>, FileError> {
        Err(FileError::WrongKind("reading mail needs the `eml` feature of ig-privacy"))
    }
}
