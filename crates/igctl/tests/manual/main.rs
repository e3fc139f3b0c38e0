//! What the README and `docs/` show, tried on the real binary. `xtask` runs their Rust blocks.
#![cfg(test)]
#![cfg(unix)]

mod commands;
mod page;
mod references;
mod sandbox;
mod settings;
