//! The gate through its public API.
#![cfg(test)]

mod doubles;
mod entitlements;
mod http;
mod jwt;
mod ladder;
mod policies;
mod service;
