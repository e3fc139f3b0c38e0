//! Recognises binary documents that are often passed by mistake, and suggests what to export.

use memchr::memmem;

/// What is wrong with a file that starts with `bytes`, if it is such a document.
pub(super) fn problem(bytes: &[u8]) -> Option<&'static str> {
    let holds = |part: &str| memmem::find(bytes, part.as_bytes()).is_some();
    Some(match bytes {
        [b'%', b'P', b'D', b'F', b'-', ..] => {
            "it is a PDF; export its text, for example with pdftotext"
        }
        [b'P', b'K', 3, 4, ..] => {
            // A ZIP archive stores its file names uncompressed.
            if holds("word/document.xml") {
                "it is a Word document (.docx); export it as plain text"
            } else if holds("xl/workbook") || holds("xl/worksheets/") {
                "it is an Excel workbook (.xlsx); export each sheet as CSV"
            } else if holds("ppt/slides/") {
                "it is a PowerPoint presentation (.pptx); export its outline as plain text"
            } else {
                "it is a ZIP archive or an office document (.docx, .xlsx, .odt, .ods); unpack it, or export it as plain text or CSV"
            }
        }
        [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            "it is an Office file (.doc, .xls or .msg); export it as plain text, CSV or .eml"
        }
        [0x1f, 0x8b, 8, ..] => "it is compressed with gzip; unpack it first",
        _ => return None,
    })
}
