//! One run of a policy.

use std::num::NonZero;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use ig_gate_traits::PolicyDecision;
use regorus::{Value, utils::limits::ExecutionTimerConfig};

use super::builtins::Builtin;
use super::error::{EvaluationError, Failure};
use super::{cost, decision, json, number::Fractions, program::Program};

/// Reading the clock costs about as much as a step does.
const STEPS_PER_CLOCK_READING: NonZero<u32> = NonZero::new(16).unwrap();

/// What one evaluation may take.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    pub(super) time: Duration,
    /// For builtins, which the clock cannot interrupt. See [`cost`].
    pub(super) work: u64,
}

/// The description of a call, as Rego values.
pub(super) struct Input {
    value: Value,
    fractions: Fractions,
}

impl Input {
    pub(super) fn read(text: &str, program: &Program) -> Result<Arc<Self>, Failure> {
        let mut fractions = Fractions::default();
        let value = json::read(text, &mut |number| fractions.read(number, &[&program.fractions]))?;
        Ok(Arc::new(Self { value, fractions }))
    }
}

pub(super) fn evaluate(
    program: &Arc<Program>,
    input: &Arc<Input>,
    allowance: Allowance,
) -> Result<PolicyDecision, EvaluationError> {
    // All that a run changes is its own, and is dropped with it.
    panic::catch_unwind(AssertUnwindSafe(|| run(program, input, allowance)))
        .map_err(|_| Failure::Crash)?
}

fn run(
    program: &Arc<Program>,
    input: &Arc<Input>,
    allowance: Allowance,
) -> Result<PolicyDecision, EvaluationError> {
    let evaluation = Evaluation {
        program: Arc::clone(program),
        input: Arc::clone(input),
        fractions: Fractions::default(),
        work_left: allowance.work,
        failure: None,
    };
    let mut engine = program.engine.clone();
    engine.set_input(input.value.clone());
    engine.set_execution_timer_config(ExecutionTimerConfig {
        limit: allowance.time,
        check_interval: STEPS_PER_CLOCK_READING,
    });

    // An extension takes the place of the builtin that has its name.
    let evaluation = Arc::new(Mutex::new(evaluation));
    for builtin in program.builtins.iter().filter(|builtin| builtin.needs_guard()) {
        let (evaluation, guarded) = (Arc::clone(&evaluation), builtin.clone());
        let call = move |arguments| Ok(lock(&evaluation).call(&guarded, arguments)?);
        engine
            .add_extension(builtin.name.into(), builtin.arity, Box::new(call))
            .map_err(|_| Failure::Crash)?;
    }

    let outcome = engine.eval_rule(program.entry_point.into());
    let outcome = outcome.map_err(|error| EvaluationError::from_report(&error));
    // A builtin's failure counts even where the interpreter has carried on without it.
    if let Some(failure) = lock(&evaluation).failure {
        return Err(EvaluationError { line: outcome.err().and_then(|error| error.line), failure });
    }
    Ok(decision::read(&outcome?)?)
}

fn lock(evaluation: &Mutex<Evaluation>) -> MutexGuard<'_, Evaluation> {
    evaluation.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What the builtins of one run share.
pub(super) struct Evaluation {
    program: Arc<Program>,
    input: Arc<Input>,
    /// Those that builtins have read from strings.
    fractions: Fractions,
    work_left: u64,
    failure: Option<Failure>,
}

impl Evaluation {
    pub(super) fn read_number(&mut self, text: &str) -> Result<Value, Failure> {
        self.fractions.read(text, &[&self.program.fractions, &self.input.fractions])
    }

    pub(super) fn read_json(&mut self, text: &str) -> Result<Value, Failure> {
        json::read(text, &mut |number| self.read_number(number))
    }

    fn call(&mut self, builtin: &Builtin, arguments: Vec<Value>) -> Result<Value, Failure> {
        let outcome = self.pay(builtin, &arguments).and_then(|()| builtin.call(arguments, self));
        self.failure = self.failure.or(outcome.as_ref().err().copied());
        outcome
    }

    fn pay(&mut self, builtin: &Builtin, arguments: &[Value]) -> Result<(), Failure> {
        let cost = cost::of(builtin.name, arguments, &self.program, self.work_left);
        self.work_left = self.work_left.checked_sub(cost).ok_or(Failure::Work(builtin.name))?;
        Ok(())
    }
}
