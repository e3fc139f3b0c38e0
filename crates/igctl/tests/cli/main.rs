//! `igctl` as a user runs it.
#![cfg(test)]

#[cfg(unix)]
mod children;
#[cfg(feature = "otlp")]
mod collector;
mod deploying;
#[cfg(unix)]
mod desktop;
mod files;
mod harness;
#[cfg(unix)]
mod hostile;
#[cfg(unix)]
mod learning;
mod login;
mod lost_state;
mod manners;
mod operating;
mod privacy;
mod record;
mod reveal;
#[cfg(target_os = "linux")]
mod sandbox;
mod serve;
#[cfg(unix)]
mod stdio;
mod tokens;
#[cfg(feature = "otlp")]
mod traces;
#[cfg(unix)]
mod wrap;
