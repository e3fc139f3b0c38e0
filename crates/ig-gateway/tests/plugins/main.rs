//! The built-in policy engine and intent extractors, through their traits.
#![cfg(test)]

mod cache;
mod chat;
mod harness;
mod intent_config;
mod rego_builtins;
mod rego_decisions;
mod rego_limits;
mod rego_loading;
mod rego_negation;
mod rego_numbers;
mod service;
