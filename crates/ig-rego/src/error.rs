//! Why a policy cannot be loaded, and why one gives no decision.

use ig_core::Printable;
use regorus::unstable::Span;

/// What regorus is told that the policy's file is called.
pub(crate) const FILE: &str = "policy";

/// Why a policy cannot be loaded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{problem}", line.map(|line| format!("line {line}: ")).unwrap_or_default())]
#[non_exhaustive]
pub struct RegoError {
    /// Where the mistake is, from 1, if it is in one place.
    pub line: Option<usize>,
    /// The mistake, in one line.
    pub problem: String,
}

impl RegoError {
    pub(crate) fn at(span: &Span, problem: impl ToString) -> Self {
        Self::on_line(span.line as usize, problem)
    }

    pub(crate) fn on_line(line: usize, problem: impl ToString) -> Self {
        Self { line: Some(line), problem: Printable(&problem.to_string()).to_string() }
    }

    /// Extracts the line and the message from an error report that includes a source excerpt.
    pub(crate) fn from_report(error: impl ToString) -> Self {
        let report = error.to_string();
        let message = report.lines().find_map(|line| line.strip_prefix("error: "));
        let message = message.or_else(|| report.trim().lines().next()).unwrap_or_default();
        Self { line: line_in(&report), problem: Printable(message.trim()).to_string() }
    }
}

/// Why there is no decision. It holds no text from the input, so it is safe to log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Failure {
    #[error("the time limit was reached")]
    Time,
    #[error("`{0}` would take too much time or memory")]
    Work(&'static str),
    #[error("`{0}` was given a value that it cannot take")]
    Builtin(&'static str),
    #[error("a number is too precise or too large to be compared exactly")]
    Inexact,
    #[error("the input is not JSON, repeats a key or is nested too deeply")]
    Input,
    #[error("rules that apply to this call give different values")]
    Conflict,
    #[error("rules and loops are nested too deeply")]
    Depth,
    #[error("the evaluation crashed")]
    Crash,
    #[error("the decision {0}")]
    Decision(&'static str),
}

impl Failure {
    /// Whether a larger allowance might help.
    pub(crate) fn is_a_limit(self) -> bool {
        matches!(self, Self::Time | Self::Work(_))
    }
}

pub(crate) struct EvaluationError {
    pub(crate) line: Option<usize>,
    pub(crate) failure: Failure,
}

impl EvaluationError {
    /// Sets the error's line if it has none yet. A timeout is not attributed to any line.
    pub(crate) fn or_on(self, line: usize) -> Self {
        let line = self.line.or(Some(line)).filter(|_| self.failure != Failure::Time);
        Self { line, ..self }
    }
}

impl From<Failure> for EvaluationError {
    fn from(failure: Failure) -> Self {
        Self { line: None, failure }
    }
}

/// A report that has a place starts with `--> FILE:LINE:COLUMN`.
fn line_in(report: &str) -> Option<usize> {
    let place = report.trim_start().strip_prefix("--> ")?.strip_prefix(FILE)?;
    place.split(':').nth(1)?.parse().ok()
}
