use ig_privacy::Schema;
use serde_json::{Value, json};

use crate::harness::{assert_json, session, session_under};

#[track_caller]
fn assert_hides(document: Value, expected: Value) {
    assert_json(&session(), &document.to_string(), &expected.to_string());
}

#[test]
fn a_key_in_any_spelling_classifies_its_value() {
    assert_hides(
        json!({"Full Name": "xq vlt", "dateOfBirth": "9.3.84", "SSN": "536904399", "cvv": 123}),
        json!({
            "Full Name": "[PERSON_1]", "dateOfBirth": "[DATE_OF_BIRTH_1]", "SSN": "[US_SSN_1]",
            "cvv": "[BLOCKED_CARD_SECURITY_CODE]",
        }),
    );
}

#[test]
fn what_is_inside_a_field_is_part_of_it() {
    assert_hides(
        json!({"medications": ["Xarelto", {"name": "Lasix", "status": "active", "taken": true}]}),
        json!({"medications": ["[HEALTH_1]", {"name": "[HEALTH_2]", "status": "active", "taken": true}]}),
    );
    assert_hides(
        json!({"name": {"first": "Qv", "last": "Zxw"}}),
        json!({"name": {"first": "[PERSON_1]", "last": "[PERSON_2]"}}),
    );
}

#[test]
fn a_bare_name_is_a_person_only_among_people() {
    for person in [json!({"customer": {"name": "xq vlt"}}), json!({"name": "xq vlt", "phone": ""})]
    {
        let hidden = person.to_string().replace("xq vlt", "[PERSON_1]");
        assert_json(&session(), &person.to_string(), &hidden);
    }
    assert_hides(json!({"name": "Ines Okafor"}), json!({"name": "[PERSON_1]"}));
    for thing in [
        json!({"name": "send_mail"}),
        json!({"tools": [{"name": "Mary Jane"}]}),
        json!({"name": "Mary Jane", "sku": "SH-12"}),
        json!({"files": [{"name": "README.md"}]}),
    ] {
        assert_hides(thing.clone(), thing);
    }
}

#[test]
fn a_value_is_classified_by_the_name_beside_it() {
    assert_hides(
        json!([{"name": "DB_PASSWORD", "value": "x1"}, {"name": "PORT", "value": "80"}]),
        json!([{"name": "DB_PASSWORD", "value": "[BLOCKED_PASSWORD]"}, {"name": "PORT", "value": "80"}]),
    );
}

#[test]
fn a_schema_about_personal_data_holds_none() {
    let schema = json!({"properties": {
        "password": {"type": "string", "description": "Chosen at sign-up", "minLength": 8},
        "diagnosis": {"type": "string", "title": "What is wrong"},
    }});
    assert_hides(schema.clone(), schema);
}

#[test]
fn a_stricter_value_is_cut_out_of_its_field() {
    assert_hides(
        json!({"diagnosis": "gout; password: tr0ub4dor", "address": "9 Elm St, 4111111111111111"}),
        json!({"diagnosis": "[HEALTH_1]: [BLOCKED_PASSWORD]", "address": "[ADDRESS_1], [CREDIT_CARD_1]"}),
    );
}

#[test]
fn a_policy_names_fields_by_path() {
    let session = session_under(
        r#"[fields]
        "ticket.ticket_id" = "TICKET"
        "$.note" = "block"
        "support.*" = "public"
        "support.extension" = "tokenize""#,
    );
    assert_json(
        &session,
        r#"{"r":[{"ticket":{"ticket_id":7}}],"ticket_id":8,"x":{"note":"a"},"support":{"email":"help@fernmail.net","extension":12}}"#,
        r#"{"r":[{"ticket":{"ticket_id":"[TICKET_1]"}}],"ticket_id":8,"x":{"note":"a"},"support":{"email":"help@fernmail.net","extension":"[FIELD_1]"}}"#,
    );
    assert_json(
        &session,
        r#"{"note":["a",1]}"#,
        r#"{"note":["[BLOCKED_FIELD]","[BLOCKED_FIELD]"]}"#,
    );
}

#[test]
fn a_schema_outranks_keys_and_a_policy_outranks_it() {
    let schema = Schema::new(json!({
        "$ref": "#/$defs/node",
        "$defs": {"node": {"properties": {
            "a": {"anyOf": [{"x-privacy": "public"}, {"format": "email"}]},
            "phone": {"x-privacy": "public"},
            "ssn": {"x-privacy": "public"},
            "more": {"items": {"$ref": "#/$defs/node"}},
        }}},
    }));
    assert_json(
        &session_under("fields.ssn = 'US_SSN'").with_schema(&schema.unwrap()),
        r#"{"more":[{"a":"root"}],"phone":"+44 20 7946 0321","ssn":"1"}"#,
        r#"{"more":[{"a":"[EMAIL_1]"}],"phone":"+44 20 7946 0321","ssn":"[US_SSN_1]"}"#,
    );
}

#[test]
fn a_schema_that_cannot_be_followed_is_refused() {
    for property in [
        json!({"x-privacy": "hide"}),
        json!({"$ref": "other.json"}),
        json!({"patternProperties": {"a": {"x-privacy": "block"}}}),
    ] {
        assert!(Schema::new(json!({"properties": {"a": property}})).is_err());
    }
}

#[test]
fn a_credential_is_stored_only_by_a_rule_of_its_own() {
    let record = r#"{"a":{"password":"hunter2","n":"x password=tr0ub4dor"},"pin":"1234"}"#;
    for (rule, name) in [("tokenize", "FIELD"), ("A", "A")] {
        let hidden = format!(
            r#"{{"a":{{"password":"[BLOCKED_PASSWORD]","n":"[{name}_1]=[BLOCKED_PASSWORD]"}},"pin":"[PASSWORD_1]"}}"#
        );
        assert_json(
            &session_under(&format!("fields = {{ a = '{rule}', pin = 'tokenize' }}")),
            record,
            &hidden,
        );
    }
}

#[test]
fn a_value_is_found_under_the_usual_inner_keys_and_in_an_order() {
    assert_hides(
        json!({"diagnosis": {"label": "gout"}, "passport": {"id": "X1234567"}, "password": {"type": "string", "value": "hunter2"}}),
        json!({"diagnosis": {"label": "[HEALTH_1]"}, "passport": {"id": "[NATIONAL_ID_1]"}, "password": {"type": "string", "value": "[BLOCKED_PASSWORD]"}}),
    );
    assert_hides(
        json!({"name": "Maria Garcia", "address": "", "price": 9}),
        json!({"name": "[PERSON_1]", "address": "", "price": 9}),
    );
}

#[test]
fn one_alternative_of_a_schema_does_not_make_the_others_public() {
    let schema = Schema::new(json!({"prefixItems": [{"x-privacy": "public"}, {}]})).unwrap();
    assert_json(
        &session().with_schema(&schema),
        r#"[1,"ines@fernmail.net"]"#,
        r#"[1,"[EMAIL_1]"]"#,
    );
}
