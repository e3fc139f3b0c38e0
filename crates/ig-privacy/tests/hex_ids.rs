//! No part of a UUID or a similar id is personal data.
#![cfg(test)]

use ig_core::crypto::sha256;
use ig_privacy::Privacy;

fn found(privacy: &Privacy, text: &str) -> Vec<String> {
    privacy.detect(text).unwrap().into_iter().map(|it| text.get(it.range).unwrap().into()).collect()
}

#[test]
fn groups_that_pass_a_checksum_are_nothing() {
    let privacy = Privacy::new().unwrap();
    for id in [
        "be56ed56-2bf8-4463-ac26-6932a6a981da",
        "BE56ED56-2BF8-4463-AC26-6932A6A981DA",
        "req-be56ed56-2bf8-4463-ac26-6932a6a981da-retry",
        "be685390-0754-7034-8026-693206098100",
        "abcdefab-be68-5390-0754-703400000000",
        "41111111-1111-1111-8026-693206098100",
        "be56ed56-2bf8-4463-ac26",
        "be56-ed56-2bf8-4463",
        "be56ed56-2bf8-4463",
        "be56ed562bf84463",
    ] {
        assert_eq!(found(&privacy, id), [""; 0], "{id}");
    }
}

#[test]
fn uuids_that_start_like_ibans_or_are_mostly_digits_are_nothing() {
    let privacy = Privacy::new().unwrap();
    for seed in 0..6000_usize {
        let mut id = hex::encode(sha256(&seed.to_be_bytes()).split_at(16).0);
        if seed % 2 == 0 {
            id = id.replace(['a', 'b', 'c'], "4").replace(['d', 'e'], "0");
        }
        let start = ["", "be", "BA", "ee", "AD", "de", "abcdefab"][seed % 7];
        id.replace_range(..start.len(), start);
        [20, 16, 12, 8].into_iter().for_each(|at| id.insert(at, '-'));
        let text = format!("saw {id} 200 and x_{id}.");
        assert_eq!(found(&privacy, &text), [""; 0], "{text}");
    }
}

#[test]
fn real_values_beside_ids_are_still_found() {
    let privacy = Privacy::new().unwrap();
    let id = "be56ed56-2bf8-4463-ac26-6932a6a981da";
    for iban in ["BE68-5390-0754-7034", "be68539007547034", "AD12-0001-2030-2003-5910-0100"] {
        for text in [format!("{iban}-2024"), format!("{iban}-ab12"), format!("{id} {iban} {id}")] {
            assert_eq!(found(&privacy, &text), [iban], "{text}");
        }
    }
    assert_eq!(found(&privacy, &format!("{id}-BE68539007547034")), ["BE68539007547034"]);
    assert_eq!(found(&privacy, &format!("api_key={id}")), [id]);
    assert_eq!(found(&privacy, &format!("{id}@fernmail.net")), [format!("{id}@fernmail.net")]);
}
