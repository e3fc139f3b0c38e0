//! Loads policies and asks them for decisions, through the public API.
#![cfg(test)]

mod agreement;
mod builtins;
mod decisions;
mod explanations;
mod harness;
mod limits;
mod loading;
mod negation;
mod numbers;
