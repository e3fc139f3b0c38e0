use ig_rego::PolicyEngine;

use crate::harness::{NO_HURRY, load};

const RULES: &str = r#"default decision := {"allow": false}
decision := {"allow": false, "reason": concat("; ", deny)} if count(deny) > 0
decision := {"allow": false, "reason": sprintf("%s may not", [who])} if input.who
who := input.who
deny contains sprintf("%v EUR is over the limit of 200", [input.eur]) if input.eur > 200
deny contains "never on a Sunday" if input.day == 0"#;

#[tokio::test]
async fn a_decision_is_traced_to_the_rule_that_worded_it() {
    let policy = load(RULES, NO_HURRY).unwrap();
    for (input, place) in [
        ("{}", "rule decision, test.rego line 2"),
        (r#"{"who":"Zxq"}"#, "rule decision, test.rego line 4"),
        (r#"{"eur":900}"#, "rule deny, test.rego line 6, through rule decision, test.rego line 3"),
        (r#"{"day":0}"#, "rule deny, test.rego line 7, through rule decision, test.rego line 3"),
    ] {
        assert_eq!(policy.locate(input).await.unwrap(), place);
    }
}

#[test]
fn only_the_policys_own_words_are_left_of_a_reason() {
    let policy = load(RULES, NO_HURRY).unwrap();
    for (reason, words) in [
        ("900 EUR is over the limit of 200", "… EUR is over the limit of 200"),
        ("Zxq Vlt may not", "… may not"),
        ("the@zxq.example may not; 山田 €", "… may not; …"),
    ] {
        assert_eq!(policy.fixed_words(reason).unwrap(), words);
    }
}
