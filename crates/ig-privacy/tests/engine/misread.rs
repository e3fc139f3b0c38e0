//! Files that a tool has read as UTF-8, although they are in another encoding.

use crate::harness::{protect, restore, session};

fn misread_utf_16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> String {
    let bytes: Vec<u8> = text.encode_utf16().flat_map(to_bytes).collect();
    String::from_utf8_lossy(&bytes).into()
}

fn misread_latin_1(text: &str) -> String {
    let bytes: Vec<u8> = text.chars().map(|it| it.try_into().unwrap()).collect();
    String::from_utf8_lossy(&bytes).into()
}

#[test]
fn values_in_utf_16_are_hidden_and_come_back() {
    let file =
        "\u{feff}last_name,email,total\r\nQvx,ines@fernmail.net,12\r\nMüller,j@fernmail.net,7\r\n";
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let session = session();
        let input = misread_utf_16(file, to_bytes);
        let output = protect(&session, &input);
        let seen = output.replace('\0', "");
        assert!(seen.ends_with("[PERSON_1],[EMAIL_1],12\r\n[PERSON_2],[EMAIL_2],7\r\n"), "{seen}");
        assert_eq!(restore(&session, &output), input);
    }
}

#[test]
fn secrets_and_known_values_in_utf_16_are_hidden() {
    let session = session();
    protect(&session, "last_name: Qvxly");
    let input = misread_utf_16("DB_PASSWORD=tr0ub4dor\r\nask Qvxly first", u16::to_le_bytes);
    let seen = protect(&session, &input).replace('\0', "");
    assert_eq!(seen, "DB_PASSWORD=[BLOCKED_PASSWORD]\r\nask [PERSON_2] first");
}

#[test]
fn a_zero_byte_between_words_still_separates_them() {
    assert_eq!(protect(&session(), "a.txt\0ines@fernmail.net\0b.txt"), "a.txt\0[EMAIL_1]\0b.txt");
}

#[test]
fn names_that_lost_their_accents_are_hidden_and_come_back() {
    for (file, expected) in [
        (
            "Name,Email\r\nJosé Muñoz,j@fernmail.net\r\nRenée Lefèvre,r@fernmail.net",
            "Name,Email\r\n[PERSON_1],[EMAIL_1]\r\n[PERSON_2],[EMAIL_2]",
        ),
        ("Bitte Herr Jürgen Müller anrufen.", "Bitte Herr [PERSON_1] anrufen."),
        ("last_name: Özdemir", "last_name: [PERSON_1]"),
    ] {
        let session = session();
        let input = misread_latin_1(file);
        let output = protect(&session, &input);
        assert_eq!(output, expected);
        assert_eq!(restore(&session, &output), input);
    }
}
