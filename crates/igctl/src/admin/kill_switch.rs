use anyhow::ensure;
use clap::{ArgGroup, Args, Subcommand};
use ig_capability::Header;
use ig_client::{KillScope, KillSwitchRequest};
use ig_core::Printable;

use super::connection::{ConnectionFlags, explain};
use crate::output;

/// Stop all calls from an agent, a tenant or everyone, until you release the switch
#[derive(Args)]
#[command(after_help = "Examples:
  igctl kill-switch engage --agent bot --reason 'looping'
  igctl kill-switch release --agent bot")]
pub(crate) struct KillSwitch {
    #[command(subcommand)]
    action: KillSwitchAction,
    #[command(flatten)]
    connection: ConnectionFlags,
}

#[derive(Subcommand)]
enum KillSwitchAction {
    /// Turn a kill switch on, so that the calls that it covers are refused
    #[command(after_help = "Example:\n  igctl kill-switch engage --agent bot --reason looping")]
    Engage(Target),
    /// Turn a kill switch off. Give the same flags that you engaged it with
    #[command(after_help = "Example:\n  igctl kill-switch release --agent bot")]
    Release(Target),
    /// List the kill switches that are on
    #[command(after_help = "Example:\n  igctl kill-switch list")]
    List,
}

#[derive(Args)]
#[command(group(ArgGroup::new("target").required(true).multiple(true)))]
struct Target {
    /// Apply to all callers
    #[arg(long, group = "target", conflicts_with_all = ["tenant", "agent"])]
    global: bool,
    /// Apply to this tenant. With --agent, it names the agent's tenant [default: default]
    #[arg(long, value_name = "NAME", group = "target")]
    tenant: Option<String>,
    /// Apply to this agent, named by the subject of its token or JWT
    #[arg(long, value_name = "NAME", group = "target")]
    agent: Option<String>,
    /// The reason, which is written to the audit log
    #[arg(long, value_name = "TEXT", default_value = "", allow_hyphen_values = true)]
    reason: String,
}

impl KillSwitch {
    pub(crate) async fn run(self) -> anyhow::Result<()> {
        let (client, place) = self.connection.connect().await?;
        match self.action {
            KillSwitchAction::Engage(flags) => {
                let request = flags.request();
                client.engage_kill_switch(&request).await.map_err(explain)?;
                output::note(format_args!(
                    "halted {} at {place}",
                    name(request.scope, &request.tenant, &request.value)
                ));
            }
            KillSwitchAction::Release(flags) => {
                let request = flags.request();
                let target = name(request.scope, &request.tenant, &request.value);
                let engaged = client.kill_switches().await.map_err(explain)?;
                let is_engaged =
                    engaged.iter().any(|it| name(it.scope, &it.tenant, &it.value) == target);
                ensure!(
                    is_engaged,
                    "no switch is engaged for {target}; see `igctl kill-switch list`"
                );
                client.release_kill_switch(&request).await.map_err(explain)?;
                output::note(format_args!("released {target} at {place}"));
            }
            KillSwitchAction::List => {
                for it in client.kill_switches().await.map_err(explain)? {
                    let target = name(it.scope, &it.tenant, &it.value);
                    output::data(Printable(format_args!(
                        "{}  {target}  {}",
                        it.set_at, it.reason
                    )))?;
                }
            }
        }
        Ok(())
    }
}

impl Target {
    fn request(self) -> KillSwitchRequest {
        let scope = if self.global {
            KillScope::Global
        } else if self.agent.is_some() {
            KillScope::Agent
        } else {
            KillScope::Tenant
        };
        let default_tenant = if scope == KillScope::Agent { Header::DEFAULT_TENANT } else { "" };
        let tenant = self.tenant.unwrap_or(default_tenant.into());
        let value = self.agent.unwrap_or_default();
        KillSwitchRequest { scope, tenant, value, reason: self.reason }
    }
}

fn name(scope: KillScope, tenant: &str, agent: &str) -> String {
    match scope {
        KillScope::Global => "everyone".into(),
        KillScope::Tenant => format!("tenant {:?}", tenant.trim()),
        KillScope::Agent => format!("agent {:?} of tenant {:?}", agent.trim(), tenant.trim()),
    }
}
