use anyhow::ensure;
use clap::{Args, Subcommand};
use ig_client::ChangedTool;
use ig_core::Printable;
use similar::{ChangeTag, TextDiff};

use super::connection::{ConnectionFlags, explain};
use crate::output;

/// Review and accept new or changed tools, which agents cannot use until you do
#[derive(Args)]
#[command(after_help = "Examples:\n  igctl tools diff\n  igctl tools accept crm.lookup")]
pub(crate) struct Tools {
    #[command(subcommand)]
    action: ToolsAction,
    #[command(flatten)]
    connection: ConnectionFlags,
}

#[derive(Subcommand)]
enum ToolsAction {
    /// Show how the tools differ from their accepted definitions. Exits with 1 if any does
    #[command(alias = "list")]
    #[command(after_help = "Example:\n  igctl tools diff crm.lookup")]
    Diff(Names),
    /// Show the changes and accept them, so that agents can use the tools
    #[command(after_help = "Example:\n  igctl tools accept crm.lookup")]
    Accept(Names),
}

#[derive(Args)]
struct Names {
    /// The names of the tools [default: all that are new or changed]
    names: Vec<String>,
}

impl Tools {
    pub(crate) async fn run(self) -> anyhow::Result<()> {
        let (client, _) = self.connection.connect().await?;
        let (ToolsAction::Diff(Names { names }) | ToolsAction::Accept(Names { names })) =
            &self.action;
        let is_named = |change: &ChangedTool, name: &String| {
            let portable = format!("{}__{}", change.server, change.tool);
            [&change.tool, &full_name(change), &portable].contains(&name)
        };
        let mut changes = client.changed_tools().await.map_err(explain)?;
        for name in names {
            ensure!(
                changes.iter().any(|it| is_named(it, name)),
                "{name:?} has not changed; see `igctl tools diff`"
            );
        }
        changes
            .retain(|change| names.is_empty() || names.iter().any(|name| is_named(change, name)));
        if changes.is_empty() {
            output::note("no tool has changed");
        }
        for change in &changes {
            show(change)?;
            if let ToolsAction::Accept(_) = self.action {
                client.accept_tool(change).await.map_err(explain)?;
                output::note(format_args!("accepted {:?}", full_name(change)));
            }
        }
        ensure!(
            changes.is_empty() || matches!(self.action, ToolsAction::Accept(_)),
            "{} withheld; run `igctl tools accept` to let agents use the definitions shown",
            if changes.len() == 1 {
                "1 tool is".into()
            } else {
                format!("{} tools are", changes.len())
            }
        );
        Ok(())
    }
}

fn full_name(ChangedTool { server, tool, .. }: &ChangedTool) -> String {
    if server.is_empty() { tool.clone() } else { format!("{server}.{tool}") }
}

fn show(change: &ChangedTool) -> anyhow::Result<()> {
    let is_new = change.pinned == ChangedTool::ABSENT;
    let pinned = if is_new { String::new() } else { output::indent(&change.pinned)? + "\n" };
    let seen = output::indent(&change.seen)? + "\n";
    let remark = if is_new { " (new)" } else { "" };
    output::data(Printable(format_args!("=== {}{remark}", full_name(change))))?;
    let diff = TextDiff::from_lines(&pinned, &seen);
    for line in diff.grouped_ops(3).iter().flatten().flat_map(|op| diff.iter_changes(op)) {
        let sign = match line.tag() {
            ChangeTag::Delete => '-',
            ChangeTag::Insert => '+',
            ChangeTag::Equal => ' ',
        };
        output::data(format_args!("{sign}{}", line.value().trim_end()))?;
    }
    Ok(())
}
