//! The commands that put a desktop client's servers behind the gateway, and back.

use std::path::PathBuf;

use anyhow::Context;
use clap::Args;
use ig_core::Printable;
use ig_gateway::StateDir;

use crate::output;
use crate::tokens::keys_for_minting;

/// Put a desktop client's MCP servers behind the gateway, by editing its settings file
///
/// A copy of the original file is kept, and `igctl unwrap` undoes the change.
#[derive(Args)]
#[command(after_help = "Example:\n  igctl wrap .vscode/mcp.json")]
pub(crate) struct Wrap {
    /// The JSON file in which the client lists its MCP servers
    file: PathBuf,
}

/// Undo `igctl wrap` and revoke the token that it made. Your later edits are kept
#[derive(Args)]
#[command(after_help = "Example:\n  igctl unwrap .vscode/mcp.json")]
pub(crate) struct Unwrap {
    /// The JSON file in which the client lists its MCP servers
    file: PathBuf,
}

impl Wrap {
    pub(crate) fn run(self) -> anyhow::Result<()> {
        let state = StateDir::locate()?;
        let keys = keys_for_minting(&state)?;
        // A desktop client seldom has the `PATH` of a terminal.
        let program = std::env::current_exe().context("cannot find this program's own path")?;
        let wrapped = ig_gateway::wrap(&self.file, &program, &state, keys.current())?;
        warn(&wrapped.warnings);
        if wrapped.moved.is_empty() {
            output::note("The file is already wrapped, and has no new server.");
        } else {
            let moved = Printable(wrapped.moved.join(", "));
            output::note(format_args!("Now behind the gateway: {moved}. Restart the client."));
        }
        let servers_file = wrapped.servers_file.to_string_lossy();
        let quoted = Printable(shlex::try_quote(&servers_file).unwrap_or_default());
        for name in &wrapped.hosted {
            output::note(format_args!(
                "If {name} takes OAuth, log in once: igctl login {name} --servers {quoted}"
            ));
        }
        output::note(format_args!(
            "Servers: {}\nCopy of the file: {}\nTo undo this: igctl unwrap {}",
            Printable(wrapped.servers_file.display()),
            Printable(wrapped.copy.display()),
            Printable(self.file.display()),
        ));
        Ok(())
    }
}

impl Unwrap {
    pub(crate) async fn run(self) -> anyhow::Result<()> {
        let unwrapped = ig_gateway::unwrap(&self.file, &StateDir::locate()?).await?;
        warn(&unwrapped.warnings);
        let file = Printable(self.file.display());
        output::note(format_args!(
            "The servers in {file} no longer go through the gateway. Restart the client."
        ));
        Ok(())
    }
}

fn warn(warnings: &[String]) {
    for warning in warnings {
        output::note(format_args!("warning: {}", Printable(warning)));
    }
}
