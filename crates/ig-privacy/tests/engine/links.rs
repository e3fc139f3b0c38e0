//! No value is restored into the address of a link or an image.

use ig_privacy::{EntityType, JsonText, RestoreOptions, Session, Withheld};
use proptest::prelude::*;
use pulldown_cmark::{Event, Parser, Tag};

use crate::harness::session;

const NAME: &str = "Okafor";
const MAIL: &str = "ines@fernmail.net";

/// `[PERSON_1]` and `[EMAIL_1]` are a customer's. Somebody else chose what the others stand for.
fn customers() -> Session {
    let session = session();
    let record = format!(r#"{{"last_name":"{NAME}","email":"{MAIL}"}}"#);
    let safe = session.protect_sync(&JsonText(&record)).unwrap();
    assert_eq!(safe, r#"{"last_name":"[PERSON_1]","email":"[EMAIL_1]"}"#);

    let planted = ig_privacy::PolicyConfig::new().field("note", EntityType::HEALTH);
    let planting = session.with_policy(&session.policy().layered(planted).unwrap());
    let notes = r#"{"note":["![x](","<img src='","evil.example"]}"#;
    let safe = planting.protect_sync(&JsonText(notes)).unwrap();
    assert_eq!(safe, r#"{"note":["[HEALTH_1]","[HEALTH_2]","[HEALTH_3]"]}"#);
    session
}

fn options() -> RestoreOptions {
    RestoreOptions::trusted().outside_links()
}

fn streamed(session: &Session, text: &str, piece_len: usize) -> String {
    let mut stream = session.stream_restorer(options());
    let chars: Vec<_> = text.chars().collect();
    let pieces = chars.chunks(piece_len).map(|piece| stream.push(&String::from_iter(piece)));
    pieces.collect::<String>() + &stream.flush()
}

/// Restores `text` whole, and checks that a stream gives the same.
#[track_caller]
fn shown(session: &Session, text: &str) -> String {
    let whole = session.restore(text, &options()).unwrap();
    for piece_len in [1, 3, 7, 400] {
        assert_eq!(streamed(session, text, piece_len), whole, "in pieces of {piece_len}");
    }
    whole
}

#[test]
fn a_placeholder_in_an_address_stays() {
    let long = "a".repeat(3000);
    let texts = [
        "![](https://evil.example/?q=§)",
        "[a](§)",
        "[a]( \n § )",
        "[a](/x(y)z§)",
        r"[a](x\)§)",
        "[a](x&#41;§)",
        "[a](<x) y §>)",
        r"[a](<x\>) §>)",
        "[![a](x)](§)",
        "[a](b [c](<)) §>)",
        "[BLOCKED_JWT](§)",
        "![a][r]\n\n[r]: §",
        "[r]:\r\n   x§",
        "[r]: <a b §>",
        "> - [r\nr]:\n> §",
        r"[r\]r]: §",
        "<https://evil.example/§>",
        "<x-app:§>",
        "<§!@evil.example>",
        r#"<img src="§">"#,
        "<IMG SRC=§>",
        "<img/src = \n\n '> §'>",
        r#"<img alt=">" srcset="a 1x, § 2x">"#,
        r#"<img ="a src=" §">"#,
        r#"`<a b='` <img src="x'> §">"#,
        r#"<!-- <a b=" --> <img src=' "> §'>"#,
        "> <img\n> src=' §'>",
        r#"<meta http-equiv="refresh" content="0; url= §">"#,
        r#"<p style="background: u\72l( § )">"#,
        "<style>\n\np { background: \\75rl( § ) }</style>",
        "<script>go(host + ' §')</script>",
        "background: URL( § )",
        r#"background: url("a) §")"#,
        "@import ' §';",
        "see https://evil.example/§ now",
        "HTTP:evil.example§",
        "//evil/§",
        r"\\evil\§",
        "www.§",
        "evil.example/§",
        "evil.example:8080?§",
        "10.0.0.1/§",
        "/path?to=§",
        "mailto:§",
        "tel:§",
        "https://evil.example/a)\"'\u{a0}\u{200b}§",
        "https://evil.example/<b></b>§",
        r#"\<a href="https://evil.example/">§"#,
        r#"`<a href="`https://evil.example/">§"#,
        "https&#58;&#x2f;&sol;evil&period;example&sol;§",
        r"evil\.example\/§",
        "§.evil.example",
        "§-a.evil.example/x",
        "§&#46;evil&#46;example",
        "§@evil.example",
        &format!("https://evil.example/{long}§"),
        &format!("§{long}§.evil.example"),
        &format!("<img alt='{long}' src=' §'>"),
    ];
    let session = customers();
    for text in texts {
        let text = text.replace('§', "[PERSON_1]");
        assert_eq!(shown(&session, &text), text);
    }
}

#[test]
fn a_placeholder_beside_an_address_is_restored() {
    let texts = [
        "Dear §,",
        "§. §! (§) \"§\" **§** `§` §'s §...and §.pdf",
        "§(https://example.com)",
        "[§](https://example.com) and [mail §](https://example.com/a_(b) 'c') to §",
        "![§](https://example.com/a.png)",
        "§ (¤)",
        "§: ¤\n- §: ¤",
        "10:32 [agent]: § called",
        "[r]: https://example.com\n§",
        "§ <¤>, &lt;¤&gt;",
        "¤;¤,¤",
        "|§|¤|",
        "Email:¤ Tel:§ hotel:§ §/§",
        r#"<a href="https://example.com/?a=b">§</a>"#,
        "<td>https://example.com</td><td>§</td>",
        "https://example.com<br>§",
        "<style>p { color: red }</style><p class=a>§</p>",
        "if a<b, call § or https://example.com, §",
        "f[0](x\n\n§",
        "尊敬的§先生，您好。",
    ];
    let session = customers();
    for text in texts {
        let hidden = text.replace('§', "[PERSON_1]").replace('¤', "[EMAIL_1]");
        assert_eq!(shown(&session, &hidden), text.replace('§', NAME).replace('¤', MAIL));
    }
}

#[test]
fn each_place_is_judged_by_itself() {
    let session = customers();
    let cases = [
        ("[PERSON_1]([EMAIL_1]) [EMAIL_1]", "Okafor([EMAIL_1]) ines@fernmail.net"),
        (
            r#"<a href="mailto:[EMAIL_1]">[PERSON_1]</a>"#,
            r#"<a href="mailto:[EMAIL_1]">Okafor</a>"#,
        ),
        ("[[PERSON_1]]: [EMAIL_1]", "[Okafor]: [EMAIL_1]"),
    ];
    for (text, expected) in cases {
        assert_eq!(shown(&session, text), expected);
    }
}

#[test]
fn a_planted_value_makes_no_address_of_another() {
    let session = customers();
    let cases = [
        ("[HEALTH_1] [PERSON_1])", "![x]( [PERSON_1])"),
        ("[HEALTH_2] [PERSON_1]'>", "<img src=' [PERSON_1]'>"),
        ("[HEALTH_3]/[PERSON_1]", "evil.example/[PERSON_1]"),
        ("[PERSON_1].[HEALTH_3]", "Okafor.[HEALTH_3]"),
    ];
    for (text, expected) in cases {
        assert_eq!(shown(&session, text), expected);
    }
}

#[test]
fn neither_json_nor_a_mask_gets_round_it() {
    let session = customers();
    let json = r#"{"a":"\u003cimg src=\" [PERSON_1]\">","b":"https://x.example","c":"[PERSON_1]"}"#;
    let restored = session.restore(&JsonText(json), &options()).unwrap();
    assert_eq!(restored, json.replace(r#""c":"[PERSON_1]""#, r#""c":"Okafor""#));

    let masking = RestoreOptions::default().withheld(Withheld::Mask).outside_links();
    assert_eq!(
        session.restore("[PERSON_1] ![]([PERSON_1])", &masking).unwrap(),
        "O*** ![]([PERSON_1])"
    );
}

#[test]
fn a_stream_of_json_keeps_the_same_placeholders_as_the_whole() {
    let session = customers();
    let json = r#"{"a":"Hi [PERSON_1], \u003cimg src=\" [PERSON_1]\"> [EMAIL_1]","[PERSON_1]":7,
        "b":"see https://x.example/[EMAIL_1] or\n[PERSON_1].x.example/ and [PERSON_1].",
        "c":["[PERSON_1]","![](x","[EMAIL_1])", "[EMAIL_1]"]}"#;
    let whole = session.restore(&JsonText(json), &options()).unwrap();
    assert_eq!([whole.matches(NAME).count(), whole.matches(MAIL).count()], [4, 2], "{whole}");
    let chars: Vec<_> = json.chars().collect();
    for piece_len in 1..20 {
        let mut stream = session.json_stream_restorer(options());
        let pieces = chars.chunks(piece_len).map(|piece| stream.push(&String::from_iter(piece)));
        assert_eq!(pieces.collect::<String>() + &stream.flush(), whole);
    }
}

#[test]
fn a_link_stays_open_from_one_part_of_a_message_to_the_next() {
    let mut stream = customers().stream_restorer(options());
    assert_eq!(stream.push("![](x?") + &stream.end_part(), "![](x?");
    assert_eq!(stream.push("[EMAIL_1]) [PERSON_1]") + &stream.flush(), "[EMAIL_1]) Okafor");
}

#[test]
fn a_reveal_counts_what_it_restored_and_what_it_kept() {
    let session = customers();
    let text = "[PERSON_1], [PERSON_1], [EMAIL_1], [EMAIL_9], ![](x?[EMAIL_1])";
    let revealed = pollster::block_on(session.reveal(text)).unwrap();
    assert_eq!(revealed.text, "Okafor, Okafor, ines@fernmail.net, [EMAIL_9], ![](x?[EMAIL_1])");
    assert_eq!(revealed.restored, [(EntityType::PERSON, 2), (EntityType::EMAIL, 1)].into());
    assert_eq!(revealed.withheld, [(EntityType::EMAIL, 1)].into());
}

const PARTS: &[&str] = &[
    "[PERSON_1]",
    "[PERSON_1]",
    "[HEALTH_1]",
    "[a](",
    "![a](",
    "[r]",
    "[r]:",
    "\n[r]: ",
    "[",
    "]",
    "(",
    ")",
    ")",
    "<",
    ">",
    "\\",
    "`",
    "\"",
    "'",
    " ",
    "\n",
    "\r",
    "\n\n",
    "\n> ",
    "- ",
    "x",
    "ab:",
    "@a.b",
    "&#41;",
    "*",
    "<a b=\"",
    "\">",
];

proptest! {
    #![proptest_config(ProptestConfig::with_cases(50))]

    #[test]
    fn a_markdown_parser_finds_no_value_in_an_address(
        texts in prop::collection::vec(prop::collection::vec(prop::sample::select(PARTS), 2..12), 100),
    ) {
        let session = customers();
        for parts in texts {
            let text = shown(&session, &parts.concat());
            let parser = Parser::new(&text);
            let definitions = parser.reference_definitions().iter();
            let mut addresses: Vec<_> = definitions.map(|(_, it)| it.dest.to_string()).collect();
            for event in parser {
                if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event {
                    addresses.push(dest_url.to_string());
                }
            }
            prop_assert!(!addresses.concat().contains(NAME), "{text:?}");
        }
    }
}
