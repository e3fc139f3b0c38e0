//! `igctl try`.

use std::io;
use std::process::ExitCode;

use clap::Args;
use ig_client::StageOutcome;
use ig_core::{KeyRing, MasterKey, Printable, SecretString};
use ig_gateway::{StateDir, StateError, Trial, TrialCall, TrialVerdict};
use serde_json::json;

use crate::flags::read_token_text;
use crate::runtime::block_on;
use crate::settings::{Settings, check_exposure};
use crate::{failure, output};

/// As with `grep`, a refusal and an error have different exit codes, so that a test can tell them
/// apart.
const REFUSED: u8 = 1;
const NO_VERDICT: u8 = 2;
const NEEDS_APPROVAL: u8 = 3;

/// Show whether a call would be allowed, check by check, without running the tool
///
/// It takes the same settings as `igctl serve`, and uses none of a token's budget. If the settings
/// name no tool server, any tool name is accepted, so you can test a policy by itself.
///
/// The exit code is 0 if the call would be allowed, 1 if it would be refused, 3 if it would wait
/// for approval, and 2 if an error prevented a decision.
#[derive(Args)]
#[command(after_help = r#"Examples:
  igctl try refund --arguments '{"amount": 500}' --policy policy.rego
  igctl try send_mail --arguments '{"to": "ann@acme.example"}' --token "$TOKEN" --config gateway.toml"#)]
pub(crate) struct Try {
    /// The tool's name
    tool: String,
    /// The tool's arguments, as a JSON object
    #[arg(long, value_name = "JSON", default_value = "{}")]
    arguments: String,
    /// The caller's token or JWT, or - to read it from standard input [default: a token that allows
    /// everything]
    #[arg(long, value_name = "TOKEN", allow_hyphen_values = true)]
    token: Option<SecretString>,
    /// The caller's name, if you give no --token
    #[arg(long, value_name = "NAME", default_value = "try", conflicts_with = "token")]
    agent: String,
    /// The user's prompt, which the intent check and the destination check use
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    prompt: Option<String>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    settings: Settings,
}

impl Try {
    pub(crate) fn run(self) -> ExitCode {
        match block_on(self.judge()) {
            Ok(TrialVerdict::Allowed) => ExitCode::SUCCESS,
            Ok(TrialVerdict::Refused) => REFUSED.into(),
            Ok(TrialVerdict::NeedsApproval) => NEEDS_APPROVAL.into(),
            Err(error) => {
                failure::report(&error);
                NO_VERDICT.into()
            }
        }
    }

    async fn judge(self) -> anyhow::Result<TrialVerdict> {
        let config = self.settings.load()?;
        if config.policy.is_none() && config.tools.is_empty() && config.allow.is_empty() {
            output::note(
                "there are no rules and no policy here; give --config or --policy as for `serve`",
            );
        }
        let mut call = TrialCall::new(self.tool);
        call.arguments = self.arguments;
        call.token = self.token.map(read_token_text).transpose()?;
        call.agent = self.agent;
        call.prompt = self.prompt;

        // If no gateway has run here, as in a policy's tests, use a temporary folder so that
        // nothing is left behind.
        let scratch = tempfile::tempdir()?;
        let state = StateDir::locate()?;
        check_exposure(&state, &config)?;
        let keys = match state.keys() {
            Err(StateError::NoKey(_)) if call.token.is_none() || config.jwt.is_some() => {
                KeyRing::new(MasterKey::generate()?)
            }
            keys => keys?,
        };
        let stores = match state.existing_stores().await? {
            Some(stores) => stores,
            None => StateDir::at(scratch.path()).open_stores().await?,
        };
        let trial = call.judge(config, keys, stores).await?;
        if self.json {
            print_json(&trial)?;
        } else {
            print_table(&trial)?;
        }
        Ok(trial.verdict)
    }
}

fn print_table(trial: &Trial) -> io::Result<()> {
    for result in &trial.stages {
        let outcome = match result.outcome {
            StageOutcome::Passed => "passed",
            StageOutcome::Skipped => "skipped",
            StageOutcome::Waiting => "WAITS",
            StageOutcome::NotReached => "not reached",
            _ => "REFUSED",
        };
        let line = format!("{:<13} {outcome:<8} {}", result.stage, result.detail);
        output::data(Printable(line.trim_end()))?;
    }
    output::data(format_args!("verdict: {}", name_of(trial.verdict)))?;
    for remedy in &trial.remedies {
        output::data(format_args!("to allow it: {}", Printable(remedy)))?;
    }
    Ok(())
}

fn print_json(trial: &Trial) -> io::Result<()> {
    let verdict = name_of(trial.verdict);
    let report = json!({"verdict": verdict, "stages": trial.stages, "remedies": trial.remedies});
    output::data(Printable(report))
}

fn name_of(verdict: TrialVerdict) -> &'static str {
    match verdict {
        TrialVerdict::Allowed => "allowed",
        TrialVerdict::NeedsApproval => "needs approval",
        TrialVerdict::Refused => "refused",
    }
}
