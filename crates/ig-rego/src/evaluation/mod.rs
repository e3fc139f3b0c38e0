//! One run of a policy.

mod document;
mod environment;
mod frame;
mod rules;
mod steps;

use std::panic::{self, AssertUnwindSafe};
use std::time::{Duration, Instant};

use ig_gate_traits::PolicyDecision;

use self::environment::Environment;
use crate::builtins::Context;
use crate::decision;
use crate::error::{EvaluationError, Failure};
use crate::explanation::{Yield, deciding_clauses};
use crate::plan::{Callee, Rule, RuleId};
use crate::program::Program;
use crate::value::fractions::Fractions;
use crate::value::{Value, json};

/// How often to check the time limit. Reading the clock costs about as much as one step.
const STEPS_PER_CLOCK_READING: u32 = 16;

/// The time and work limits of one evaluation.
#[derive(Clone, Copy)]
pub(crate) struct Allowance {
    pub(crate) time: Duration,
    /// For builtins, which the clock cannot interrupt. See `builtins::cost`.
    pub(crate) work: u64,
}

/// The description of a call, as Rego values.
pub(crate) struct Input {
    value: Value,
    fractions: Fractions,
}

impl Input {
    pub(crate) fn read(text: &str, program: &Program) -> Result<Self, Failure> {
        let mut fractions = Fractions::default();
        let others = [&program.literals.fractions];
        let value = json::read(text, &mut |number| fractions.read(number, &others))?;
        Ok(Self { value, fractions })
    }
}

pub(crate) fn evaluate(
    program: &Program,
    input: &Input,
    allowance: Allowance,
) -> Result<PolicyDecision, EvaluationError> {
    Evaluation::new(program, input, allowance).decide(program.decision)
}

/// Evaluates the policy, and names each rule that gave the decision or its reason, with its line.
pub(crate) fn locate(
    program: &Program,
    input: &Input,
    allowance: Allowance,
) -> Result<Vec<(RuleId, usize)>, EvaluationError> {
    let mut evaluation = Evaluation::new(program, input, allowance);
    evaluation.yields = Some(Vec::new());
    let decision = evaluation.decide(program.decision)?;
    let yields = evaluation.yields.unwrap_or_default();
    let clauses = deciding_clauses(program, &yields, &decision.reason);
    Ok(clauses.iter().map(|it| (it.rule, it.line)).collect())
}

type Evaluated<T> = Result<T, EvaluationError>;

struct Evaluation<'a> {
    rules: &'a [Rule],
    environment: Environment,
    context: Context<'a>,
    started: Instant,
    time_limit: Duration,
    steps_taken: u32,
    depth: usize,
    /// What each clause gave, if the run is to be explained.
    yields: Option<Vec<Yield>>,
}

impl<'a> Evaluation<'a> {
    fn new(program: &'a Program, input: &'a Input, allowance: Allowance) -> Self {
        Self {
            rules: &program.rules,
            environment: Environment::new(input.value.clone(), program.rules.len()),
            context: Context::new(&program.literals, &input.fractions, allowance.work),
            started: Instant::now(),
            time_limit: allowance.time,
            steps_taken: 0,
            depth: 0,
            yields: None,
        }
    }

    fn decide(&mut self, decision: RuleId) -> Evaluated<PolicyDecision> {
        // Unwinding is safe, because a run changes only its own state, which is dropped with it.
        let run = AssertUnwindSafe(|| self.call(Callee::Rule(decision), &[]));
        let value = panic::catch_unwind(run).map_err(|_| Failure::Crash)??;
        Ok(decision::read(value.as_ref())?)
    }

    fn note_yield(&mut self, rule: RuleId, line: usize, value: Option<&Value>) {
        if let Some(yields) = &mut self.yields {
            yields.extend(value.map(|value| Yield { rule, line, value: value.clone() }));
        }
    }

    fn check_clock(&mut self) -> Result<(), Failure> {
        self.steps_taken = self.steps_taken.wrapping_add(1);
        let is_due = self.steps_taken.is_multiple_of(STEPS_PER_CLOCK_READING);
        if is_due && self.started.elapsed() > self.time_limit {
            return Err(Failure::Time);
        }
        Ok(())
    }
}
