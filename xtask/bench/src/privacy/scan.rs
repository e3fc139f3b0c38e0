//! Detection beside `dd-sensitive-data-scanner`.

use std::{cell::RefCell, hint::black_box};

use anyhow::{Result, ensure};
use ig_privacy::{BuiltInDetector, EntityType, Privacy};
use ig_privacy_traits::{Detection, Detector};

use super::corpus::{LOGS_AND_CODE, PROSE};
use super::filler::{Filler, Sample};
use super::{Found, MB};
use crate::timing::side_by_side;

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

pub fn run() -> Result<bool> {
    #[cfg(feature = "datadog")]
    return beside(&super::datadog::scanner()?);
    #[cfg(not(feature = "datadog"))]
    beside(&|_| anyhow::bail!("the peer needs the feature `datadog`"))
}

fn beside(peer: Scan) -> Result<bool> {
    let (detector, privacy) = (BuiltInDetector::only(SHARED_TYPES), Privacy::new()?);
    let plain = |found: Vec<Detection>| found.into_iter().map(|it| (it.entity, it.range)).collect();
    let same_types: Scan = &|text| {
        let mut found = Vec::new();
        detector.detect(text, &mut found)?;
        Ok(plain(found))
    };
    let all_types: Scan = &|text| Ok(plain(privacy.detect(text)?));
    let scans = [("Datadog", peer), ("six types", same_types), ("all types", all_types)];

    println!("\nScan 1 MB for personal data (MB/s)");
    println!("text           in pieces of  planted  Datadog  six types   ratio  all types   ratio");
    let (mut filler, mut targets_met) = (Filler::new(), true);
    for corpus in [PROSE, LOGS_AND_CODE] {
        for (size, bytes) in [("1 KB", 1000), ("1 MB", MB)] {
            let mut samples: Vec<_> =
                (0..MB / bytes).map(|_| corpus.sample(&mut filler, bytes)).collect();
            for (name, scan) in scans {
                samples.iter_mut().try_for_each(|sample| finds_planted(name, scan, sample))?;
            }
            let planted: usize = samples.iter().map(|sample| sample.planted.len()).sum();
            let [peer, same, all] = speeds(scans.map(|(_, scan)| scan), samples);
            println!(
                "{:<15}{size:>12}{planted:>9}{peer:>9.0}{same:>11.0}{:>7.2}x{all:>11.0}{:>7.2}x",
                corpus.name,
                same / peer,
                all / peer,
            );
            targets_met &= same / peer >= TARGETS.0 && all / peer >= TARGETS.1;
        }
    }
    Ok(targets_met)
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
