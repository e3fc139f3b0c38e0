//! How a failed command ends: what went wrong, what to do next, and the exit code.

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use anyhow::Error;
use ig_capability::{BuildError, Refusal, TokenError};
use ig_client::GatewayError;
use ig_core::{KeyError, Printable};
use ig_gateway::{ConfigError, StartError, StateError, TrialError};

use crate::output;

/// What a shell reports for a program that SIGPIPE ended.
const CLOSED_PIPE: u8 = 141;

pub(crate) fn report(error: &Error) -> ExitCode {
    if error.downcast_ref().is_some_and(|it: &io::Error| it.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::from(CLOSED_PIPE);
    }
    output::note(format_args!("error: {}", Printable(format_args!("{error:#}"))));
    if let Some(advice) = advice(error) {
        output::note(format_args!("help: {advice}"));
    }
    ExitCode::FAILURE
}

/// Suggests a next step, since the libraries' errors do not know our commands. Errors that already
/// include advice get none.
fn advice(error: &Error) -> Option<&'static str> {
    error
        .downcast_ref()
        .map(for_token)
        .or_else(|| error.downcast_ref().and_then(for_new_token))
        .or_else(|| error.downcast_ref().and_then(for_settings))
        .or_else(|| error.downcast_ref().and_then(for_start))
        .or_else(|| error.downcast_ref().and_then(for_trial))
        .or_else(|| error.downcast_ref().and_then(for_state))
        .or_else(|| error.downcast_ref().and_then(for_admin_api))
        .or_else(|| error.downcast_ref().and_then(for_file))
        .or_else(|| error.is::<KeyError>().then_some("`igctl gen-key` makes a key"))
        .or_else(|| error.is::<Refusal>().then_some("`igctl decode` shows the token's caveats"))
}

fn for_token(error: &TokenError) -> &'static str {
    match error {
        TokenError::SignatureMismatch => {
            "if the token is unchanged, another key minted it; give that one with --master-key"
        }
        TokenError::TooLong(_) | TokenError::TooManyCaveats(_) => {
            "mint a new token with fewer restrictions; one glob can stand for many tools"
        }
        _ => "give the whole token, as `igctl mint` or `igctl attenuate` printed it",
    }
}

fn for_new_token(error: &BuildError) -> Option<&'static str> {
    match error {
        BuildError::Token(TokenError::MissingField(_)) => Some("give a name that is not blank"),
        BuildError::Token(error) => Some(for_token(error)),
        BuildError::Random(_) | BuildError::EmptyAllowList(_) => None,
        _ => Some("--help lists the restrictions and their forms"),
    }
}

fn for_settings(error: &ConfigError) -> Option<&'static str> {
    match error {
        ConfigError::Invalid { setting, .. } if setting == "listen" => {
            Some("give --listen a free address, such as 127.0.0.1:8081")
        }
        ConfigError::Invalid { .. } => {
            Some("correct that setting; `igctl check` tests settings without starting anything")
        }
        ConfigError::NoToolServer => Some(
            "give its URL with --upstream, its command after `--`, or a file of several with --servers",
        ),
        ConfigError::File { .. } => Some("correct the file or its path"),
        _ => None,
    }
}

fn for_start(error: &StartError) -> Option<&'static str> {
    match error {
        StartError::Config(error) => for_settings(error),
        StartError::Upstream(_) => Some(
            "check that the tool server's command or URL works without the gateway; in a sandbox \
                  with no network, npx and uvx need one earlier run outside it",
        ),
        StartError::State(error) => for_state(error),
        StartError::Audit(_) => Some("`igctl audit verify` says where the audit is broken"),
        _ => None,
    }
}

fn for_trial(error: &TrialError) -> Option<&'static str> {
    match error {
        TrialError::Start(error) => for_start(error),
        TrialError::Invalid(_) => {
            Some(r#"write the arguments as in --arguments '{"path": "a.txt"}'"#)
        }
        _ => None,
    }
}

fn for_state(error: &StateError) -> Option<&'static str> {
    match error {
        StateError::File { .. } => Some(
            "check that path and its permissions, or set INTENTGATE_STATE_DIR to another folder",
        ),
        StateError::Server { .. } => Some("check that variable's URL, and that its server is up"),
        _ => None,
    }
}

fn for_admin_api(error: &ig_client::Error) -> Option<&'static str> {
    let mentions = |text| anyhow::Chain::new(error).any(|cause| cause.to_string().contains(text));
    match error {
        ig_client::Error::InvalidInput(_) => Some("check --gateway and --admin-token"),
        ig_client::Error::Gateway(GatewayError::Status { .. }) => Some("see the gateway's log"),
        ig_client::Error::Gateway(_) if mentions("peer certificate") => Some(
            "the certificate must be in date and for the host of --gateway; name a private one, \
             or its authority, in SSL_CERT_FILE",
        ),
        ig_client::Error::Gateway(_) if mentions("HTTP version") => {
            Some("if the gateway has a certificate, --gateway must start with https://")
        }
        ig_client::Error::Gateway(_) => {
            Some("check that `igctl serve` listens at --gateway or INTENTGATE_GATEWAY_URL")
        }
        _ => None,
    }
}

fn for_file(error: &io::Error) -> Option<&'static str> {
    match error.kind() {
        ErrorKind::NotFound | ErrorKind::IsADirectory | ErrorKind::NotADirectory => {
            Some("give the path of a file that exists")
        }
        ErrorKind::PermissionDenied => Some("check the file's permissions"),
        ErrorKind::InvalidData => Some("save the file as UTF-8"),
        ErrorKind::StorageFull => Some("free some space, and run the command again"),
        _ => None,
    }
}
