//! One large result through the gateway: 10 MB beside `detect` on the same text, and 60 MB of CSV.

use std::time::Instant;

use anyhow::{Result, ensure};
use ig_privacy::{EntityType, Privacy};

use super::{call::Call, credentials, served::Gateway, tool_server::ToolServer};
use crate::privacy::corpus::{CSV_HEADER, CSV_ROW, LOGS_AND_CODE, PROSE};
use crate::privacy::filler::{Filler, Sample};
use crate::{privacy::MB, report::Report, setup::Setup, table, timing::median};

/// The least of `detect`'s speed, and the most memory as a multiple of the result's size.
const TARGETS: (f64, f64) = (0.4, 3.0);

const CSV_TARGET_SECONDS: f64 = 4.0;
const CSV_TARGET_MIB: f64 = 500.0;

pub fn run(setup: Setup, report: &mut Report) -> Result<()> {
    let (tool_server, privacy, mut filler) = (ToolServer::start()?, Privacy::new()?, Filler::new());
    table::start(
        "A result of 10 MB",
        "Text | `detect` MB/s | Gateway MB/s | Ratio | Peak MiB | Added / the result's size",
    );
    let mut worst = (f64::INFINITY, 0.0);
    for corpus in [PROSE, LOGS_AND_CODE] {
        let sample = corpus.sample(&mut filler, 10 * MB);
        let bytes = sample.text.len() as f64;
        let speed_since = |started: Instant| bytes / MB as f64 / started.elapsed().as_secs_f64();
        tool_server.set_file(&sample.text)?;

        let (mut detect, mut ours, mut peak, mut added) = (Vec::new(), Vec::new(), 0.0, 0.0);
        for _ in 0..setup.rounds(5) {
            let started = Instant::now();
            ensure!(privacy.detect(&sample.text)?.len() >= sample.planted.len());
            detect.push(speed_since(started));

            // A new gateway has an empty vault, and no earlier peak.
            let (gateway, token) = (Gateway::start(&tool_server)?, credentials::token()?);
            Call::CONTACT.send(gateway.address, &token)?;
            let (before, started) = (gateway.process.resident_mib()?, Instant::now());
            let reply = Call::FILE.send(gateway.address, &token)?;
            ours.push(speed_since(started));
            is_protected(&reply, &sample)?;
            peak = gateway.process.peak_mib()?.max(peak);
            added = (gateway.process.peak_mib()? - before).max(added);
        }
        let (detect, ours, sizes) = (median(detect), median(ours), added * 1024.0 * 1024.0 / bytes);
        let (name, ratio) = (corpus.name, ours / detect);
        println!("| {name} | {detect:.0} | {ours:.0} | {ratio:.2}x | {peak:.0} | {sizes:.1}x |");
        worst = (ratio.min(worst.0), sizes.max(worst.1));
    }
    report.at_least("A result of 10 MB / `detect`, at worst", worst.0, TARGETS.0, "x");
    report.at_most("Its memory / its size, at worst", worst.1, TARGETS.1, "x");
    report.headline("A result of 10 MB", "detection alone", worst.0, Some(TARGETS.0));
    Ok(())
}

/// Nearly every row has three values that the vault has not seen.
pub fn csv(setup: Setup, report: &mut Report) -> Result<()> {
    let mut filler = Filler::new();
    let mut sample = Sample { text: CSV_HEADER.into(), ..Sample::default() };
    while sample.text.len() < setup.size(60 * MB) {
        filler.append(CSV_ROW, &mut sample);
    }
    let tool_server = ToolServer::start()?;
    tool_server.set_file(&sample.text)?;
    let gateway = Gateway::start(&tool_server)?;
    let token = credentials::token()?;
    Call::CONTACT.send(gateway.address, &token)?;

    let started = Instant::now();
    let reply = Call::FILE.send(gateway.address, &token)?;
    let seconds = started.elapsed().as_secs_f64();
    is_protected(&reply, &sample)?;
    let peak = gateway.process.peak_mib()?;

    let work = format!("A CSV result of {} MB", sample.text.len() / MB);
    let rows = table::grouped(sample.text.lines().skip(1).count() as f64);
    table::start(&work, "Rows | Seconds | Peak MiB");
    println!("| {rows} | {seconds:.1} | {peak:.0} |");
    report.at_most(&work, seconds, CSV_TARGET_SECONDS, " s");
    report.at_most("Its peak memory", peak, CSV_TARGET_MIB, " MiB");
    Ok(())
}

/// It must be whole, and have a placeholder for each email address.
fn is_protected(reply: &str, sample: &Sample) -> Result<()> {
    let planted = sample.planted.iter().filter(|(entity, _)| *entity == EntityType::EMAIL).count();
    let hidden = reply.matches("[EMAIL_").count();
    ensure!(hidden >= planted, "only {hidden} of {planted} email addresses were replaced");
    Ok(())
}
