//! Columns that are judged by their cells, in a CSV file and in a text alike.

use ig_privacy::JsonText;
use ig_privacy::files::Format;

use crate::files::{Trickle, transfer};
use crate::harness::{session, session_under};

fn as_file(session: &ig_privacy::Session, table: &str) -> String {
    transfer(Format::Csv, Trickle(table.as_bytes(), 7), |it| it.protect(session)).0
}

#[track_caller]
fn assert_hides(table: &str, hidden: &[&str], kept: &[&str]) {
    for output in [as_file(&session(), table), session().protect_sync(table).unwrap()] {
        for value in hidden {
            assert!(!output.contains(value), "{value} shows in {output}");
        }
        for value in kept {
            assert!(output.contains(value), "{value} is missing from {output}");
        }
    }
}

#[test]
fn things_that_bear_names_stay() {
    let storms = "name,year,wind\nAmy,1975,25\nCaroline,1975,30\nDoris,1975,45\n";
    assert_hides(storms, &[], &["Amy", "Caroline", "Doris"]);
    let lakes = "lake,depth\nHancock,3\nOklawaha,5\nTrafford,2\nGeorge,4\n";
    assert_hides(lakes, &[], &["Hancock", "George"]);
    let countries =
        "x,y\nAlbania,1\nAlgeria,2\nChad,3\nJordan,4\nNepal,5\nPeru,6\nOman,7\nMali,8\n";
    assert_hides(countries, &[], &["Chad", "Jordan"]);
}

#[test]
fn people_under_bland_headers_are_hidden() {
    for header in ["name,score", "player,score", "x,y", "name,lat"] {
        let table = format!("{header}\nAmy,1\nCaroline,2\nDoris,3\nTeuvokki,4\n");
        assert_hides(&table, &["Amy", "Caroline", "Doris", "Teuvokki"], &[header]);
    }
    let climbers = "name,climb\nInes Okafor,300\nPeter Lind,200\nMaria Rossi,100\n";
    assert_hides(climbers, &["Okafor", "Lind", "Rossi"], &[]);
    let payments = "payee,sum\nTesco,3\nNetflix,9\nSpotify,9\nWalmart,4\nPriya,20\n";
    assert_hides(payments, &["Priya"], &["Tesco"]);
}

#[test]
fn a_disease_stays_only_where_it_is_counted() {
    assert_hides("disease,year,count\nHepatitis A,1966,321\nMeasles,1967,291\n", &[], &["Measles"]);
    assert_hides("patient_id,disease,count\n7,Hepatitis A,1\n8,Measles,2\n", &["Measles"], &[]);
}

#[test]
fn a_header_with_several_senses_leaves_figures_and_grades() {
    assert_hides("illness,pass\n359,fail\n828,pass\n", &[], &["359,fail", "828,pass"]);
    assert_hides("illness,pass\nAsthma,Tr0ub4dor\nGout,hunter22\n", &["Asthma", "Tr0ub4dor"], &[]);
}

#[test]
fn a_grade_in_the_first_row_is_no_header() {
    assert_hides("n,part,outcome\n1,gear,pass\n2,gear,rework\n", &[], &["rework"]);
}

#[test]
fn the_values_of_a_form_are_no_column_of_things() {
    let form = "| Field | Value |\n|---|---|\n| Patient Name | Rania |\n| Lot | A1B2 |\n| Batch | C3D4 |\n| Kind | Influenza |\n";
    let output = session().protect_sync(form).unwrap();
    assert_eq!(output, form.replace("Rania", "[PERSON_1]"));
}

#[test]
fn rows_without_their_header_are_judged_by_their_cells() {
    let tail = "97,Teuvokki,Vrzalik,Rose Cottage,Salem,97301,open\n\
                98,Maria,Rossi,12 Mill Lane,Portland,97205,open\n\
                99,Peter,Jones,450 Oak Street,Bend,97701,closed\n\
                100,Susan,Nguyen,7 Kestrel Hollow,Salem,97302,open\n";
    let hidden = ["Teuvokki", "Vrzalik", "Rose Cottage", "Kestrel", "Nguyen", "97301", "97701"];
    assert_hides(tail, &hidden, &["97,", "100,", "open", "closed"]);
}

#[test]
fn a_note_over_two_lines_is_one_cell() {
    let table = "id,notes\n1,\"Ship to\n12 Mill Lane, Leeds LS1 4AB\"\n";
    assert_hides(table, &["Mill Lane", "LS1 4AB"], &[]);
}

#[test]
fn a_line_of_a_note_does_not_fall_into_a_public_column() {
    let session = session_under("fields.id = 'public'");
    let output = as_file(&session, "id,notes\n1,\"Write to\nines@fernmail.net,thanks\"\n");
    assert_eq!(output, "id,notes\n1,\"Write to\n[EMAIL_1],thanks\"\n");
}

#[test]
fn the_members_of_a_team_are_people() {
    let team = JsonText(r#"{"team": [{"name": "Priya"}]}"#);
    assert_eq!(session().protect_sync(&team).unwrap(), r#"{"team": [{"name": "[PERSON_1]"}]}"#);
}

#[test]
fn a_name_is_not_taken_for_laughter() {
    let output = session().protect_sync("I met Shahadath Hossain today.").unwrap();
    assert_eq!(output, "I met [PERSON_1] today.");
}
