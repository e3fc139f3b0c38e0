//! Metrics, readiness, reloads, and mistakes in the settings.

use std::{cell::Cell, fs, path::Path};

use ig_gateway::{Config, Gateway, Reloader};

use crate::harness::{Harness, any_tool, assert_refused, json_of};

async fn mistake(folder: &Path, settings: &str) -> String {
    let path = folder.join("gateway.toml");
    fs::write(&path, settings).unwrap();
    let error = async { Gateway::check(&Config::from_file(&path)?).await }.await.unwrap_err();
    error.to_string().replace(&format!("{}/", folder.display()), "")
}

#[tokio::test]
async fn a_mistake_is_reported_with_its_file_line_and_key() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("bad.rego"), "package intentgate.policy\n\ndecision := }")
        .unwrap();
    let cases = [
        ("\u{feff}[tools.a]\r\nscoep = 'x'", "gateway.toml: line 2: tools.a.scoep: unknown field"),
        ("[tools.a]\n\ncall = 'verifed'", "gateway.toml: line 3: tools.a.call: write"),
        ("tools.a.call = { scope = 's', x = 1 }", "gateway.toml: line 1: tools.a.call: write"),
        (
            "[tools.'a.b']\nrate_limit = '5'",
            "gateway.toml: line 2: tools.a.b.rate_limit: \"5\" is not",
        ),
        ("[tools.a]\ngrant = ['EMAILS']", "gateway.toml: line 2: tools.a.grant: EMAILS is neither"),
        ("\n[tools.'[']\ncall = 'none'", "gateway.toml: line 2: tools.[:"),
        (
            "[tools.a]\nentitlement_url = 'http://x'",
            "gateway.toml: line 2: tools.a.entitlement_url: the rule must",
        ),
        ("\n[jwt]\nissuer = 'i'", "gateway.toml: line 2: jwt: set one of"),
        ("[approvals]\ntimeout_s = 0", "gateway.toml: line 2: approvals.timeout_s: must be more"),
        (
            "[privacy.policy]\npatterns.A = ['(']",
            "gateway.toml: line 1: privacy.policy: a pattern for A",
        ),
        ("[upstream]\nurl = 'ftp://x'", "gateway.toml: line 2: upstream.url:"),
        ("listen = '127.0.0.1'", "gateway.toml: line 1: listen: cannot use"),
        ("\npolicy = 'absent.rego'", "gateway.toml: line 2: policy: absent.rego:"),
        ("policy = 'bad.rego'", "bad.rego: line 3:"),
    ];
    for (settings, start) in cases {
        let error = mistake(folder.path(), settings).await;
        assert!(error.starts_with(start), "{error}");
    }
}

#[tokio::test]
async fn a_variable_that_asks_for_a_control_is_not_contradicted() {
    for (name, settings) in
        [("REQUIRE_INTENT", ""), ("REQUIRE_CAPABILITY", "tools.a.call = 'anonymous'")]
    {
        let mut config: Config = toml::from_str(settings).unwrap();
        config.apply_env([(format!("INTENTGATE_{name}").into(), "true".into())]).unwrap();
        assert!(Gateway::check(&config).await.unwrap_err().to_string().contains(name));
    }
}

#[tokio::test]
async fn a_changed_file_is_loaded_and_a_bad_one_keeps_the_old() {
    let folder = tempfile::tempdir().unwrap();
    let [settings, policy] = ["gateway.toml", "policy.rego"].map(|name| folder.path().join(name));
    let allowing = |tool| {
        format!("package intentgate.policy\ndecision := {{\"allow\": input.tool == \"{tool}\"}}")
    };
    fs::write(&settings, "policy = 'policy.rego'\nmetrics = true").unwrap();
    fs::write(&policy, allowing("read")).unwrap();
    let (mut reloader, config) = Reloader::new(|| Config::from_file(&settings)).unwrap();
    let (harness, token) = (Harness::start_from(config, |_, _| ()).await, any_tool());
    assert_refused(harness.call(&token, "wipe").await, -32012, "");

    let changes = [
        (&policy, allowing("wipe")),
        (&policy, "package".into()),
        (&settings, "x = 1".into()),
        (&settings, "\n".into()),
    ];
    for (file, content) in changes {
        fs::write(file, content).unwrap();
        reloader.changed().await;
        let (_, outcome) =
            tokio::join!(reloader.reload(&harness.gateway), harness.call(&token, "read_b"));
        assert_refused(outcome, -32012, "");
        harness.call(&token, "wipe").await.unwrap();
    }

    let metrics =
        String::from_utf8(harness.send("GET /metrics", &[], "").await.body().to_vec()).unwrap();
    for line in [
        r#"intentgate_reloads_total{outcome="applied"} 1"#,
        r#"intentgate_reloads_total{outcome="refused"} 3"#,
        r#"intentgate_decisions_total{stage="policy",decision="block"} 5"#,
        r#"intentgate_stage_duration_seconds_count{stage="upstream"} 4"#,
    ] {
        assert!(metrics.lines().any(|it| it == line), "{line} is not in {metrics}");
    }
}

#[tokio::test]
async fn a_file_that_is_saved_again_during_a_reload_switches_no_rule_off() {
    let folder = tempfile::tempdir().unwrap();
    let [settings, policy] = ["gateway.toml", "policy.rego"].map(|name| folder.path().join(name));
    let head = "package intentgate.policy\ndefault decision := {\"allow\": true}\n";
    let save = || {
        fs::write(&settings, "policy = 'policy.rego'").unwrap();
        fs::write(&policy, format!("{head}decision := {{\"allow\": false}}")).unwrap();
    };
    // An editor has cut the file short just as it is read, after the reload has checked it.
    for (file, halfway) in [(&settings, ""), (&policy, head)] {
        save();
        let is_saving = Cell::new(false);
        let load = || {
            if is_saving.get() {
                fs::write(file, halfway).unwrap();
            }
            Config::from_file(&settings)
        };
        let (mut reloader, config) = Reloader::new(load).unwrap();
        let harness = Harness::start_from(config, |_, _| ()).await;
        is_saving.set(true);
        reloader.reload(&harness.gateway).await;
        assert_refused(harness.call(&any_tool(), "wipe").await, -32012, "");
    }
}

#[tokio::test]
async fn readiness_follows_the_store_and_the_tool_server_and_metrics_are_off_by_default() {
    let mut harness = Harness::start().await;
    assert_eq!(harness.send("GET /readyz", &[], "").await.status(), 200);
    assert_eq!(harness.send("GET /metrics", &[], "").await.status(), 404);
    harness.sql("DROP TABLE counters");
    let report = harness.send("GET /readyz", &[], "").await;
    assert_eq!((report.status().as_u16(), &json_of(&report)["tool_server"]), (503, &true.into()));
    harness.tools.stop().await;
    assert_eq!(json_of(&harness.send("GET /readyz", &[], "").await)["tool_server"], false);
}
