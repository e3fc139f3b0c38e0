//! Policies in Rego, run by regorus's interpreter. Its virtual machine is faster, but turns errors
//! into undefined values, which can allow a call.

mod builtins;
mod cost;
mod decision;
mod error;
mod evaluation;
mod json;
mod negation;
mod number;
mod patterns;
mod program;
mod syntax;

use std::{fmt, num::NonZero, sync::Arc, thread, time::Duration};

use ig_gate_traits::{PluginError, PolicyDecision, PolicyEngine, async_trait};
use tokio::sync::{Semaphore, oneshot};
use tokio::{task, time::timeout};

pub use error::RegoError;
use error::{EvaluationError, Failure};
use evaluation::{Allowance, Input, evaluate};
use program::Program;

/// What an evaluation may take on a thread that other calls share. Nearly all need far less, and a
/// change of thread would cost more than they do.
const QUICK: Allowance = Allowance { time: Duration::from_millis(1), work: 256 << 10 };
const QUICK_INPUT_BYTES: usize = 32 << 10;
const MAX_WORK: u64 = 256 << 20;

/// A Rego policy whose `data.intentgate.policy.decision` judges each call.
pub struct RegoPolicy {
    name: String,
    program: Arc<Program>,
    time_limit: Duration,
    /// Bounds the threads, and so the memory, that slow evaluations take.
    slow_lanes: Arc<Semaphore>,
}

impl RegoPolicy {
    /// Loads `source`. Errors in evaluating it, which may take `time_limit`, refer to it as `name`.
    pub fn new(name: &str, source: &str, time_limit: Duration) -> Result<Self, RegoError> {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        Ok(Self {
            name: name.into(),
            program: Arc::new(Program::load(source)?),
            time_limit,
            slow_lanes: Arc::new(Semaphore::new(cores)),
        })
    }

    async fn decide(&self, input: &str) -> Result<PolicyDecision, EvaluationError> {
        if input.len() <= QUICK_INPUT_BYTES {
            let allowance = Allowance { time: QUICK.time.min(self.time_limit), ..QUICK };
            match evaluate(&self.program, &Input::read(input, &self.program)?, allowance) {
                Err(error) if error.failure.is_a_limit() => {}
                outcome => return outcome,
            }
        }
        self.decide_on_own_thread(input).await
    }

    async fn decide_on_own_thread(&self, input: &str) -> Result<PolicyDecision, EvaluationError> {
        let lane = Arc::clone(&self.slow_lanes).acquire_owned().await;
        let (program, input) = (Arc::clone(&self.program), input.to_owned());
        let allowance = Allowance { time: self.time_limit, work: MAX_WORK };
        let (report_reading, reading) = oneshot::channel();
        let (report_outcome, outcome) = oneshot::channel();
        task::spawn_blocking(move || {
            let _lane = lane;
            let input = Input::read(&input, &program);
            // Nothing is run for a caller that has gone.
            if let (Ok(()), Ok(input)) =
                (report_reading.send(input.as_ref().err().copied()), &input)
            {
                let _ = report_outcome.send(evaluate(&program, input, allowance));
            }
        });
        // The limit is the policy's: reading and freeing a large input do not count against it.
        if let Some(failure) = reading.await.map_err(|_| Failure::Crash)? {
            return Err(failure.into());
        }
        // The interpreter reads its clock only between steps, and one step can be long.
        let outcome = timeout(self.time_limit, outcome).await;
        outcome.map_err(|_| Failure::Time)?.map_err(|_| Failure::Crash)?
    }
}

#[async_trait]
impl PolicyEngine for RegoPolicy {
    async fn evaluate(&self, input_json: &str) -> Result<PolicyDecision, PluginError> {
        self.decide(input_json).await.map_err(|EvaluationError { line, failure }| {
            let line = line.map(|line| format!(", line {line}")).unwrap_or_default();
            format!("{}{line}: {failure}", self.name).into()
        })
    }

    fn is_fixed_text(&self, reason: &str) -> bool {
        reason.is_empty() || self.program.has_text(decision::policy_text_in(reason))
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
