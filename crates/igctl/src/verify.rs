use anyhow::{Context as _, bail};
use clap::Args;
use ig_capability::Context;
use ig_core::{strict::Members, system};
use ig_gateway::StateDir;

use crate::flags::{KeyFlag, TokenArgument};
use crate::output;

/// Check a token's signature, restrictions and revocation. Exits with 1 if it is refused
#[derive(Args)]
#[command(
    after_help = "Example:\n  igctl verify \"$TOKEN\" --tool write_file --arguments '{\"path\":\"/data/a\"}'"
)]
pub(crate) struct Verify {
    #[command(flatten)]
    token: TokenArgument,
    /// Also check that the token may call this tool
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    /// The tool's arguments, as a JSON object. A token that restricts them is refused without this
    #[arg(long, value_name = "JSON", requires = "tool", value_parser = json_object)]
    arguments: Option<String>,
    #[command(flatten)]
    key: KeyFlag,
}

impl Verify {
    pub(crate) async fn run(self) -> anyhow::Result<()> {
        let token = self.token.read()?;
        let keys = self.key.or_else(StateDir::keys)?;
        let token = token.verify(&keys).context("refused")?;
        if let Some(stores) = StateDir::locate()?.existing_stores().await?
            && let Some(reason) = stores.stops(token.token()).await?
        {
            bail!("refused: {reason}");
        }

        let now = system::unix_seconds();
        let tool = self.tool.as_deref();
        let mut context = match tool {
            Some(tool) => Context::tool_call(tool, now),
            None => Context::without_tool(now),
        };
        if let Some(arguments) = &self.arguments {
            context = context.arguments(arguments);
        }
        for quota in token.check(&context).context("refused")?.iter() {
            if quota.limit == 0 && tool.is_some() {
                bail!("refused: {quota}: allows no calls");
            }
            output::note(format_args!(
                "{quota} was not checked, since only the gateway counts calls; its limit is {}",
                quota.limit
            ));
        }
        let header = token.header();
        let grant = tool.map(|tool| format!(" and may call {tool:?}")).unwrap_or_default();
        Ok(output::data(format_args!(
            "valid: token {:?} is for {:?}{grant}",
            header.id, header.subject
        ))?)
    }
}

/// Keeps the text as it was typed, because a caveat tells `5` from `5.0`.
fn json_object(text: &str) -> serde_json::Result<String> {
    serde_json::from_str::<Members<'_, serde_json::Value>>(text).map(|_| text.into())
}
