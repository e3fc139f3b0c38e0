//! The one outcome of a request, which each transport renders in its own way.

mod advice;
mod answer;
mod denial;
mod error_object;
mod part;
mod remedy;

pub(crate) use answer::{Answer, SessionAction};
pub(crate) use denial::Denial;
pub(crate) use part::Part;
pub(crate) use remedy::Remedy;

pub(crate) type Verdict = Result<Answer, Denial>;
