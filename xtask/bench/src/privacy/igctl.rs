//! `igctl detect`, `protect` and `restore` as processes, with the vault in SQLite.

use std::{fs, path::Path, time::Instant};

use anyhow::{Result, ensure};

use super::corpus::{CSV_HEADER, CSV_ROW, LOGS_AND_CODE, PROSE, TICKET};
use super::{MB, filler::Filler};
use crate::{igctl::Igctl, timing::median_of_each};

const PROTECT: &[&str] = &["protect", "--scope", "bench"];
const RESTORE: &[&str] = &["restore", "--scope", "bench", "--trusted"];

pub fn run(program: &Path) -> Result<()> {
    let filler = &mut Filler::new();
    one_line_each(program, filler)?;

    println!("\nA file through igctl, into a new vault (MB/s)");
    println!("file          MB  protect  protect again  restore");
    for (name, contents) in [
        ("prose.txt", PROSE.sample(filler, 20 * MB).text),
        ("logs.txt", LOGS_AND_CODE.sample(filler, 20 * MB).text),
        ("rows.jsonl", (0..20_000).map(|_| filler.fill(TICKET) + "\n").collect()),
        ("rows.csv", (0..120_000).fold(CSV_HEADER.into(), |rows, _| rows + &filler.fill(CSV_ROW))),
    ] {
        large_file(program, name, &contents)?;
    }
    Ok(())
}

fn one_line_each(program: &Path, filler: &mut Filler) -> Result<()> {
    let (igctl, folder) = (Igctl::new(program)?, tempfile::tempdir()?);
    let files: Vec<_> = (0..51).map(|index| folder.path().join(format!("{index}.txt"))).collect();
    for file in &files {
        fs::write(file, filler.fill("Write to <name> at <EMAIL>, or call <PHONE>.\n"))?;
    }
    let reply = folder.path().join("reply.txt");
    fs::write(&reply, "I wrote to [PERSON_1] at [EMAIL_1].\n")?;

    println!("\nOne line in one igctl process (ms)");
    let detect = median_of_each(&files, |file| on_file(&igctl, &["detect"], file))?;
    let protect = median_of_each(&files, |file| on_file(&igctl, PROTECT, file))?;
    let restore = median_of_each(&files, |_| on_file(&igctl, RESTORE, &reply))?;
    for (name, micros) in [("detect", detect), ("protect", protect), ("restore", restore)] {
        println!("{name:>10}{:>7.1}", micros / 1e3);
    }
    Ok(())
}

fn large_file(program: &Path, name: &str, contents: &str) -> Result<()> {
    let (igctl, folder) = (Igctl::new(program)?, tempfile::tempdir()?);
    let (file, megabytes) = (folder.path().join(name), contents.len() as f64 / 1e6);
    let timed = |arguments, input: &[u8]| {
        fs::write(&file, input)?;
        let started = Instant::now();
        let output = on_file(&igctl, arguments, &file)?;
        anyhow::Ok((output, megabytes / started.elapsed().as_secs_f64()))
    };
    let (safe, new) = timed(PROTECT, contents.as_bytes())?;
    let (_, known) = timed(PROTECT, contents.as_bytes())?;
    let (restored, restore) = timed(RESTORE, &safe)?;
    ensure!(safe != restored && restored == contents.as_bytes(), "{name} failed its round trip");
    println!("{name:<12}{megabytes:>4.0}{new:>9.1}{known:>15.1}{restore:>9.1}");
    Ok(())
}

fn on_file(igctl: &Igctl, arguments: &[&str], file: &Path) -> Result<Vec<u8>> {
    let output = igctl.command(arguments).arg(file).output()?;
    ensure!(output.status.success(), "igctl failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(output.stdout)
}
