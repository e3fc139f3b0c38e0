//! The arguments of a tool call that comes in pieces.

use std::mem;

use ig_privacy::json::Tree;

use super::context::{Context, Syntax};
use crate::error::Error;

/// A streamed tool call.
///
/// Arguments that may get values are held back until they are complete, since only then can a value
/// be checked for safety in its position. Other arguments pass through at once.
#[derive(Default)]
pub(super) struct Call {
    pub(super) name: String,
    pub(super) syntax: Syntax,
    written: String,
    /// Whether the arguments are held back. It is decided when their first piece arrives.
    is_held: Option<bool>,
}

impl Call {
    pub(super) fn new(name: &str, syntax: Syntax) -> Self {
        Self { name: name.into(), syntax, ..Self::default() }
    }

    pub(super) fn has_begun(&self) -> bool {
        self.is_held.is_some()
    }

    /// Takes the next piece of the name. Some providers repeat the whole name with each piece.
    pub(super) fn push_name(&mut self, piece: &str) -> Result<(), Error> {
        if piece.is_empty() || piece == self.name {
            return Ok(());
        }
        if self.is_held == Some(true) {
            return Err(Error::Answer("a tool's name changes after its arguments have begun"));
        }
        self.name.push_str(piece);
        Ok(())
    }

    pub(super) async fn push(&mut self, context: &Context, piece: &str) -> Result<String, Error> {
        if piece.is_empty() {
            return Ok(String::new());
        }
        self.written.push_str(piece);
        if !*self.is_held.get_or_insert_with(|| context.settings.for_tool(&self.name).is_some()) {
            return Ok(piece.into());
        }
        // An SDK parses a call's arguments as soon as the next call begins.
        let may_be_whole = self.syntax == Syntax::Json && piece.trim_end().ends_with('}');
        if may_be_whole && Tree::parse(&self.written).is_ok() {
            return self.end(context).await;
        }
        Ok(String::new())
    }

    /// Returns what was held back.
    pub(super) async fn end(&mut self, context: &Context) -> Result<String, Error> {
        let written = mem::take(&mut self.written);
        if written.is_empty() || self.is_held != Some(true) {
            context.settings.memory.add_arguments(&written, &written);
            return Ok(String::new());
        }
        context.arguments(&self.name, &written, self.syntax).await
    }
}
