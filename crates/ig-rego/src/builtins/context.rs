//! What builtins know besides their arguments.

use std::sync::Arc;

use chrono::Utc;
use regex_automata::meta::Regex;

use super::literals::{Literals, OWN_PATTERN_BYTES, SMALL_REGEX_BYTES};
use super::{re2, unicode};
use crate::value::Value;
use crate::value::fractions::Fractions;

/// The memory limit for a pattern that may come from the caller. `^.{1,1000}$` fits.
const FOREIGN_PATTERN_BYTES: usize = 4 << 20;
/// The cost of compiling a pattern. It exceeds the allowance for a thread that other calls share.
const COMPILING: u64 = 512 << 10;

/// Why a builtin gives no result.
#[derive(Clone, Copy)]
pub(super) enum Refusal {
    Argument,
    Inexact,
    Work,
}

/// What the builtins of one evaluation share.
pub(crate) struct Context<'a> {
    pub(super) literals: &'a Literals,
    pub(super) work_left: u64,
    input_fractions: &'a Fractions,
    /// Those that builtins have read from strings.
    fractions: Fractions,
    now: Option<i64>,
}

impl<'a> Context<'a> {
    pub(crate) fn new(literals: &'a Literals, input_fractions: &'a Fractions, work: u64) -> Self {
        Self {
            literals,
            work_left: work,
            input_fractions,
            fractions: Fractions::default(),
            now: None,
        }
    }

    pub(super) fn pay(&mut self, cost: u64) -> Result<(), Refusal> {
        self.work_left = self.work_left.checked_sub(cost).ok_or(Refusal::Work)?;
        Ok(())
    }

    pub(super) fn read_number(&mut self, text: &str) -> Option<Value> {
        self.fractions.read(text, &[&self.literals.fractions, self.input_fractions])
    }

    /// Returns the current time, which is fixed for the whole evaluation.
    pub(super) fn now(&mut self) -> Result<Value, Refusal> {
        self.now = self.now.or_else(|| Utc::now().timestamp_nanos_opt());
        self.now.map(Value::from).ok_or(Refusal::Argument)
    }

    /// Returns the regex for `pattern`, and charges the cost of searching `text` with it.
    pub(super) fn regex(&mut self, pattern: &str, text: &str) -> Result<Arc<Regex>, Refusal> {
        if re2::may_ignore_case(pattern) && text.contains(unicode::has_newer_folding) {
            return Err(Refusal::Argument);
        }
        let regex = self.compiled(pattern)?;
        self.pay((regex.memory_usage() / SMALL_REGEX_BYTES).saturating_mul(text.len()) as u64)?;
        Ok(regex)
    }

    fn compiled(&mut self, pattern: &str) -> Result<Arc<Regex>, Refusal> {
        let Literals { regexes, recent_regexes, .. } = self.literals;
        if let Some(regex) = regexes.get(pattern).cloned().or_else(|| recent_regexes.get(pattern)) {
            return Ok(regex);
        }
        self.pay(COMPILING)?;
        let is_own = self.literals.has_text(pattern);
        let limit = if is_own { OWN_PATTERN_BYTES } else { FOREIGN_PATTERN_BYTES };
        let regex = Arc::new(re2::compile(pattern, limit).map_err(|_| Refusal::Argument)?);
        recent_regexes.insert(pattern.into(), Arc::clone(&regex));
        self.pay(regex.memory_usage() as u64)?;
        Ok(regex)
    }
}
