//! The engine, through its public API.
#![cfg(test)]

mod base64;
mod chat;
mod columns;
mod edits;
mod encodings;
mod fields;
mod files;
mod harness;
mod inputs;
mod invariants;
mod json;
mod json_tables;
mod kinds;
mod known_values;
mod links;
mod misread;
mod opaque;
mod policies;
mod records;
mod restoring;
mod returning;
mod scopes;
mod stores;
mod tables;
mod vault;
