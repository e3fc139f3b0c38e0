//! Protects and restores whole files. Every byte that is not replaced stays as it was.
//!
//! All formats except JSON and mail are streamed in pieces, so memory use grows only with the
//! longest row and with the vault. A table keeps its columns from piece to piece. A value is
//! recognised from the piece in which it is first detected onwards, or in the whole file after a
//! [`Preview`].

mod batch;
mod csv;
mod detect;
mod document;
mod error;
mod format;
mod json;
#[cfg(feature = "eml")]
mod mail;
mod pieces;
mod reader;
mod text;
mod transfer;

pub use crate::encoded::base64;
pub use crate::encoded::file_text::{Encoding, FileText};
pub use detect::{Findings, detect};
pub use error::{BadRow, FileError, Notice};
pub use format::Format;
pub use transfer::{Preview, Transfer};
