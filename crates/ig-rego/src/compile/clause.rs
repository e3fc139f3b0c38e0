//! Builds the steps of one clause. `statement`, `term` and `with` hold the methods for its parts.

use std::mem;

use regorus::unstable::{Expr, Query as Body, Span};

use super::head::{Head, Key};
use super::names::Names;
use super::order;
use super::scope::Variables;
use crate::builtins::Literals;
use crate::error::RegoError;
use crate::plan::{Action, Clause, Query, Step, Term};

pub(super) type Built<T> = Result<T, RegoError>;

pub(super) struct ClauseBuilder<'a> {
    pub(super) names: &'a Names,
    pub(super) literals: &'a mut Literals,
    pub(super) variables: Variables,
    /// The line of the statement that is being built.
    pub(super) line: usize,
    /// The finished expressions of the innermost body.
    steps: Vec<Step>,
    /// What the unfinished expression does so far.
    actions: Vec<Action>,
    expressions: usize,
}

impl<'a> ClauseBuilder<'a> {
    pub(super) fn new(names: &'a Names, literals: &'a mut Literals, at: &Span) -> Self {
        Self {
            names,
            literals,
            variables: Variables::default(),
            line: at.line as usize,
            steps: Vec::new(),
            actions: Vec::new(),
            expressions: 0,
        }
    }

    /// The parts of the head's path after the first `depth` become keys of the result.
    pub(super) fn build(
        mut self,
        head: &Head<'_>,
        depth: usize,
        body: Option<&Body>,
        value: Option<&Expr>,
    ) -> Built<Clause> {
        let line = self.line;
        for name in &head.path {
            self.literals.add_text(name);
        }
        let fields = head.path.iter().skip(depth).cloned().map(Key::Constant);
        let keys: Vec<_> = fields.chain(head.keys.iter().cloned()).collect();

        let arguments: Vec<_> = head.parameters.iter().map(|_| self.temporary()).collect();
        self.variables.open_scope();
        let mut declared = Vec::new();
        let mut steps = self.nested(|builder| {
            for (parameter, value) in head.parameters.iter().zip(arguments) {
                let result = builder.declaration(parameter, &mut declared)?;
                builder.push(Action::Match { value, result, is_reversible: false });
            }
            Ok(())
        })?;
        let mut query = self.query(body, &keys, value)?;
        steps.append(&mut query.steps);

        query.steps = order::order(&steps, head.parameters.len(), &self.variables.names)?;
        Ok(Clause { query, slots: self.variables.names.len(), line })
    }

    /// Builds `body` and then what it gives, which may use its variables.
    pub(super) fn query(
        &mut self,
        body: Option<&Body>,
        keys: &[Key<'_>],
        value: Option<&Expr>,
    ) -> Built<Query> {
        let mut query =
            Query { steps: Vec::new(), keys: Vec::new(), value: Term::Constant(true.into()) };
        let steps = self.nested(|builder| {
            let line = builder.line;
            body.map_or(Ok(()), |body| builder.body(body))?;
            builder.line = value.map_or(line, |value| value.span().line as usize);
            for key in keys {
                let key = builder.key(key)?;
                query.keys.push(builder.output(key));
            }
            if let Some(value) = value {
                let value = builder.term(value)?;
                query.value = builder.output(value);
            }
            Ok(())
        })?;
        Ok(Query { steps, ..query })
    }

    /// Passes `term` through a step, so that ordering checks that its variables have values.
    fn output(&mut self, term: Term) -> Term {
        if matches!(term, Term::Constant(_)) {
            return term;
        }
        self.produce(|result| Action::Match { value: term, result, is_reversible: false })
    }

    pub(super) fn push(&mut self, action: Action) {
        self.actions.push(action);
    }

    pub(super) fn temporary(&mut self) -> Term {
        Term::Variable(self.variables.temporary())
    }

    /// Adds an action that puts its result in a new variable, and returns that.
    pub(super) fn produce(&mut self, action: impl FnOnce(Term) -> Action) -> Term {
        let result = self.temporary();
        self.push(action(result.clone()));
        result
    }

    /// Emits the steps that `build` adds as a separate expression, before the unfinished one.
    pub(super) fn expression<T>(&mut self, build: impl FnOnce(&mut Self) -> Built<T>) -> Built<T> {
        let unfinished = mem::take(&mut self.actions);
        let built = build(self)?;
        self.end_expression();
        self.actions = unfinished;
        Ok(built)
    }

    pub(super) fn end_expression(&mut self) {
        self.expressions += 1;
        let step = |action| Step { action, line: self.line, expression: self.expressions };
        self.steps.extend(self.actions.drain(..).map(step));
    }

    /// Makes the lookups of the unfinished expression wait until their keys have values.
    pub(super) fn forbid_iteration(&mut self) {
        for action in &mut self.actions {
            if let Action::Lookup { may_iterate, .. } = action {
                *may_iterate = false;
            }
        }
    }

    /// Returns the steps that `build` adds, and leaves them out of the present body.
    pub(super) fn nested(
        &mut self,
        build: impl FnOnce(&mut Self) -> Built<()>,
    ) -> Built<Vec<Step>> {
        let outer_steps = mem::take(&mut self.steps);
        let line = self.line;
        self.expression(build)?;
        self.line = line;
        Ok(mem::replace(&mut self.steps, outer_steps))
    }
}
