//! `cargo xtask bench`: builds and starts what the chosen sections of `xtask/bench` need, and runs them.

use std::path::{self, PathBuf};

use anyhow::Result;
use clap::builder::PossibleValuesParser;

use crate::interop::{peers, postgres::Postgres, redis::Redis};
use crate::{build_igctl, cargo};

const SECTIONS: [(&str, &[Need]); 23] = [
    ("gateway-calls", &[Need::Igctl]),
    ("gateway-result", &[Need::Igctl]),
    ("gateway-csv", &[Need::Igctl]),
    ("gateway-crowd", &[Need::Igctl]),
    ("gateway-request", &[Need::Igctl]),
    ("gateway-cores", &[Need::Igctl]),
    ("gateway-scopes", &[Need::Igctl, Need::Stores]),
    ("gateway-signin", &[Need::Igctl]),
    ("gateway-stdio", &[Need::Igctl]),
    ("gateway-stores", &[Need::Igctl, Need::Stores]),
    ("gateway-growth", &[Need::Igctl]),
    ("client", &[Need::Igctl, Need::Python]),
    ("tokens", &[]),
    ("guard", &[]),
    ("gate", &[]),
    ("memory-chains", &[]),
    ("memory-stores", &[Need::Stores]),
    ("models", &[]),
    ("privacy-scan", &[]),
    ("privacy-engine", &[]),
    ("privacy-files", &[Need::Igctl]),
    ("commands", &[Need::Igctl]),
    // It leaves a million records in Postgres, so it comes last.
    ("audit-queries", &[Need::Igctl, Need::Stores]),
];
const GROUPS: [&str; 3] = ["gateway", "memory", "privacy"];

#[derive(PartialEq)]
enum Need {
    Igctl,
    Python,
    Stores,
}

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Run only these sections; `gateway`, `memory` and `privacy` stand for all their parts
    #[arg(value_parser = PossibleValuesParser::new(SECTIONS.map(|(name, _)| name).into_iter().chain(GROUPS)))]
    sections: Vec<String>,
    /// Time this binary instead of building one
    #[arg(long, value_name = "FILE")]
    igctl: Option<PathBuf>,
    /// Draw the headline ratios as an SVG
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Use fewer rounds and smaller sizes, only to see that the sections work
    #[arg(long)]
    quick: bool,
}

pub(crate) fn run(Options { sections, igctl, chart, quick }: Options) -> Result<()> {
    let is_chosen = |name: &str| {
        let is_named = |it: &String| it == name || name.starts_with(&format!("{it}-"));
        sections.is_empty() || sections.iter().any(is_named)
    };
    let chosen: Vec<_> = SECTIONS.into_iter().filter(|(name, _)| is_chosen(name)).collect();
    let needs = |need| chosen.iter().any(|(_, needs)| needs.contains(&need));

    let mut bench = cargo();
    bench.args(["run", "--release", "--locked", "--features=slow-peers"]);
    bench.args(["--manifest-path=xtask/bench/Cargo.toml", "--"]).args(quick.then_some("--quick"));
    if let Some(chart) = chart {
        bench.arg("--chart").arg(path::absolute(chart)?);
    }
    if needs(Need::Igctl) {
        let igctl = igctl.map_or_else(|| build_igctl("release"), Ok)?;
        bench.env("BENCH_IGCTL", path::absolute(igctl)?);
    }
    if needs(Need::Python) {
        bench.env("BENCH_PYTHON", peers::install_python()?);
    }
    let stores = needs(Need::Stores).then(|| anyhow::Ok((Redis::start()?, Postgres::start()?)));
    let stores = stores.transpose()?;
    if let Some((redis, postgres)) = &stores {
        bench.env("BENCH_REDIS_URL", redis.url());
        bench.env("BENCH_POSTGRES_URL", postgres.url() + "?sslmode=disable");
    }
    crate::run(bench.args(chosen.iter().map(|(name, _)| name)))
}
