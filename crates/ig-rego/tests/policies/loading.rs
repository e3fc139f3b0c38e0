use ig_rego::{PolicyEngine, PolicyOutcome, RegoPolicy};

use crate::harness::{NO_HURRY, decide, load};

#[tokio::test]
async fn a_byte_order_mark_windows_line_ends_and_long_lines_are_read() {
    for import in ["", "import rego.v1", "import future.keywords.in"] {
        let source = format!(
            "\u{feff}# Ünïcode\r\npackage intentgate.policy\r\n{import}\r\n\
             decision := {{\"allow\": true}} if {{\r\n\tinput.tool in [{}\"ping\"]\r\n}}\r\n",
            "\"other\", ".repeat(300)
        );
        let policy = RegoPolicy::new("p", &source, NO_HURRY).unwrap();
        let decision = policy.evaluate(r#"{"tool":"ping"}"#).await.unwrap();
        assert_eq!(decision.outcome, PolicyOutcome::Allow);
    }
}

#[test]
fn a_mistake_is_reported_in_one_line_with_its_place() {
    for (rules, line, problem) in [
        ("\ndecision := {\"allow\" true}", Some(3), "expecting"),
        ("decision := 1 if {\n\tnowhere > 1\n}", Some(3), "nowhere"),
        ("decision := 1\n\nunused if http.send({})", Some(4), "`http.send` is not available"),
        ("decision := [x | x := opa.runtime()]", Some(2), "`opa.runtime` is not available"),
        ("decision := 1 if every x in [] { f(x) }", Some(2), "`f` is not available"),
        ("decision := 1 if false\nelse := net.cidr_expand(\"\")", Some(3), "not available"),
        ("send(x) := x\ndecision := http.send(1)", Some(3), "not available"),
        ("decision := startswith(\"a\")", Some(2), "takes 2 argument(s), not 1"),
        ("decision := 5.000000000000000000001", Some(2), "cannot be held exactly"),
        ("f(n) := f(n + 1)\ndecision := f(0)", Some(2), "depends on itself"),
        ("decision := a\na if b\nb if not a", Some(3), "depends on itself"),
        ("decision := 1 if not input.a[_] == 1", Some(2), "the variable `_`"),
        ("decision := 1 if -input.a + 1 > 0", Some(2), "in brackets"),
        ("import future.keywords.not\ndecision := 1 if not { input.a }", Some(3), "not available"),
        ("decision := 1 if input.a with data as {}", Some(2), "`with` can only"),
        ("decision := regex.match(`(?=a)`, input.a)", Some(2), "look-ahead"),
        ("decision := regex.replace(input.a, `a{1001}`, ``)", Some(2), "over 1000"),
        ("id := `[a`\ndecision := regex.match(id, input.a)", Some(3), "`[a` has a `[`"),
        ("decision := [1 | some p in [`a`, `(`]; regex.match(p, input.a)]", Some(2), "`(` has"),
        ("decision := glob.match(`[a-z0-9]`, [], input.a)", Some(2), "malformed"),
        ("verdict := {\"allow\": true}", None, "no rule named `decision`"),
    ] {
        let error = load(rules, NO_HURRY).unwrap_err();
        assert_eq!(error.line, line, "{rules}: {error}");
        assert!(error.problem.contains(problem), "{rules}: {error}");
        assert_eq!(error.to_string().lines().count(), 1, "{error}");
    }
}

#[test]
fn the_package_is_checked() {
    let error = RegoPolicy::new("p", "# Mine\npackage mine\ndecision := 1", NO_HURRY).unwrap_err();
    assert_eq!(error.to_string(), "line 2: the package must be `intentgate.policy`");
    assert!(RegoPolicy::new("p", "", NO_HURRY).is_err());
}

#[tokio::test]
async fn a_policy_may_call_its_own_functions_by_any_name() {
    let rules = r#"
        import data.intentgate.policy as here
        default small(_) := false
        small(n) if n < 5
        decision := {"allow": true} if {
            small(1)
            here.small(2)
            not data.intentgate.policy.small(9)
        }"#;
    assert_eq!(decide(rules, "{}").await.unwrap().outcome, PolicyOutcome::Allow);
}

#[tokio::test]
async fn a_decision_may_be_written_field_by_field() {
    let rules = r#"
        default decision.allow := false
        decision.allow := true if input.tool == "ping"
        decision.reason := "by field""#;
    for (tool, outcome) in [("ping", PolicyOutcome::Allow), ("other", PolicyOutcome::Deny)] {
        let decision = decide(rules, &format!(r#"{{"tool":"{tool}"}}"#)).await.unwrap();
        assert_eq!((decision.outcome, &*decision.reason), (outcome, "by field"));
    }
}

#[tokio::test]
async fn the_manuals_example_does_what_it_says() {
    let manual = include_str!("../../../../docs/reference/policy.md");
    let source = manual.split("```rego").nth(1).unwrap().split("```").next().unwrap();
    let policy = RegoPolicy::new("p", source, NO_HURRY).unwrap();
    for (input, outcome) in [
        (r#"{"tool":"get_order"}"#, PolicyOutcome::Allow),
        (r#"{"tool":"refund","args":{"amount":19.99}}"#, PolicyOutcome::Allow),
        (r#"{"tool":"refund","args":{"amount":200.01}}"#, PolicyOutcome::Escalate),
        (r#"{"tool":"refund","args":{"amount":null}}"#, PolicyOutcome::Deny),
        (r#"{"tool":"erase"}"#, PolicyOutcome::Deny),
    ] {
        assert_eq!(policy.evaluate(input).await.unwrap().outcome, outcome, "{input}");
    }
}
