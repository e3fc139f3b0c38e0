//! Files as people save them.

use std::fs;

use serde_json::Value;

use crate::harness::{Outcome, User};

const TABLE: &str = "id,last_name\r\n1,Zoë\r\n";

const MAIL: &str = "From: =?UTF-8?B?WHEgVmx0?= <xq@fernmail.net>
Subject: =?UTF-8?Q?F=C3=BCr_Qvx?=
Content-Type: multipart/mixed; boundary=b

--b
Content-Type: text/plain; charset=iso-8859-1
Content-Transfer-Encoding: quoted-printable

Gr=FC=DFe, card 4111 1111 =
1111 1111
--b
Content-Type: application/octet-stream; name=a.csv
Content-Transfer-Encoding: base64

aWQsbGFzdF9uYW1lCjEsUXZ4Cg==
--b
Content-Type: application/pdf; name=\"Maria Lopez.pdf\"
Content-Transfer-Encoding: base64

JVBERi0xLjcK
--b--
";

fn protect(name: &str, content: &[u8], flags: &[&str]) -> Outcome {
    let user = User::new();
    let path = user.file(name, "");
    fs::write(&path, content).unwrap();
    let command = ["protect", "--scope", "s", "--style", "sequential", &path];
    user.run_with_input(&[&command, flags].concat(), "")
}

#[test]
fn utf_16_goes_by_its_mark_and_any_other_encoding_by_name() {
    let expected = "id,last_name\r\n1,[PERSON_1]\r\n";
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let bytes: Vec<_> = format!("\u{feff}{TABLE}").encode_utf16().flat_map(to_bytes).collect();
        assert_eq!(protect("a.csv", &bytes, &[]).stdout, format!("\u{feff}{expected}"));
    }
    let latin = b"id,last_name\r\n1,Zo\xeb\r\n";
    assert_eq!(protect("a.csv", latin, &["--encoding", "windows-1252"]).stdout, expected);
    for flags in [&[][..], &["--encoding", "utf-8"]] {
        let outcome = protect("a.csv", latin, flags);
        assert!(outcome.code == 1 && outcome.stderr.contains("--encoding"), "{outcome:?}");
    }
}

#[test]
fn a_table_without_a_header_gets_a_warning() {
    let outcome = protect("a.csv", b"1,Qvx,1981-02-03\n2,Wq,1990-04-05\n", &[]);
    assert!(outcome.code == 0 && outcome.stderr.contains("no header was found"), "{outcome:?}");
    assert_eq!(protect("a.csv", TABLE.as_bytes(), &[]).stderr, "");
}

#[test]
fn a_mail_is_decoded_and_protected() {
    let outcome = protect("a.eml", MAIL.as_bytes(), &[]);
    for part in [
        "From: \"[PERSON_1]\" <[EMAIL_1]>\nSubject: Für [PERSON_2]\n",
        "Grüße, card [CREDIT_CARD_1]",
        "id,last_name\n1,[PERSON_2]\n",
        "Attachment left out: [PERSON_3].pdf",
    ] {
        assert!(outcome.stdout.contains(part), "{part}: {outcome:?}");
    }
    assert!(!outcome.stdout.contains("JVBER") && !outcome.stdout.contains("aWQs"), "{outcome:?}");
    assert!(
        outcome.code == 0 && outcome.stderr.contains("left out: [PERSON_3].pdf"),
        "{outcome:?}"
    );
}

#[test]
fn detect_places_the_fields_of_any_format() {
    for (format, input, expected) in [
        ("csv", "note,last_name\n\"\"\"a\"\" xq@fernmail.net\",Qvx\n", ["xq@fernmail.net", "Qvx"]),
        ("json", r#"{"ssn":536904399,"surname":"Zo\u00eb"}"#, ["536904399", r"Zo\u00eb"]),
        ("jsonl", "{\"surname\":\"Qvx\"}\n{\"surname\":\"Wq\"}\n", ["Qvx", "Wq"]),
    ] {
        let outcome = User::new().run_with_input(&["detect", "--format", format], input);
        let answer: Value = serde_json::from_str(&outcome.stdout).unwrap();
        let offset =
            |span: &Value, key: &str| usize::try_from(span[key].as_u64().unwrap()).unwrap();
        let spans = answer["spans"].as_array().unwrap().iter();
        let found: Vec<_> =
            spans.map(|it| input.get(offset(it, "start")..offset(it, "end")).unwrap()).collect();
        assert_eq!(found, expected);
    }
}

#[test]
fn utf_8_is_not_read_as_another_encoding() {
    let user = User::new();
    let protected = user.run_with_input(&["protect", "--scope", "s"], "Köln: xq@fernmail.net\n");
    let command = ["restore", "--scope", "s", "--trusted", "--encoding", "windows-1252"];
    let outcome = user.run_with_input(&command, &protected.stdout);
    assert!(outcome.code == 1 && outcome.stderr.contains("leave out --encoding"), "{outcome:?}");
    assert_eq!(outcome.stdout, "");
}

#[test]
fn attachments_keep_their_accents_and_name_nobody() {
    let mail = "From: a@fernmail.net\nContent-Type: multipart/mixed; boundary=b\n\n\
        --b\nContent-Type: text/plain; name=a.txt\nContent-Transfer-Encoding: quoted-printable\n\n\
        Gr=FC=DFe =80\n\
        --b\nContent-Type: application/vnd.ms-excel; name=a.csv\nContent-Transfer-Encoding: base64\n\n\
        Y2l0eSxsYXN0X25hbWUKS/ZsbixRdngK\n\
        --b\nContent-Type: image/png; name=CV-MariaLopez.xcf\n\nPNG\n--b--\n";
    let outcome = protect("a.eml", mail.as_bytes(), &[]);
    for part in ["Grüße €\n", "Köln,[PERSON_1]\n", "left out: CV-[PERSON_2].xcf"] {
        assert!(outcome.stdout.contains(part), "{part}: {outcome:?}");
    }
    assert!(!outcome.stderr.contains("Maria"), "{outcome:?}");
    assert_eq!(protect("a.eml", mail.replace('\n', "\r").as_bytes(), &[]).stdout, outcome.stdout);
}
