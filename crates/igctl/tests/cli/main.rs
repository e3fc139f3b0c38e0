//! `igctl` as a user runs it.
#![cfg(test)]

mod harness;
mod operating;
mod privacy;
mod serve;
mod tokens;
