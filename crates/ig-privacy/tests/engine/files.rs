use std::io::{self, Read};

use ig_privacy::files::{FileError, Format, Notice, Transfer};
use ig_privacy::{RestoreOptions, Session};

use crate::harness::{protect, session, session_under};

/// Gives a few bytes at a time, as a slow pipe does.
pub(crate) struct Trickle<'a>(pub(crate) &'a [u8], pub(crate) usize);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.by_ref().take(self.1 as u64).read(buffer)
    }
}

/// The output, and the bad rows or the error.
pub(crate) fn transfer(
    format: Format,
    mut input: Trickle<'_>,
    run: impl FnOnce(Transfer<'_>) -> Result<(), FileError>,
) -> (String, Vec<String>) {
    let mut output = Vec::new();
    let mut problems = Vec::new();
    let on_bad_row = &mut |row| problems.push(format!("{row}"));
    let outcome = run(Transfer { format, input: &mut input, output: &mut output, on_bad_row });
    problems.extend(outcome.err().map(|error| format!("stopped at {error}")));
    (String::from_utf8(output).unwrap(), problems)
}

fn protect_file(session: &Session, format: Format, input: &[u8]) -> (String, Vec<String>) {
    transfer(format, Trickle(input, usize::MAX), |transfer| transfer.protect(session))
}

fn restore_file(session: &Session, format: Format, input: Trickle<'_>) -> (String, Vec<String>) {
    transfer(format, input, |transfer| transfer.restore(session, &RestoreOptions::trusted()))
}

/// Checks the result and the way back, with each kind of line end, however the input arrives.
#[track_caller]
pub(crate) fn assert_file(format: Format, input: &str, expected: &str) {
    for (mark, line_end, step) in [("", "\n", usize::MAX), ("\u{feff}", "\r\n", 1), ("", "\r", 7)] {
        let [input, expected] =
            [input, expected].map(|it| mark.to_owned() + &it.replace('\n', line_end));
        let session = session();
        let protected =
            transfer(format, Trickle(input.as_bytes(), step), |it| it.protect(&session));
        assert_eq!(protected, (expected.clone(), vec![]));
        if !expected.contains("[BLOCKED_") {
            let restored = restore_file(&session, format, Trickle(expected.as_bytes(), step));
            assert_eq!(restored, (input, vec![]));
        }
    }
}

#[test]
fn each_format_keeps_its_bytes() {
    assert_file(Format::Text, "é ines@fernmail.net \n\nend", "é [EMAIL_1] \n\nend");
    assert_file(Format::Json, "{\n \"ssn\" : 536904399\n}\n", "{\n \"ssn\" : \"[US_SSN_1]\"\n}\n");
    assert_file(
        Format::JsonLines,
        "{\"ssn\":536904399}\n\n \"ines@fernmail.net\"",
        "{\"ssn\":\"[US_SSN_1]\"}\n\n \"[EMAIL_1]\"",
    );
    for format in [Format::Text, Format::JsonLines, Format::Csv] {
        assert_file(format, "", "");
    }
}

#[test]
fn what_spans_lines_is_found_across_pieces() {
    let body = "MC4CAQAwBQYDK2VwBCIEIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA";
    let key = format!("-----BEGIN PRIVATE KEY-----\n{body}\n{body}\n-----END PRIVATE KEY-----");
    assert_file(Format::Text, &format!("a\n{key}\nb"), "a\n[BLOCKED_PRIVATE_KEY]\nb");
    assert_file(Format::Text, "Phone:\n4155550132\n", "Phone:\n[PHONE_1]\n");
}

#[test]
fn a_later_piece_that_looks_like_an_earlier_placeholder_still_comes_back() {
    let session = session();
    let input = "ines@fernmail.net\nsee [EMAIL_1]\n";
    let (protected, _) =
        transfer(Format::Text, Trickle(input.as_bytes(), 1), |it| it.protect(&session));
    assert_eq!(protected, "[EMAIL_1]\nsee [LITERAL_1]\n");
    assert_eq!(protect_file(&session, Format::Text, protected.as_bytes()).0, protected);
    assert_eq!(restore_file(&session, Format::Text, Trickle(protected.as_bytes(), 1)).0, input);
}

#[test]
fn headers_classify_columns_under_any_delimiter_and_title() {
    for delimiter in [",", ";", "\t", "|"] {
        for title in ["", "Customers\n\n", "Customers,,,\n,,,\n", "Customer,ACME,,\n", "sep=,\n"] {
            let table =
                |rows| format!("{title}id,Name,\"Diagnosis\",via\n{rows}").replace(',', delimiter);
            assert_file(
                Format::Csv,
                &table("1,xq vlt,\"a,\n\"\"b\"\"\",email\n2, O\"Zx , \"gout\" ,phone,\n"),
                &table(
                    "1,[PERSON_1],\"[HEALTH_1]\",email\n2, [PERSON_2] , \"[HEALTH_2]\" ,phone,\n",
                ),
            );
        }
    }
}

#[test]
fn tables_without_the_usual_header_are_protected_too() {
    assert_file(Format::Csv, "ssn\n536904399\n", "ssn\n[US_SSN_1]\n");
    assert_file(
        Format::Csv,
        "1,ines@fernmail.net\n2,tomas@fernmail.net",
        "1,[EMAIL_1]\n2,[EMAIL_2]",
    );
    assert_file(Format::Csv, "id,note,diagnosis\n,gout\n", "id,note,diagnosis\n,[HEALTH_1]\n");
    assert_file(
        Format::Csv,
        "a,b\n1,\"{\"\"ssn\"\":536904399}\"",
        "a,b\n1,\"{\"\"ssn\"\":\"\"[US_SSN_1]\"\"}\"",
    );
    let session = session_under("fields.'ticket.id' = 'TICKET'");
    assert_eq!(
        protect_file(&session, Format::Csv, b"ticket.id,id\n7,8").0,
        "ticket.id,id\n[TICKET_1],8"
    );
}

#[test]
fn a_restored_value_stays_in_its_cell() {
    let session = session_under("deny.PLACE = ['Elm, \"North\"']");
    assert_eq!(protect(&session, "Elm, \"North\""), "[PLACE_1]");
    let (restored, _) = restore_file(&session, Format::Csv, Trickle(b"a,b\n[PLACE_1],1", 99));
    assert_eq!(restored, "a,b\n\"Elm, \"\"North\"\"\",1");
}

#[test]
fn a_bad_row_is_named_and_left_out() {
    let rows = b"{\"a\":1}\r\n{\"diagnosis\": gout}\r\n\r\n{\"a\":2}\r\n[\"gout";
    let (output, problems) = protect_file(&session(), Format::JsonLines, rows);
    assert_eq!(output, "{\"a\":1}\r\n\r\n{\"a\":2}\r\n");
    assert_eq!(
        problems,
        [
            "line 2: not valid JSON: expected a value",
            "line 5: not valid JSON: a string is not closed"
        ]
    );

    let rows = b"id,diagnosis\n1,\"a\nb\"\n2,x,gout\n3,\"go\"ut\n4,\"gout,x\n5,flu\n";
    let (output, problems) = protect_file(&session(), Format::Csv, rows);
    assert_eq!(output, "id,diagnosis\n1,\"[HEALTH_1]\"\n3,[HEALTH_2]\n5,[HEALTH_3]\n");
    let lines: Vec<_> = problems.iter().map(|it| it.split(':').next().unwrap()).collect();
    assert_eq!(lines, ["line 4", "line 6"]);
}

#[test]
fn a_file_that_cannot_be_understood_gives_nothing() {
    let utf16: Vec<u8> = "ines@fernmail.net".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let cases: [(_, &[u8], _); 7] = [
        (Format::Text, &utf16, "line 1: it has a zero byte"),
        (Format::Csv, b"name\nJos\xe9\n", "line 2: it is not UTF-8"),
        (Format::Csv, b"id,\"diagnosis x\n1,gout\n2,flu\n", "line 1: a quote is never closed"),
        (Format::Text, b"%PDF-1.7\n", "it is a PDF; export"),
        (Format::Csv, b"PK\x03\x04\0xl/workbook.xml", "it is an Excel workbook"),
        (Format::Text, b"PK\x03\x04\0word/document.xml", "it is a Word document"),
        (Format::Json, b"{\n\"diagnosis\": \"gout\",\n}", "line 3: not valid JSON"),
    ];
    for (format, input, cause) in cases {
        let (output, problems) = protect_file(&session(), format, input);
        assert!(
            output.is_empty() && problems[0].starts_with(&format!("stopped at {cause}")),
            "{problems:?}"
        );
    }
}

#[test]
fn data_that_reads_like_a_header_is_not_taken_for_one() {
    assert_file(
        Format::Csv,
        "id,role,diagnosis\n1,patient,gout,\n2,patient,flu,\n",
        "id,role,diagnosis\n1,patient,[HEALTH_1],\n2,patient,[HEALTH_2],\n",
    );
    assert_file(
        Format::Csv,
        ",diagnosis,2fa\na,gout,email\nb,flu,phone\n",
        ",diagnosis,2fa\na,[HEALTH_1],email\nb,[HEALTH_2],phone\n",
    );
    assert_file(Format::Csv, "full_name\nQux, Zed\n", "full_name\n[PERSON_1]\n");
}

#[test]
fn all_the_lines_of_a_broken_row_are_left_out() {
    let rows = b"id,a,b\n1,x,\"cut 5\" deep\nhas gout, on chemo, see me\nend\"\n2,\"y\",z\n";
    let (output, problems) = protect_file(&session(), Format::Csv, rows);
    assert_eq!(output, "id,a,b\n2,\"y\",z\n");
    assert!(
        problems[0].starts_with("line 2") && problems[0].ends_with("has 3 lines)"),
        "{problems:?}"
    );
}

#[test]
fn a_stray_quote_is_text() {
    assert_file(
        Format::Csv,
        "id,note,last_name\n1,\"5\" nail,\"Zx\" Vlt\n2,\"a, \"b\" c\",Qv\n3,\"to ines@fernmail.net, \"x,Wq\n",
        "id,note,last_name\n1,\"5\" nail,[PERSON_1]\n2,\"a, \"b\" c\",[PERSON_2]\n3,\"to [EMAIL_1], \"x,[PERSON_3]\n",
    );
}

#[test]
fn a_cell_that_opens_with_a_stray_quote_keeps_its_row() {
    for later in ["none", "\"a, b\"", "\"\""] {
        let table = |[first, second, third]: [&str; 3]| {
            format!("id,note,last_name\n1,\"big,{first}\n2,{later},{second}\n3,ok,\"{third}\n")
        };
        let hidden = table(["[PERSON_1]", "[PERSON_2]", "[PERSON_3]"]);
        assert_file(Format::Csv, &table(["Qvx", "Wq", "Zzk"]), &hidden);
    }
}

#[test]
fn a_stray_quote_cannot_move_a_secret_into_another_column() {
    let table = "name,password,notes\nQvx,letmein,none\n\"Smith, John,hunter2,\n";
    let (output, bad_rows) =
        transfer(Format::Csv, Trickle(table.as_bytes(), usize::MAX), |it| it.protect(&session()));
    assert!(!output.contains("hunter2"), "{output}");
    assert_eq!(bad_rows.len(), 1);
}

#[test]
fn a_table_that_several_threads_search_is_numbered_in_order() {
    let table = |row: fn(usize) -> String| {
        format!("email,password\n{}", (1..=2000).map(row).collect::<String>())
    };
    let input = table(|number| format!("reader{number}@fernmail.net,hunter-{number}\n"));
    let expected = table(|number| format!("[EMAIL_{number}],[BLOCKED_PASSWORD]\n"));
    assert_file(Format::Csv, &input, &expected);
}

#[test]
fn group_headings_and_long_titles_change_nothing() {
    let long = "Printed for the yearly audit\n".repeat(40);
    for above in [
        "Key,Person,Person\n",
        ",Customer,\n",
        "All by name, email, phone, address, and age\n",
        &long,
    ] {
        let table = |row| format!("{above}id,last_name,dob\n{row}\n");
        assert_file(
            Format::Csv,
            &table("1,Qvx,1981-02-03"),
            &table("1,[PERSON_1],[DATE_OF_BIRTH_1]"),
        );
    }
    // Either row may be the header, so both count.
    assert_file(
        Format::Csv,
        "Basics,Contact,Email\nlast_name,dob,id\nQvx,1981-02-03,1\n",
        "Basics,Contact,Email\nlast_name,dob,id\n[PERSON_1],[DATE_OF_BIRTH_1],1\n",
    );
}

#[test]
fn a_last_line_without_a_line_break_is_read_with_the_others() {
    let (output, _) = protect_file(&session(), Format::Text, b"12 Mill Lane\nLeeds LS1 4AB");
    assert_eq!(output, "[ADDRESS_1]");
}

#[test]
fn a_folded_card_comes_back_exactly() {
    assert_file(
        Format::Text,
        "BEGIN:VCARD\nN:Vlt;Xq;;Dr.;\nitem1.EMAIL;TYPE=HOME:xq.v\n lt@fernmail.net\nEND:VCARD\n",
        "BEGIN:VCARD\nN:[PERSON_1];[PERSON_2];;Dr.;\nitem1.EMAIL;TYPE=HOME:[EMAIL_1]\nEND:VCARD\n",
    );
}

#[test]
fn rows_between_two_stray_quotes_keep_their_columns() {
    let hidden = |table: &str| {
        table.replace("Qvx", "[PERSON_1]").replace("Wq", "[PERSON_2]").replace("Zzk", "[PERSON_3]")
    };
    for table in [
        "id,note,last_name\n1,\"big,Qvx\n2,none,Wq\n3,27\",Zzk\n",
        "id,last_name,note\n1,Qvx,\"big\n2,Wq,none\n3,Zzk,27\"\n",
        "note,size,last_name\n\"big,4,Qvx\nnone,27\",Wq\nnone,5,Zzk\n",
    ] {
        assert_file(Format::Csv, table, &hidden(table));
        assert_eq!(protect(&session(), table), hidden(table));
    }
    let address = "id,address\n1,\"Rose Cottage\nMill End, Leeds\"\n";
    assert_file(Format::Csv, address, "id,address\n1,\"[ADDRESS_1]\"\n");
}

#[test]
fn a_column_of_things_needs_a_clear_name() {
    let cars =
        "x,mpg\nHonda Civic,30\nToyota Corolla,34\nFord Escort,33\nMaserati Bora,15\nDayton,9\n";
    let table = format!("{cars}Ines Okafor,1\n");
    assert_file(Format::Csv, &table, &format!("{cars}[PERSON_1],1\n"));
}

#[test]
fn a_row_of_figures_under_plain_names_is_no_header() {
    let table = "n,question,share\n1,one_vaccination,0.3\n2,clean_water,0.5\n";
    assert_file(Format::Csv, table, table);
}

#[test]
fn a_mail_in_base64_that_is_read_as_text_gets_a_warning() {
    let notices = |text: &str| {
        let transfer = Transfer {
            format: Format::Text,
            input: &mut text.as_bytes(),
            output: &mut Vec::new(),
            on_bad_row: &mut |_| (),
        };
        transfer.protect_with_notices(&session(), None).unwrap()
    };
    assert_eq!(notices("Content-Transfer-Encoding: base64\n\nSW5lcw==\n"), [Notice::EncodedMail]);
    assert_eq!(notices("It is in base64.\n"), []);
}
