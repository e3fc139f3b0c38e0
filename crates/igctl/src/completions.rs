use std::io::{self, Write};

use clap::{Args, Command};
use clap_complete::{Generator, Shell};

/// Print a script that completes commands and flags in your shell
#[derive(Args)]
#[command(after_help = "Examples:
  igctl completions bash > ~/.local/share/bash-completion/completions/igctl
  igctl completions zsh > ~/.zfunc/_igctl
  igctl completions fish > ~/.config/fish/completions/igctl.fish")]
pub(crate) struct Completions {
    /// The shell to print the script for
    shell: Shell,
}

impl Completions {
    pub(crate) fn run(self, cli: Command) -> anyhow::Result<()> {
        // The generators would offer hidden commands too.
        let shown = cli.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
        let mut cli = Command::new("igctl")
            .bin_name("igctl")
            .version(env!("CARGO_PKG_VERSION"))
            .subcommands(shown);
        cli.build();
        // Some generators panic if a write fails, so write to memory first.
        let mut script = Vec::new();
        self.shell.try_generate(&cli, &mut script)?;
        Ok(io::stdout().write_all(&script)?)
    }
}
