use ig_privacy::EntityType;

use crate::{assert_clean, assert_finds};

#[test]
fn colour_codes_stay_outside_the_values_that_they_touch() {
    for escape in ["\x1b", r"\x1b", r"\u001b", r"\\u001B", r"\033", r"\e"] {
        for (entity, case) in [
            (EntityType::PERSON, "^[32m«José García» ^[0m"),
            (EntityType::PERSON, "^[1m^[32m«Maria Lopez»^(B^[m^[0m"),
            (EntityType::EMAIL, "^[1m«ines@fernmail.net»^[0m"),
            (EntityType::EMAIL, "done^[20G«ines@^[01;31m^[Kfernmail^[m^[K.net»"),
            (EntityType::CREDIT_CARD, "^[38;5;208m«4111111111111111»^[0m"),
            (EntityType::PHONE, "^[2mphone^[0m=^[33m«2025550142»^[0m"),
            (EntityType::IP_ADDRESS, "^[36m«203.0.113.7»^[0m"),
            (EntityType::PASSWORD, "^[34mpassword^[0m: ^[1m«fake1234»^[0m"),
        ] {
            assert_finds(entity, &[&case.replace('^', escape)]);
        }
    }
    assert_clean(&["\x1b[38;2;202;155;142mok\x1b[0m \x1b[ \x1b"]);
}

#[test]
fn escaped_letters_are_part_of_their_word() {
    assert_finds(
        EntityType::PERSON,
        &[
            r#"{"a": "«Jos\u00e9 Garc\u00eda»", "surname": "«\u00c5zorbl\u00e9»"}"#,
            r"b'<a>«Ren\xc3\xa9 M\xc3\xbcller»</a>'",
        ],
    );
}
