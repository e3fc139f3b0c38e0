//! Actions that are registered once, as typed functions.

use std::{fmt, sync::Arc};

use futures_util::future::BoxFuture;
use ig_gate_traits::{ActionError, RateSpec};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{Agent, CallPolicy, Principal};

/// A call whose parameters have been read. It runs when it is given its principal.
pub(super) type Prepared =
    Box<dyn FnOnce(Principal) -> BoxFuture<'static, Result<Value, ActionError>> + Send>;

type Prepare = dyn Fn(&Value) -> Result<Prepared, ActionError> + Send + Sync;

/// An async function that agents may call, with its own scopes and rate limit.
///
/// The function gets its caller, and the call's parameters as any type that deserializes. Take `()`
/// for none. Parameters that do not fit are a 400, and use no quota.
///
/// ```
/// use ig_gate::{Action, ActionError, Agent, AgentServiceBuilder};
///
/// #[derive(serde::Deserialize)]
/// struct Refund {
///     order: u64,
/// }
///
/// async fn refund(caller: Agent, Refund { order }: Refund) -> Result<String, ActionError> {
///     Ok(format!("refunded order {order} of {}", caller.subject()))
/// }
///
/// let refund = Action::new("orders/refund", refund).scope("refunds").rate_limit("3/min".parse()?);
/// let service = AgentServiceBuilder::new().action(refund).build()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use]
pub struct Action {
    pub(super) name: String,
    pub(super) policy: CallPolicy,
    pub(super) scopes: Vec<String>,
    pub(super) rate_limit: Option<RateSpec>,
    pub(super) schema: Value,
    pub(super) prepare: Box<Prepare>,
}

impl Action {
    /// An action for verified agents. Its `name` is `<tag>/<action>`.
    pub fn new<P, R, F>(name: &str, run: impl Fn(Agent, P) -> F + Send + Sync + 'static) -> Self
    where
        P: DeserializeOwned + Send + 'static,
        R: Serialize,
        F: Future<Output = Result<R, ActionError>> + Send + 'static,
    {
        let run_as_agent = move |principal: Principal, params| {
            let running = principal.agent().map(|agent| run(agent.clone(), params));
            // The policy admits agents alone, so this error is only a second line of defence.
            async { running.ok_or(ActionError::Failed("the caller is not an agent".into()))?.await }
        };
        Self { policy: CallPolicy::Verified, ..Self::open(name, run_as_agent) }
    }

    /// As [`new`](Self::new), for a function that first takes a clone of `state`, such as a pool of
    /// database connections.
    pub fn with_state<S, P, R, F>(
        name: &str,
        state: S,
        run: impl Fn(S, Agent, P) -> F + Send + Sync + 'static,
    ) -> Self
    where
        S: Clone + Send + Sync + 'static,
        P: DeserializeOwned + Send + 'static,
        R: Serialize,
        F: Future<Output = Result<R, ActionError>> + Send + 'static,
    {
        Self::new(name, move |caller, params| run(state.clone(), caller, params))
    }

    /// An action that anyone may call, so its principal may be anonymous. A scope or a rate limit
    /// still needs a verified one.
    pub fn open<P, R, F>(
        name: &str,
        run: impl Fn(Principal, P) -> F + Send + Sync + 'static,
    ) -> Self
    where
        P: DeserializeOwned + Send + 'static,
        R: Serialize,
        F: Future<Output = Result<R, ActionError>> + Send + 'static,
    {
        let run = Arc::new(run);
        let prepare = move |params: &Value| -> Result<Prepared, ActionError> {
            let params: P = read(params)?;
            let run = Arc::clone(&run);
            Ok(Box::new(|principal| Box::pin(async move { write(run(principal, params).await?) })))
        };
        Self {
            name: name.into(),
            policy: CallPolicy::Anonymous,
            scopes: Vec::new(),
            rate_limit: None,
            schema: json!({}),
            prepare: Box::new(prepare),
        }
    }

    /// Requires `scope`, as well as any that were required before.
    pub fn scope(mut self, scope: impl Into<String>) -> Self {
        self.scopes.push(scope.into());
        self
    }

    /// Limits how often each caller may use this action. Other actions are counted apart.
    pub fn rate_limit(self, limit: RateSpec) -> Self {
        Self { rate_limit: Some(limit), ..self }
    }

    /// Describes the parameters in the manifest. It informs the agent, and is not enforced.
    pub fn schema(self, schema: Value) -> Self {
        Self { schema, ..self }
    }
}

fn read<P: DeserializeOwned>(params: &Value) -> Result<P, ActionError> {
    P::deserialize(params).or_else(|error| {
        // Clients send any of these values to mean "no parameters".
        let empty = [json!({}), Value::Null, json!([])];
        if empty.contains(params)
            && let Some(params) = empty.iter().find_map(|it| P::deserialize(it).ok())
        {
            return Ok(params);
        }
        // Truncate the message, because it may quote parameters of any size.
        Err(ActionError::InvalidParams(format!("{:.300}", error.to_string())))
    })
}

fn write(result: impl Serialize) -> Result<Value, ActionError> {
    serde_json::to_value(result).map_err(|_| ActionError::Failed("its result is not JSON".into()))
}

impl fmt::Debug for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Action")
            .field("name", &self.name)
            .field("scopes", &self.scopes)
            .field("rate_limit", &self.rate_limit)
            .finish_non_exhaustive()
    }
}
