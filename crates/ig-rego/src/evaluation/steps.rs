//! A backtracking search for the solutions of a rule's body.

use std::mem;

use super::document::insert_once;
use super::frame::Frame;
use super::{Evaluated, Evaluation};
use crate::error::Failure;
use crate::plan::{Action, Collection, Query, Replacement, Slot, Step, Term};
use crate::value::{Object, Value};

/// How many rules and loops may be open at once. It keeps a search within a thread's stack.
const MAX_DEPTH: usize = 200;

/// Whether to look for more solutions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Search {
    Continue,
    Stop,
}

/// A callback for each solution of a body.
type Found<'f, 'a> = &'f mut dyn FnMut(&mut Evaluation<'a>, &mut Frame) -> Evaluated<Search>;

impl<'a> Evaluation<'a> {
    pub(super) fn search(
        &mut self,
        steps: &[Step],
        frame: &mut Frame,
        found: Found<'_, 'a>,
    ) -> Evaluated<Search> {
        if self.depth == MAX_DEPTH {
            return Err(Failure::Depth.into());
        }
        self.depth += 1;
        let outcome = self.take_steps(steps, frame, found);
        self.depth -= 1;
        outcome
    }

    fn take_steps(
        &mut self,
        mut steps: &[Step],
        frame: &mut Frame,
        found: Found<'_, 'a>,
    ) -> Evaluated<Search> {
        while let [step, rest @ ..] = steps {
            self.check_clock()?;
            let outcome = match &step.action {
                Action::Iterate { collection, key, result } => {
                    self.iterate(collection, key, result, rest, frame, found)
                }
                Action::With { replacements, body } => {
                    self.with(replacements, body, rest, frame, found)
                }
                action => match self.holds(action, frame) {
                    Ok(true) => {
                        steps = rest;
                        continue;
                    }
                    outcome => outcome.map(|_| Search::Continue),
                },
            };
            return outcome.map_err(|error| error.or_on(step.line));
        }
        found(self, frame)
    }

    /// Runs a step that has at most one solution.
    fn holds(&mut self, action: &Action, frame: &mut Frame) -> Evaluated<bool> {
        let input = &self.environment.input;
        let (value, result) = match action {
            Action::Test(term) => return Ok(*frame.read(term, input)? != Value::Bool(false)),
            Action::Not(body) => return Ok(!self.has_a_way(body, frame)?),
            Action::Every { collection, key, value, body } => {
                let collection = frame.value(collection, input)?;
                return self.every(&collection, *key, *value, body, frame);
            }
            Action::Match { value, result, .. } => (Some(frame.value(value, input)?), result),
            Action::Lookup { collection, key, result, .. } => {
                (frame.read(collection, input)?.get(&*frame.read(key, input)?).cloned(), result)
            }
            Action::Call { callee, arguments, result } => {
                let arguments = frame.values(arguments, input)?;
                (self.call(*callee, &arguments)?, result)
            }
            Action::Collect { kind, query, result } => {
                (Some(self.collect(*kind, query, frame)?), result)
            }
            Action::Iterate { .. } | Action::With { .. } => return Err(Failure::Crash.into()),
        };
        match value {
            Some(value) => Ok(frame.matches(result, &value, &self.environment.input)?),
            None => Ok(false),
        }
    }

    fn has_a_way(&mut self, body: &[Step], frame: &mut Frame) -> Evaluated<bool> {
        Ok(self.search(body, frame, &mut |_, _| Ok(Search::Stop))? == Search::Stop)
    }

    fn iterate(
        &mut self,
        collection: &Term,
        key_pattern: &Term,
        member_pattern: &Term,
        rest: &[Step],
        frame: &mut Frame,
        found: Found<'_, 'a>,
    ) -> Evaluated<Search> {
        let collection = frame.value(collection, &self.environment.input)?;
        for (key, member) in collection.entries() {
            self.check_clock()?;
            let input = &self.environment.input;
            if frame.matches(key_pattern, &key, input)?
                && frame.matches(member_pattern, member, input)?
                && self.search(rest, frame, found)? == Search::Stop
            {
                return Ok(Search::Stop);
            }
        }
        Ok(Search::Continue)
    }

    fn every(
        &mut self,
        collection: &Value,
        key_slot: Slot,
        member_slot: Slot,
        body: &[Step],
        frame: &mut Frame,
    ) -> Evaluated<bool> {
        for (key, member) in collection.entries() {
            self.check_clock()?;
            frame.set(key_slot, key);
            frame.set(member_slot, member.clone());
            if !self.has_a_way(body, frame)? {
                return Ok(false);
            }
        }
        Ok(collection.is_collection())
    }

    fn collect(&mut self, kind: Collection, query: &Query, frame: &mut Frame) -> Evaluated<Value> {
        let mut items = Vec::new();
        let mut fields = Object::new();
        self.search(&query.steps, frame, &mut |evaluation, frame| {
            let input = &evaluation.environment.input;
            let value = frame.value(&query.value, input)?;
            match query.keys.first() {
                Some(key) => insert_once(&mut fields, frame.value(key, input)?, value)?,
                None => items.push(value),
            }
            Ok(Search::Continue)
        })?;
        Ok(match kind {
            Collection::Array => Value::array(items),
            Collection::Set => Value::set(items),
            Collection::Object => fields.into(),
        })
    }

    /// Searches `body` with the replacements, and `rest` without them.
    fn with(
        &mut self,
        replacements: &[Replacement],
        body: &[Step],
        rest: &[Step],
        frame: &mut Frame,
        found: Found<'_, 'a>,
    ) -> Evaluated<Search> {
        let mut other = self.environment.with(replacements, frame)?;
        mem::swap(&mut self.environment, &mut other);
        let outcome = self.search(body, frame, &mut |evaluation, frame| {
            mem::swap(&mut evaluation.environment, &mut other);
            let outcome = evaluation.search(rest, frame, found);
            mem::swap(&mut evaluation.environment, &mut other);
            outcome
        });
        self.environment = other;
        outcome
    }
}
