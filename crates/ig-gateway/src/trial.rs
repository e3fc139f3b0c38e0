//! Runs one call through the pipeline without sending it, and reports each stage's result.

use ig_capability::Mint;
use ig_client::{AuditEvent, Stage, StageOutcome, StageResult};
use ig_core::{KeyRing, SecretString};
use ig_mcp::{Dialect, Fields, Method, RawObject, jsonrpc};
use tokio_util::sync::CancellationToken;

use crate::caller::Evidence;
use crate::dispatch::Dispatcher;
use crate::{Config, Gateway, StartError, Stores, request};

/// A call to try.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TrialCall {
    /// The tool.
    pub tool: String,
    /// Its arguments, as a JSON object.
    pub arguments: String,
    /// The caller's token or JWT.
    pub token: Option<SecretString>,
    /// Without a credential, the call is made with a token for this agent that allows everything.
    pub agent: String,
    /// The user's prompt, for the intent stage.
    pub prompt: Option<String>,
}

/// What a gateway would do with a call.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trial {
    /// The overall verdict.
    pub verdict: TrialVerdict,
    /// Each stage's result. The later stages still run after a rule, a grant, a destination or the
    /// policy objects.
    pub stages: Vec<StageResult>,
    /// What the operator could change to allow the call.
    pub remedies: Vec<String>,
}

/// What would become of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_enums, reason = "a call goes on, waits or does not")]
pub enum TrialVerdict {
    /// It would be sent to its tool.
    Allowed,
    /// It would wait for a person.
    NeedsApproval,
    /// It would be refused.
    Refused,
}

/// Why a trial came to no verdict.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TrialError {
    /// The gateway did not start.
    #[error(transparent)]
    Start(#[from] StartError),
    /// The gateway would reject this call as malformed.
    #[error("this is not a valid call: {0}")]
    Invalid(String),
    /// A store or a server that a stage needs is down.
    #[error("there is no verdict: {0}")]
    Outage(String),
}

impl TrialCall {
    /// A call with no arguments, by an agent named `try`.
    pub fn new(tool: impl Into<String>) -> Self {
        let tool = tool.into();
        Self { tool, arguments: "{}".into(), token: None, agent: "try".into(), prompt: None }
    }

    /// Judges the call as a gateway with these settings and stores would. The tool is not called, and
    /// the call spends nothing, opens no approval and leaves no audit record.
    ///
    /// The tool servers in `config` are started to list their tools, which are not pinned. With no
    /// server, any name is a tool.
    ///
    /// # Errors
    ///
    /// Fails on a mistake in the settings or the call, and if something that a stage needs is down.
    pub async fn judge(
        &self,
        mut config: Config,
        keys: KeyRing,
        stores: Stores,
    ) -> Result<Trial, TrialError> {
        let body = self.body()?;
        let authorization = self.authorization(&keys)?;
        config.is_trial = true;
        config.audit_to_stdout = false;
        config.webhook.url = None;
        // A plugin's rate limit cannot be checked without using up quota.
        config.plugins.rate_limiter = None;
        let gateway = Gateway::start(config, keys, stores).await?;
        let trial = self.judge_by(gateway.dispatcher(), &body, &authorization).await;
        gateway.dispatcher().pipeline.upstreams.close().await;
        trial
    }

    async fn judge_by(
        &self,
        dispatcher: &Dispatcher,
        body: &str,
        authorization: &SecretString,
    ) -> Result<Trial, TrialError> {
        let pipeline = &dispatcher.pipeline;
        let envelope = request::read(body.as_bytes(), &pipeline.limits, Dialect::ToolsOnly);
        let message = envelope.message.as_ref().map_err(|it| invalid(&it.reason))?;
        let hung_up = CancellationToken::new();
        let mut evidence = Evidence::new(Some(authorization.expose().as_bytes()), &hung_up);
        evidence.prompt = self.prompt.as_deref().map(str::as_bytes);
        let event = dispatcher.try_out(message, &evidence).await;
        Trial::of(&event, !pipeline.upstreams.servers().is_empty())
    }

    fn body(&self) -> Result<String, TrialError> {
        let arguments = RawObject::parse(self.arguments.trim())
            .map_err(|_| invalid("the arguments must be a JSON object"))?;
        let params = Fields::new().with_string("name", &self.tool).with("arguments", arguments);
        Ok(jsonrpc::request(1, Method::CallTool, &params))
    }

    fn authorization(&self, keys: &KeyRing) -> Result<SecretString, TrialError> {
        let token = match &self.token {
            Some(token) => token.clone(),
            None => Mint::new(self.agent.as_str()).issue(keys.current()).map_err(invalid)?.encode(),
        };
        Ok(["Bearer ", token.expose()].concat().into())
    }
}

impl Trial {
    /// Reads the record that the call would have had.
    fn of(event: &AuditEvent, has_servers: bool) -> Result<Self, TrialError> {
        let mut stages = event.stage_results();
        stages.retain(|result| result.stage != Stage::Audit.name());
        for result in &mut stages {
            let mut findings = event.observed.iter().filter(|it| it.stage == result.stage);
            result.outcome = match result.outcome {
                StageOutcome::Failed => return Err(TrialError::Outage(event.reason.clone())),
                StageOutcome::Observed if findings.all(|it| it.waits) => StageOutcome::Waiting,
                StageOutcome::Observed => StageOutcome::Refused,
                StageOutcome::Passed if result.stage == Stage::Route.name() && !has_servers => {
                    StageOutcome::Skipped
                }
                outcome => outcome,
            };
        }
        let has = |outcome| stages.iter().any(|result| result.outcome == outcome);
        let verdict = if has(StageOutcome::Refused) || event.decision != "allow" {
            TrialVerdict::Refused
        } else if has(StageOutcome::Waiting) {
            TrialVerdict::NeedsApproval
        } else {
            TrialVerdict::Allowed
        };
        let remedies = event.observed.iter().map(|it| &it.remedy).chain([&event.remedy]);
        let remedies = remedies.filter(|remedy| !remedy.is_empty()).cloned().collect();
        Ok(Self { verdict, stages, remedies })
    }
}

fn invalid(reason: impl ToString) -> TrialError {
    TrialError::Invalid(reason.to_string())
}
