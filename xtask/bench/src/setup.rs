//! How long a run is, and what `cargo xtask bench` has built and started for it.

use std::env;

use anyhow::{Context, Result};

#[derive(Clone, Copy, Default)]
pub struct Setup {
    /// Shows that a section works, and no more.
    pub is_quick: bool,
}

impl Setup {
    pub fn size(self, full: usize) -> usize {
        if self.is_quick { full / 20 } else { full }
    }

    pub fn rounds(self, full: usize) -> usize {
        if self.is_quick { 1 } else { full }
    }
}

pub fn igctl() -> Result<String> {
    variable("BENCH_IGCTL")
}

/// A Python that has IntentGate's SDK.
pub fn python() -> Result<String> {
    variable("BENCH_PYTHON")
}

pub fn redis_url() -> Result<String> {
    variable("BENCH_REDIS_URL")
}

pub fn postgres_url() -> Result<String> {
    variable("BENCH_POSTGRES_URL")
}

fn variable(name: &str) -> Result<String> {
    env::var(name).with_context(|| format!("set {name}, or use `cargo xtask bench`"))
}
