use ig_core::Printable;
use regorus::{LimitError, unstable::Span};

/// What regorus is told that the policy's file is called.
pub(super) const FILE: &str = "policy";

/// Why a policy cannot be loaded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{problem}", line.map(|line| format!("line {line}: ")).unwrap_or_default())]
pub struct RegoError {
    /// Where the mistake is, from 1, if it is in one place.
    pub line: Option<usize>,
    /// The mistake, in one line.
    pub problem: String,
}

impl RegoError {
    pub(super) fn at(span: &Span, problem: impl ToString) -> Self {
        Self { line: Some(span.line as usize), problem: problem.to_string() }
    }

    /// Takes the place and the message out of a report that draws the source.
    pub(super) fn from_report(error: anyhow::Error) -> Self {
        let report = error.to_string();
        let message = report.lines().find_map(|line| line.strip_prefix("error: "));
        let message = message.or_else(|| report.trim().lines().next()).unwrap_or_default();
        Self { line: line_in(&report), problem: Printable(message.trim()).to_string() }
    }
}

/// Why there is no decision. It holds no text of the input's, so it can quote none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Failure {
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
    #[error("an expression cannot be evaluated")]
    Expression,
    #[error("the evaluation crashed")]
    Crash,
    #[error("the decision {0}")]
    Decision(&'static str),
}

impl Failure {
    /// Whether a larger allowance might help.
    pub(super) fn is_a_limit(self) -> bool {
        matches!(self, Self::Time | Self::Work(_))
    }
}

pub(super) struct EvaluationError {
    pub(super) line: Option<usize>,
    pub(super) failure: Failure,
}

impl EvaluationError {
    /// Keeps only the line and the kind of regorus's error, whose message quotes values.
    pub(super) fn from_report(error: &anyhow::Error) -> Self {
        let report = error.to_string();
        let failure = match error.downcast_ref() {
            Some(LimitError::TimeLimitExceeded { .. }) => Failure::Time,
            _ if report.contains("multiple outputs") || report.contains("conflicts with") => {
                Failure::Conflict
            }
            _ => Failure::Expression,
        };
        Self { line: line_in(&report), failure }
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
