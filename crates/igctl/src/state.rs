//! The commands that back up the state, and that recover from its loss.

use std::path::PathBuf;

use clap::Args;
use ig_core::Printable;
use ig_gateway::{EarlierTokens, StateDir};

use crate::output;

/// Back up the state folder's database and master key. Gateways can keep running
#[derive(Args)]
#[command(after_help = "Example:\n  igctl backup backups/monday")]
pub(crate) struct Backup {
    /// The folder to write the backup to, which must be new or empty
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

/// Let gateways serve again after their state was lost or restored from a backup
///
/// A gateway refuses all calls when it notices that its state has gone back in time, because
/// revocations may have been lost. This command accepts the state as it is now, and by default
/// invalidates every token and JWT that was issued before.
#[derive(Args)]
#[command(after_help = "Examples:\n  igctl recover\n  igctl recover --keep-tokens")]
pub(crate) struct Recover {
    /// Keep existing tokens and JWTs valid. Any whose revocation was lost will work again
    #[arg(long)]
    keep_tokens: bool,
    /// Trust this machine's clock, even if the state has records from a later time
    #[arg(long, conflicts_with = "keep_tokens")]
    trust_clock: bool,
}

impl Backup {
    pub(crate) async fn run(self) -> anyhow::Result<()> {
        let state = StateDir::locate()?;
        let backup = state.back_up(&self.folder).await?;
        output::note(format_args!(
            "Backed up to {}. To put it back, copy its files into {} and run `igctl recover`.",
            Printable(self.folder.display()),
            Printable(state.path().display()),
        ));
        if backup.has_key {
            output::note("It holds master.key, so guard it as you do the state folder.");
        } else {
            output::note("It is of no use without INTENTGATE_MASTER_KEY, so keep that too.");
        }
        if backup.is_audit_only {
            output::note(
                "warning: it holds only this replica's audit. The rest is in Redis, so back that \
                 up with `redis-cli --rdb FILE`.",
            );
        }
        Ok(())
    }
}

impl Recover {
    pub(crate) async fn run(self) -> anyhow::Result<()> {
        let state = StateDir::locate()?;
        let keys = state.keys()?;
        let place = Printable(state.describe());
        let Some(stores) = state.existing_stores().await? else {
            let line = format_args!("No state was ever kept in {place}, so nothing was changed.");
            return Ok(output::data(line)?);
        };
        let tokens = if self.keep_tokens {
            EarlierTokens::Keep
        } else if self.trust_clock {
            EarlierTokens::EndTrustingClock
        } else {
            EarlierTokens::End
        };
        let recovery = stores.recover(&keys, tokens).await?;
        if recovery.findings.is_empty() {
            let line = format_args!("Nothing was lost in {place}, so nothing was changed.");
            return Ok(output::data(line)?);
        }

        for finding in &recovery.findings {
            output::data(format_args!("Recovered {}.", Printable(finding)))?;
        }
        for path in &recovery.set_aside {
            let path = Printable(path.display());
            output::data(format_args!("A file that could not be used is kept as {path}."))?;
        }
        if !recovery.may_be_lost.is_empty() {
            output::data("\nRecent changes to these may be lost:")?;
        }
        for kind in &recovery.may_be_lost {
            output::data(format_args!("- {kind}"))?;
        }
        output::data(match tokens {
            EarlierTokens::End | EarlierTokens::EndTrustingClock => {
                "\nEvery token and JWT issued before now is invalid. Issue new ones."
            }
            EarlierTokens::Keep => {
                "\nEarlier tokens still work. Revoke again any that were revoked before the loss."
            }
        })?;
        Ok(output::data("The audit shows the gap, and running gateways serve again.")?)
    }
}
