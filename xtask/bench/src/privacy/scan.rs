//! Detection beside `dd-sensitive-data-scanner`.

use std::{cell::RefCell, hint::black_box};

use anyhow::{Result, ensure};
use ig_privacy::{BuiltInDetector, EntityType, Privacy};
use ig_privacy_traits::{Detection, Detector};

use super::corpus::{LOGS_AND_CODE, PROSE};
use super::filler::{Filler, Sample};
use super::{Found, MB};
use crate::{report::Report, table, timing::side_by_side};

const SHARED_TYPES: [EntityType; 6] = [
    EntityType::EMAIL,
    EntityType::PHONE,
    EntityType::CREDIT_CARD,
    EntityType::IBAN,
    EntityType::US_SSN,
    EntityType::IP_ADDRESS,
];

/// The least of the peer's speed that we must have: on the same types, and with every detector on.
const TARGETS: (f64, f64) = (2.0, 1.0);

/// The peer may rewrite a text, so it asks for a mutable one.
type Scan<'a> = &'a dyn Fn(&mut String) -> Result<Found>;

pub fn run(report: &mut Report) -> Result<()> {
    #[cfg(feature = "slow-peers")]
    return beside(&super::datadog::scanner()?, report);
    #[cfg(not(feature = "slow-peers"))]
    beside(&|_| anyhow::bail!("the peer needs the feature `slow-peers`"), report)
}

fn beside(peer: Scan, report: &mut Report) -> Result<()> {
    let (detector, privacy) = (BuiltInDetector::only(SHARED_TYPES), Privacy::new()?);
    let plain = |found: Vec<Detection>| found.into_iter().map(|it| (it.entity, it.range)).collect();
    let same_types: Scan = &|text| {
        let mut found = Vec::new();
        detector.detect(text, &mut found)?;
        Ok(plain(found))
    };
    let all_types: Scan = &|text| Ok(plain(privacy.detect(text)?));
    let scans = [("Datadog", peer), ("six types", same_types), ("all types", all_types)];

    table::start(
        "Detection, in MB/s",
        "Text | In pieces of | Datadog | Six types | Ratio | All types | Ratio",
    );
    let (mut filler, mut worst) = (Filler::new(), (f64::INFINITY, f64::INFINITY));
    for corpus in [PROSE, LOGS_AND_CODE] {
        for (size, bytes) in [("1 KB", 1000), ("1 MB", MB)] {
            let mut samples: Vec<_> =
                (0..MB / bytes).map(|_| corpus.sample(&mut filler, bytes)).collect();
            for (name, scan) in scans {
                samples.iter_mut().try_for_each(|sample| finds_planted(name, scan, sample))?;
            }
            let [peer, same, all] = speeds(scans.map(|(_, scan)| scan), samples);
            println!(
                "| {} | {size} | {peer:.0} | {same:.0} | {:.1}x | {all:.0} | {:.1}x |",
                corpus.name,
                same / peer,
                all / peer,
            );
            worst = (worst.0.min(same / peer), worst.1.min(all / peer));
        }
    }
    report.at_least("Detecting six types / Datadog, at worst", worst.0, TARGETS.0, "x");
    report.at_least("Detecting all types / Datadog, at worst", worst.1, TARGETS.1, "x");
    report.headline("Six types, at worst,", "Datadog's scanner", worst.0, Some(TARGETS.0));
    Ok(())
}

fn finds_planted(name: &str, scan: Scan, sample: &mut Sample) -> Result<()> {
    let found = scan(&mut sample.text)?;
    for planted @ (entity, range) in &sample.planted {
        ensure!(found.contains(planted), "{name} missed {entity} {}", &sample.text[range.clone()]);
    }
    Ok(())
}

fn speeds(scans: [Scan; 3], samples: Vec<Sample>) -> [f64; 3] {
    let bytes: usize = samples.iter().map(|sample| sample.text.len()).sum();
    let samples = &RefCell::new(samples);
    let [peer, same, all] = scans.map(|scan| {
        move || samples.borrow_mut().iter_mut().all(|it| black_box(scan(&mut it.text)).is_ok())
    });
    side_by_side([&peer, &same, &all]).map(|micros| bytes as f64 / micros)
}
