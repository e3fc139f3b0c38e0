//! The commands that show people the values behind a gateway's placeholders.

use std::io::{self, Write};

use anyhow::ensure;
use clap::Args;
use ig_client::RevealRequest;
use ig_core::{Printable, SecretString};

use super::connection::{ConnectionFlags, explain};
use crate::flags::{TokenArgument, read_token_or_jwt};
use crate::output;
use crate::privacy::InputArgument;

/// Replace the placeholders in an agent's text with real values, for a person to read
///
/// Secrets, and placeholders inside URLs, stay hidden. Never give the output to the model.
#[derive(Args)]
#[command(after_help = "Example:\n  igctl reveal --token \"$TOKEN\" reply.txt")]
pub(crate) struct Reveal {
    /// The token or JWT of the agent that wrote the text. A parent, child or renewal of the token
    /// also works. Use - to read it from standard input
    #[arg(long, value_name = "TOKEN", allow_hyphen_values = true)]
    token: SecretString,
    #[command(flatten)]
    input: InputArgument,
    #[command(flatten)]
    connection: ConnectionFlags,
}

impl Reveal {
    pub(crate) async fn run(self) -> anyhow::Result<()> {
        ensure!(
            self.token.expose() != "-" || self.input.path().is_some(),
            "with the token on standard input, the text must be in a file"
        );
        let token = read_token_or_jwt(self.token)?;
        let text = self.input.read_text()?;
        let (client, _) = self.connection.connect().await?;
        let request = RevealRequest::new(text).token(token);
        let revealed = client.reveal(&request).await.map_err(explain)?;
        io::stdout().write_all(revealed.text.as_bytes())?;
        io::stdout().flush()?;
        let withheld: u64 = revealed.withheld.values().sum();
        if withheld > 0 {
            output::note(format_args!(
                "left {withheld} hidden, in the address of a link or an image"
            ));
        }
        Ok(())
    }
}

/// Print a key that lets your program reveal one agent's placeholders
///
/// The key works with POST /v1/reveal, and as the API key for /models/NAME. It covers the token's
/// parents, children and renewals too. Never give it to the model.
#[derive(Args)]
#[command(after_help = "Example:\n  igctl reveal-key \"$TOKEN\"")]
pub(crate) struct RevealKey {
    #[command(flatten)]
    token: TokenArgument,
    #[command(flatten)]
    connection: ConnectionFlags,
}

impl RevealKey {
    pub(crate) async fn run(self) -> anyhow::Result<()> {
        let token = self.token.read_with_jwt()?;
        let (client, _) = self.connection.connect().await?;
        let key = client.reveal_key(&token).await.map_err(explain)?;
        Ok(output::data(Printable(key.expose()))?)
    }
}
