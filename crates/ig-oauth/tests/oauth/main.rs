//! Logins against a server and a provider on loopback, which can be made to behave as real ones do.
#![cfg(test)]

mod login;
mod mock;
mod refresh;
mod store;
