//! A token's JSON.

mod any_spelling;
mod argument_rule;
mod transcript;
mod usual_spelling;

use alloc::{string::ToString, vec::Vec};

use ig_core::{Secret, strict::unquoted};

use crate::{Token, TokenError};
pub(crate) use transcript::Transcript;

/// Reads the JSON inside a bearer string, then wipes it.
pub(crate) fn read(json: Vec<u8>) -> Result<Token, TokenError> {
    let json = Secret::new(json);
    let json = str::from_utf8(json.expose()).map_err(malformed)?;
    usual_spelling::read(json).map_or_else(|| any_spelling::read(json).map_err(malformed), Ok)
}

fn malformed(cause: impl ToString) -> TokenError {
    TokenError::Malformed(unquoted(cause))
}
