//! `igctl` as a user runs it.
#![cfg(test)]

mod harness;
mod serve;
mod tokens;
