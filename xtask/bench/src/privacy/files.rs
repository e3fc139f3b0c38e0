//! Large files through `igctl protect` and `restore`, with the vault in SQLite.

use std::fs::{self, File};
use std::time::{Duration, Instant};
use std::{path::Path, thread};

use anyhow::{Result, ensure};

use super::corpus::{CSV_HEADER, CSV_ROW, LOGS_AND_CODE, PROSE, TICKET};
use super::{MB, filler::Filler};
use crate::{igctl::Igctl, process::Process, report::Report, setup::Setup, table};

const PROTECT: &[&str] = &["protect", "--scope", "bench"];
const RESTORE: &[&str] = &["restore", "--scope", "bench", "--trusted"];

/// The least MB/s for a CSV whose values are all new.
const CSV_TARGET: f64 = 40.0;

pub fn run(setup: Setup, report: &mut Report) -> Result<()> {
    let (filler, size) = (&mut Filler::new(), |full| setup.size(full));
    table::start(
        "Files through `igctl`, in MB/s, with a new vault in SQLite",
        "File | MB | `protect` | Its peak MiB | `protect` again | `restore`",
    );
    round_trip("Prose", "txt", &PROSE.sample(filler, size(20 * MB)).text)?;
    round_trip("Prose", "txt", &PROSE.sample(filler, size(200 * MB)).text)?;
    round_trip("Logs and code", "txt", &LOGS_AND_CODE.sample(filler, size(20 * MB)).text)?;
    let tickets: String = (0..size(20_000)).map(|_| filler.fill(TICKET) + "\n").collect();
    round_trip("JSON Lines, six values a row", "jsonl", &tickets)?;
    let rows = (0..size(120_000)).fold(CSV_HEADER.to_owned(), |all, _| all + &filler.fill(CSV_ROW));
    let speed = round_trip("CSV of customers", "csv", &rows)?;
    report.at_least("`igctl protect` on a CSV", speed, CSV_TARGET, " MB/s");
    Ok(())
}

/// Returns the MB/s of the first `protect`.
fn round_trip(name: &str, extension: &str, contents: &str) -> Result<f64> {
    let (igctl, folder) = (Igctl::new()?, tempfile::tempdir()?);
    let [original, safe, restored] = ["original", "safe", "restored"]
        .map(|stem| folder.path().join(stem).with_extension(extension));
    fs::write(&original, contents)?;

    let (new, peak) = seconds_and_peak(&igctl, PROTECT, &original, &safe)?;
    let (known, _) = seconds_and_peak(&igctl, PROTECT, &original, &safe)?;
    let (restore, _) = seconds_and_peak(&igctl, RESTORE, &safe, &restored)?;
    ensure!(fs::read_to_string(&safe)?.contains("[EMAIL_"), "{name} was not protected");
    ensure!(fs::read(&restored)? == contents.as_bytes(), "{name} came back changed");

    let megabytes = contents.len() as f64 / MB as f64;
    let [new, known, restore] = [new, known, restore].map(|seconds| megabytes / seconds);
    println!("| {name} | {megabytes:.0} | {new:.0} | {peak:.0} | {known:.0} | {restore:.0} |");
    Ok(new)
}

fn seconds_and_peak(
    igctl: &Igctl,
    arguments: &[&str],
    input: &Path,
    output: &Path,
) -> Result<(f64, f64)> {
    let (output, started) = (File::create(output)?, Instant::now());
    let mut process = Process::spawn(igctl.command(arguments).arg(input).stdout(output))?;
    // The kernel keeps the peak, but only until the process ends.
    let mut peak = process.peak_mib()?;
    while let Ok(so_far) = process.peak_mib() {
        peak = so_far;
        thread::sleep(Duration::from_millis(1));
    }
    ensure!(process.0.wait()?.success(), "igctl {} failed", arguments[0]);
    Ok((started.elapsed().as_secs_f64(), peak))
}
