//! `igctl` as a user runs it.
#![cfg(test)]

mod harness;
mod privacy;
mod serve;
mod tokens;
