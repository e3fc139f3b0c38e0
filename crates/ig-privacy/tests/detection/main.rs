//! The built-in detectors, through their public interface.
//!
//! A case marks each value that must be found as `«value»`. Nothing else of its type may be.
#![cfg(test)]

mod credentials;
mod labels;
mod look_alikes;
mod numbers;
mod personal;
mod rendering;
mod robustness;

use ig_privacy::{BuiltInDetector, Detection, EntityType};
use ig_privacy_traits::Detector;

/// What the default policy would act on.
fn detect(detector: &BuiltInDetector, text: &str) -> Vec<Detection> {
    let mut found = Vec::new();
    detector.detect(text, &mut found).unwrap();
    found.retain(|detection| detection.confidence >= 0.5);
    found
}

/// Checks that exactly the marked values are found as `entity`, with all types on.
#[track_caller]
fn assert_finds(entity: EntityType, cases: &[&str]) {
    let remark = |case: &str| {
        let mut text = case.replace(['«', '»'], "");
        let found = detect(&BuiltInDetector::new(), &text);
        for detection in found.iter().rev().filter(|detection| detection.entity == entity) {
            text.insert(detection.range.end, '»');
            text.insert(detection.range.start, '«');
        }
        text
    };
    let results = cases.iter().map(|case| (*case, remark(case)));
    let wrong: Vec<_> = results.filter(|(case, result)| case != result).collect();
    assert!(wrong.is_empty(), "{entity}, as (expected, found): {wrong:#?}");
}

/// Checks that nothing of any type is found.
#[track_caller]
fn assert_clean(texts: &[&str]) {
    let results = texts.iter().map(|text| (text, detect(&BuiltInDetector::new(), text)));
    let wrong: Vec<_> = results.filter(|(_, found)| !found.is_empty()).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn only_the_chosen_types_are_reported() {
    let text = "Write to ana@fernmail.net, call +44 20 7946 0321 or visit 12 Mill Lane.";
    let found = detect(&BuiltInDetector::only([EntityType::PHONE, EntityType::ADDRESS]), text);
    let types: Vec<_> = found.iter().map(|detection| detection.entity).collect();
    assert_eq!(types, [EntityType::PHONE, EntityType::ADDRESS]);
    assert_eq!(detect(&BuiltInDetector::only([]), text), []);
}

#[test]
fn earlier_detections_are_left_alone() {
    let earlier = Detection::new(EntityType::HEALTH, 2..9, 0.1);
    let mut found = vec![earlier.clone()];
    BuiltInDetector::only([EntityType::EMAIL]).detect("ana@fernmail.net", &mut found).unwrap();
    assert_eq!((found.len(), &found[0]), (2, &earlier));
}

#[test]
fn a_credential_wins_an_overlap_and_a_whole_beats_its_part() {
    assert_finds(EntityType::PASSWORD, &[r#"password = "«ana@fernmail.net»""#]);
    assert_finds(EntityType::EMAIL, &["«202-555-0142@sms.fernmail.net»"]);
}
