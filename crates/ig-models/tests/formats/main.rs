//! Requests and answers of each API, through the public interface.
#![cfg(test)]

mod answers;
mod harness;
mod history;
mod requests;
mod streams;
mod user;
