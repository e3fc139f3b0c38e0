use std::io::{self, Write};

use clap::Args;
use ig_client::AuditQuery;
use ig_learn::Lessons;

use super::audit::parse_since;
use super::connection::{ConnectionFlags, explain};
use crate::output;

/// Suggest the narrowest settings and tokens that allow the calls in the audit log
///
/// Run the gateway with `igctl serve --observe` first, so that the audit log records what would
/// have been refused. The output is TOML, which you can append to the settings file.
#[derive(Args)]
#[command(
    after_help = "Examples:\n  igctl learn\n  igctl learn --agent bot --since 2h >> gateway.toml"
)]
pub(crate) struct Learn {
    /// Use only this agent's calls
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Use only this tenant's calls
    #[arg(long, value_name = "NAME")]
    tenant: Option<String>,
    /// Use only recent calls. Give a duration such as 15m or 2h, a date, or an RFC 3339 time
    #[arg(long, value_name = "WHEN", value_parser = parse_since)]
    since: Option<String>,
    #[command(flatten)]
    connection: ConnectionFlags,
}

impl Learn {
    pub(crate) async fn run(self) -> anyhow::Result<()> {
        self.connection.require_audit()?;
        let (client, _state) = self.connection.connect_to_audit().await?;
        let query = AuditQuery {
            agent_id: self.agent,
            tenant: self.tenant,
            from: self.since,
            ..AuditQuery::default()
        };
        let lessons = Lessons::from_audit(&client, query).await.map_err(explain)?;
        if lessons.calls() == 0 {
            output::note(
                "there are no calls to learn from; run a job behind `igctl serve --observe`",
            );
            return Ok(());
        }
        // A gateway may be watching the file that this is appended to, so it goes in one write.
        io::stdout().write_all(lessons.to_string().as_bytes())?;
        if lessons.has_unanswered() {
            output::note("warning: no setting allows some of the calls; the comments say why");
        }
        Ok(())
    }
}
