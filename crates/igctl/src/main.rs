//! The command line: flags and output for the library crates.

mod admin;
mod completions;
mod console;
mod demo;
#[cfg(test)]
mod examples;
mod failure;
mod flags;
mod go_flags;
mod logging;
mod login;
#[cfg(feature = "otlp")]
mod otlp;
mod output;
mod privacy;
mod runtime;
mod serve;
mod settings;
mod signals;
mod state;
mod throttle;
mod tokens;
mod trial;
mod verify;
mod wrap;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, error::ErrorKind};

use crate::runtime::block_on;

/// A gateway for MCP servers that limits which tools an AI agent may call, hides personal data from
/// its model, and records every call.
#[derive(Parser)]
#[command(name = "igctl", version)]
#[command(after_help = "Examples:
  igctl demo
  igctl serve -- npx -y @modelcontextprotocol/server-filesystem DIR")]
enum Command {
    /// Run a short demonstration of what the gateway allows, refuses and hides
    #[command(after_help = "Example:\n  igctl demo")]
    Demo,
    Serve(serve::Serve),
    Console(console::ConsoleFlags),
    Check(settings::Check),
    Try(trial::Try),
    Learn(admin::Learn),
    Login(login::Login),
    Logout(login::Logout),
    Wrap(wrap::Wrap),
    Unwrap(wrap::Unwrap),
    /// Generate a master key, the secret that signs tokens
    #[command(after_help = "Example:\n  export INTENTGATE_MASTER_KEY=$(igctl gen-key)")]
    GenKey,
    Mint(tokens::MintFlags),
    Attenuate(tokens::Attenuate),
    Decode(tokens::Decode),
    Verify(verify::Verify),
    Tokens(admin::Tokens),
    Revoke(admin::Revoke),
    KillSwitch(admin::KillSwitch),
    Approvals(admin::Approvals),
    Audit(admin::Audit),
    Tools(admin::Tools),
    Reveal(admin::Reveal),
    RevealKey(admin::RevealKey),
    Backup(state::Backup),
    Recover(state::Recover),
    Detect(privacy::Detect),
    Protect(privacy::Protect),
    Restore(privacy::Restore),
    Forget(privacy::Forget),
    Completions(completions::Completions),
    /// The demo's MCP server, on standard input and output
    #[command(hide = true)]
    DemoServer,
}

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let arguments = go_flags::double_the_dashes(&Command::command(), std::env::args_os());
    let command = match Command::try_parse_from(arguments) {
        Ok(command) => command,
        // The Go tool uses exit code 2 only for flags and commands that it cannot parse.
        Err(error) if error.kind() == ErrorKind::MissingRequiredArgument => {
            let _ = error.print();
            return ExitCode::FAILURE;
        }
        Err(error) => error.exit(),
    };
    run(command).unwrap_or_else(|error| failure::report(&error))
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    let outcome = match command {
        Command::Demo => block_on(demo::run()),
        Command::Serve(serve) => block_on(serve.run()),
        Command::Try(trial) => return Ok(trial.run()),
        Command::Learn(learn) => block_on(learn.run()),
        Command::Login(login) => block_on(login.run()),
        Command::Logout(logout) => block_on(logout.run()),
        Command::Console(console) => block_on(console.run()),
        Command::GenKey => tokens::gen_key(),
        Command::Mint(mint) => mint.run(),
        Command::Attenuate(attenuate) => attenuate.run(),
        Command::Decode(decode) => decode.run(),
        Command::Verify(verify) => block_on(verify.run()),
        Command::Tokens(tokens) => block_on(tokens.run()),
        Command::Revoke(revoke) => block_on(revoke.run()),
        Command::KillSwitch(kill_switch) => block_on(kill_switch.run()),
        Command::Approvals(approvals) => block_on(approvals.run()),
        Command::Audit(audit) => block_on(audit.run()),
        Command::Tools(tools) => block_on(tools.run()),
        Command::Reveal(reveal) => block_on(reveal.run()),
        Command::RevealKey(key) => block_on(key.run()),
        Command::Backup(backup) => block_on(backup.run()),
        Command::Recover(recover) => block_on(recover.run()),
        Command::Check(check) => block_on(check.run()),
        Command::Wrap(wrap) => wrap.run(),
        Command::Unwrap(unwrap) => block_on(unwrap.run()),
        Command::Detect(detect) => detect.run(),
        Command::Protect(protect) => pollster::block_on(protect.run()),
        Command::Restore(restore) => pollster::block_on(restore.run()),
        Command::Forget(forget) => pollster::block_on(forget.run()),
        Command::Completions(completions) => completions.run(Command::command()),
        Command::DemoServer => block_on(demo::server::run()),
    };
    outcome.map(|()| ExitCode::SUCCESS)
}
