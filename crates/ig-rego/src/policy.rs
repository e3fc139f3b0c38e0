//! A loaded policy, and the choice of the thread that evaluates it.

use std::{fmt, num::NonZero, sync::Arc, thread, time::Duration};

use ig_gate_traits::{PluginError, PolicyDecision, PolicyEngine, async_trait};
use tokio::sync::{Semaphore, oneshot};
use tokio::{task, time::timeout};

use crate::error::{EvaluationError, Failure, RegoError};
use crate::evaluation::{Allowance, Input, evaluate, locate};
use crate::program::Program;
use crate::{builtins, decision, explanation};

/// The limits for evaluating on the caller's shared thread. Nearly all evaluations need far less,
/// and switching threads would cost more than they do.
const QUICK: Allowance = Allowance { time: Duration::from_millis(1), work: 256 << 10 };
const QUICK_INPUT_BYTES: usize = 32 << 10;
const MAX_WORK: u64 = 256 << 20;

/// One run of a policy, and what is wanted from it.
type Job<T> = fn(&Program, &Input, Allowance) -> Result<T, EvaluationError>;

/// A Rego policy whose `data.intentgate.policy.decision` judges each call.
pub struct RegoPolicy {
    name: String,
    program: Arc<Program>,
    time_limit: Duration,
    /// Bounds the threads, and so the memory, that slow evaluations take.
    thread_permits: Arc<Semaphore>,
}

impl RegoPolicy {
    /// Loads the policy in `source`. Each evaluation is limited to `time_limit`, and its errors
    /// refer to the policy as `name`.
    ///
    /// # Errors
    ///
    /// Fails if the policy does not parse, has no `decision`, or uses something that is not available.
    pub fn new(name: &str, source: &str, time_limit: Duration) -> Result<Self, RegoError> {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        Ok(Self {
            name: name.into(),
            program: Arc::new(Program::load(source)?),
            time_limit,
            thread_permits: Arc::new(Semaphore::new(cores)),
        })
    }

    /// The names of the builtin functions that a policy may call.
    pub fn builtins() -> impl Iterator<Item = &'static str> {
        builtins::names()
    }

    async fn run<T: Send + 'static>(&self, job: Job<T>, input: &str) -> Result<T, EvaluationError> {
        if input.len() <= QUICK_INPUT_BYTES {
            let allowance = Allowance { time: QUICK.time.min(self.time_limit), ..QUICK };
            match job(&self.program, &Input::read(input, &self.program)?, allowance) {
                Err(error) if error.failure.is_a_limit() => {}
                outcome => return outcome,
            }
        }
        self.run_on_own_thread(job, input).await
    }

    async fn run_on_own_thread<T: Send + 'static>(
        &self,
        job: Job<T>,
        input: &str,
    ) -> Result<T, EvaluationError> {
        let permit = Arc::clone(&self.thread_permits).acquire_owned().await;
        let program = Arc::clone(&self.program);
        let text = input.to_owned();
        let allowance = Allowance { time: self.time_limit, work: MAX_WORK };
        let (report_reading, reading) = oneshot::channel();
        let (report_outcome, outcome) = oneshot::channel();
        task::spawn_blocking(move || {
            let _permit = permit;
            let input = Input::read(&text, &program);
            let caller_is_waiting = report_reading.send(input.as_ref().err().copied()).is_ok();
            if caller_is_waiting && let Ok(input) = &input {
                let _ = report_outcome.send(job(&program, input, allowance));
            }
        });
        // The time limit covers only evaluation, not parsing or freeing a large input.
        if let Some(failure) = reading.await.map_err(|_| Failure::Crash)? {
            return Err(failure.into());
        }
        // An evaluation reads its clock only between steps, and one step can be long.
        let outcome = timeout(self.time_limit, outcome).await;
        outcome.map_err(|_| Failure::Time)?.map_err(|_| Failure::Crash)?
    }
}

#[async_trait]
impl PolicyEngine for RegoPolicy {
    async fn evaluate(&self, input_json: &str) -> Result<PolicyDecision, PluginError> {
        self.run(evaluate, input_json).await.map_err(|EvaluationError { line, failure }| {
            let line = line.map(|line| format!(", line {line}")).unwrap_or_default();
            format!("{}{line}: {failure}", self.name).into()
        })
    }

    fn is_fixed_text(&self, reason: &str) -> bool {
        reason.is_empty() || self.program.literals.has_text(decision::policy_text_in(reason))
    }

    fn fixed_words(&self, reason: &str) -> Option<String> {
        Some(explanation::fixed_words(&self.program, reason))
    }

    async fn locate(&self, input_json: &str) -> Option<String> {
        let clauses = self.run(locate, input_json).await.ok()?;
        let describe = |(rule, line): &(_, usize)| {
            Some(format!("rule {}, {} line {line}", self.program.names.get(rule)?, self.name))
        };
        Some(clauses.iter().map(describe).collect::<Option<Vec<_>>>()?.join(", through "))
    }
}

impl fmt::Debug for RegoPolicy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RegoPolicy")
            .field("name", &self.name)
            .field("time_limit", &self.time_limit)
            .finish_non_exhaustive()
    }
}
