use std::{fmt, sync::Arc};

use serde_json::Value;

use super::{context::RequestContext, gate::Gate, metadata::AgentManifest};
use crate::{EmissionQuery, Envelope, Principal, PrincipalSource, ReadPolicy, Rejection};

/// Routes tool calls to actions and live bindings, through the gate. Clones are handles to the
/// same service.
///
/// ```
/// use ig_gate::{Action, AgentServiceBuilder, Envelope, RequestContext, json};
///
/// let double = Action::open("maths/double", async |_, number: i32| Ok(i64::from(number) * 2));
/// let service = AgentServiceBuilder::new().action(double).build()?;
/// # pollster::block_on(async {
/// let answer = service.handle_tool_call("maths/double", json!(4), &RequestContext::default()).await;
/// assert_eq!(answer, Envelope::Result(json!(8)));
/// # });
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct AgentService(pub(crate) Arc<Gate>);

impl AgentService {
    /// Every surface that is not closed.
    pub fn manifest(&self) -> &AgentManifest {
        &self.0.manifest
    }

    /// Runs the gate, then the member that `tool` names as `<tag>/<action or signal>`.
    ///
    /// An [`Action`](crate::Action) gets `params` deserialized into its own type. For a binding's
    /// action, a list is the arguments, `null` means no arguments, and any other value is a single
    /// argument. A signal is read when `params` is `null` or `{}`. Any other value is written to it
    /// first.
    pub async fn handle_tool_call(
        &self,
        tool: &str,
        params: Value,
        context: &RequestContext,
    ) -> Envelope {
        let result = match self.0.admit_call(tool, &params, context).await {
            Ok(admitted) => admitted.dispatch(params).await.map_err(Rejection::from),
            Err(rejection) => Err(rejection),
        };
        result.map_or_else(Envelope::Rejected, Envelope::Result)
    }

    /// Runs the same gate, for a call that you carry out elsewhere. It uses quota as a call does.
    pub async fn authorize(
        &self,
        tool: &str,
        params: &Value,
        context: &RequestContext,
    ) -> Envelope {
        let admitted = self.0.admit_call(tool, params, context).await;
        admitted.map_or_else(Envelope::Rejected, |_| Envelope::Authorized)
    }

    /// Decides whether a request may read something with this policy, and says who it is from.
    ///
    /// # Errors
    ///
    /// The policy or a live scope refuses the request, or a plugin is down.
    pub async fn authorize_read(
        &self,
        policy: &ReadPolicy,
        user_agent: Option<&str>,
        context: &RequestContext,
    ) -> Result<Principal, Rejection> {
        let source =
            PrincipalSource { jwt: context.jwt(), user_agent, session: context.session.as_ref() };
        self.0.admit(EmissionQuery::Read(policy), source, context).await
    }
}

impl fmt::Debug for AgentService {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AgentService").field("manifest", self.manifest()).finish_non_exhaustive()
    }
}
