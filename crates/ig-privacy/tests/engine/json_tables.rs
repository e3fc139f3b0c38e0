//! Tables in JSON, whose rows are arrays. No detector knows `Qvx` or `Wq` without its column.

use ig_privacy::JsonText;
use ig_privacy::files::Format;

use crate::files::assert_file;
use crate::harness::{assert_json, session, session_under};

fn hidden(json: &str) -> String {
    json.replace("Qvx", "[PERSON_1]").replace("Wq", "[PERSON_2]")
}

#[test]
fn a_list_of_columns_labels_the_rows_near_it() {
    for json in [
        r#"{"columns":["id","last_name"],"rows":[[1,"Qvx"],[2,"Wq"]]}"#,
        r#"{"data":[[1,"Qvx"]],"index":[0],"columns":["id","surname"]}"#,
        r#"{"columns":["id","surname"],"values":[1,"Qvx"]}"#,
        r#"{"meta":[{"type":"UInt8","name":"id"},{"name":"last_name"}],"data":[[1,"Qvx"]]}"#,
        r#"{"resultSetMetaData":{"rowType":[{"name":"LAST_NAME"}]},"data":[["Qvx"],["Wq"]]}"#,
        r#"{"manifest":{"schema":{"columns":[{"name":"surname"}]}},"result":{"data_array":[["Qvx"]]}}"#,
        r#"{"schema":{"fields":[{"name":"id"},{"name":"surname"}]},"rows":[{"f":[{"v":"1"},{"v":"Qvx"}]}]}"#,
        r#"{"results":[{"columns":["n.surname"],"data":[{"row":["Qvx"],"meta":[null]}]}]}"#,
    ] {
        assert_json(&session(), json, &hidden(json));
    }
}

#[test]
fn a_first_row_or_a_first_column_labels_the_others() {
    for json in [
        r#"{"range":"A1:C3","values":[["Id","Last name","City"],["1","Qvx","Oslo"],["2","Wq"]]}"#,
        r#"{"values":[["Staff"],[],["Id","Last name"],["1","Qvx"]]}"#,
        r#"[["channel","last_name"],["email","Qvx"],["phone","Wq"]]"#,
        r#"{"Rows":[{"Data":[{"VarCharValue":"surname"}]},{"Data":[{"VarCharValue":"Qvx"}]}]}"#,
        r#"{"majorDimension":"COLUMNS","values":[["Id","1"],["Surname","Qvx"],["First name","Wq"]]}"#,
        r#"[["last_name","Qvx"],["first_name","Wq"],["plan","free"]]"#,
    ] {
        assert_json(&session(), json, &hidden(json));
    }
    let in_text = serde_json::json!({"text": r#"[["id","surname"],[1,"Qvx"]]"#}).to_string();
    assert_json(&session(), &in_text, &hidden(&in_text));
}

#[test]
fn json_lines_may_start_with_a_header() {
    let lines = "[\"id\", \"last_name\"]\n[1, \"Qvx\"]\n[2, \"Wq\"]\n";
    assert_file(Format::JsonLines, lines, &hidden(lines));
    assert_json(&session(), lines, &hidden(lines));
}

#[test]
fn a_column_has_the_rules_of_a_field() {
    let json = r#"{"columns":["memo","password","ssn"],"rows":[["x","hunter2",536904399]]}"#;
    let safe = session_under("fields.memo = 'HEALTH'").protect_sync(&JsonText(json)).unwrap();
    assert!(safe.ends_with(r#"[["[HEALTH_1]","[BLOCKED_PASSWORD]","[US_SSN_1]"]]}"#), "{safe}");
}

#[test]
fn other_arrays_stay() {
    for json in [
        r#"{"coordinates":[[[1.5,2.5],[3.5,4.5]]],"names":["a","b"]}"#,
        r#"{"counts":[["email",12],["phone",3],["chat",9]]}"#,
        r#"{"columns":["sku","name"],"rows":[["KB-1","Harper Lee"]]}"#,
    ] {
        assert_json(&session(), json, json);
    }
}
