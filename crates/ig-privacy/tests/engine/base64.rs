//! Text in base64, as mail and file APIs return it.

use ig_privacy::files::Format;
use ig_privacy::files::base64::encode_base64;

use crate::files::{Trickle, transfer};
use crate::harness::{assert_json, protect, restore, session, session_under};

const BODY: &str = "Guten Tag, können Sie mich zurückrufen??? Ich bin den ganzen Tag im Büro, \
                    und sonst unter ines@fernmail.net zu erreichen.";

fn wrapped(bytes: &[u8], line_break: &str) -> String {
    let symbols = encode_base64(bytes);
    let lines = symbols.as_bytes().chunks(76).map(|line| str::from_utf8(line).unwrap());
    lines.collect::<Vec<_>>().join(line_break)
}

#[test]
fn a_body_that_holds_personal_data_is_hidden_whole_and_comes_back() {
    let standard = encode_base64(BODY.as_bytes());
    let latin1: Vec<u8> = BODY.chars().map(|it| it.try_into().unwrap()).collect();
    let utf16: Vec<u8> = BODY.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(standard.contains('/'));
    for written in [
        standard.replace('+', "-").replace('/', "_").replace('=', ""),
        standard.replace('/', r"\/"),
        wrapped(BODY.as_bytes(), r"\n"),
        encode_base64(&latin1),
        encode_base64(&utf16),
        encode_base64(standard.as_bytes()),
        encode_base64(br#"{"last_name":"Qvx"}"#),
        encode_base64("谢谢你的来信 ines@fernmail.net".as_bytes()),
    ] {
        let json = format!(r#"{{"contentBytes":"{written}","size":3}}"#);
        let hidden = r#"{"contentBytes":"[ENCODED_1]","size":3}"#;
        assert_json(&session(), &json, hidden);
        let session = session();
        assert_eq!(protect(&session, &json), hidden);
        assert_eq!(restore(&session, hidden), json);
    }
}

#[test]
fn base64_that_holds_nothing_stays() {
    let picture: Vec<u8> = (0..=255_u8).map(|it| it.wrapping_mul(167)).collect();
    let texts =
        ["The build passed, and all is well.", "phone: [PHONE_1], password=[BLOCKED_PASSWORD]"];
    for bytes in texts.map(str::as_bytes).into_iter().chain([picture.as_slice()]) {
        let text = format!("data: {}", wrapped(bytes, "\n"));
        assert_eq!(protect(&session(), &text), text);
    }
    let text = encode_base64(BODY.as_bytes());
    assert_eq!(protect(&session_under("types.EMAIL = 'public'"), &text), text);
}

#[test]
fn a_secret_in_base64_is_not_stored() {
    let text = format!("env: {}", encode_base64(b"ines@fernmail.net\npassword=tr0ub4dor\n"));
    assert_eq!(protect(&session(), &text), "env: [BLOCKED_PASSWORD]");
}

#[test]
fn a_value_from_elsewhere_is_found_in_base64() {
    let note = encode_base64(b"ask qvxwz vlt about it");
    let json = format!(r#"{{"note":"{note}","last_name":"Qvxwz Vlt"}}"#);
    assert_json(&session(), &json, r#"{"note":"[ENCODED_1]","last_name":"[PERSON_1]"}"#);
}

#[test]
fn the_parts_of_a_mail_in_a_text_are_hidden_however_it_arrives() {
    let scan: Vec<u8> = (0..=255_u8).map(|it| it.wrapping_mul(167)).collect();
    for line_break in ["\n", "\r\n"] {
        let mail = |body: &str, attachment: &str| {
            let part = "--b\nContent-Transfer-Encoding: base64\nX-Part: 1\n\n";
            format!("{part}{body}\n{part}{attachment}\n--b--\n").replace('\n', line_break)
        };
        let input = mail(&wrapped(BODY.as_bytes(), "\n"), &wrapped(&scan, "\n"));
        for step in [1, usize::MAX] {
            let session = session();
            let (output, _) =
                transfer(Format::Text, Trickle(input.as_bytes(), step), |it| it.protect(&session));
            assert_eq!(output, mail("[ENCODED_1]", "[ENCODED_2]"));
            assert_eq!(restore(&session, &output), input);
        }
    }
}

#[test]
fn a_very_long_run_is_blocked_and_not_stored() {
    let session = session();
    let long = encode_base64(format!("{BODY}{}", " Danke.".repeat(120_000)).as_bytes());
    assert_eq!(protect(&session, &format!("raw: {long}")), "raw: [BLOCKED_ENCODED]");
}

#[test]
fn only_one_mail_with_base64_is_recognised_by_its_start() {
    let mail = "Received: by a\n\tb\nFrom: a@b.de\nContent-Transfer-Encoding: base64\n\nSW5lcw==\n";
    assert_eq!(Format::of_start(mail.as_bytes()), Format::Eml);
    for text in [mail.replace("base64", "7bit"), format!("From a Mon 10:00\n{mail}")] {
        assert_eq!(Format::of_start(text.as_bytes()), Format::Text);
    }
}
