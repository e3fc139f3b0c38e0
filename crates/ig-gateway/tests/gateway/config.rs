//! The settings file and the environment.

use ig_gateway::{Config, ConfigError};

fn from_env(variables: &[(&str, &str)]) -> Result<Config, ConfigError> {
    let mut config = Config::default();
    let variables =
        variables.iter().map(|(name, value)| (format!("INTENTGATE_{name}").into(), value.into()));
    config.apply_env(variables).map(|()| config)
}

fn from_file(text: &str) -> Result<Config, ConfigError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    Config::from_file(file.path())
}

#[test]
fn variables_keep_their_meaning() {
    let config = from_env(&[
        ("ADDR", "127.0.0.1:9"),
        ("UPSTREAM_URL", "http://127.0.0.1:7/?key=hunter2"),
        ("UPSTREAM_TIMEOUT_MS", "5"),
        ("UPSTREAM_AUTH_HEADER", "Authorization: hunter2"),
        ("ADMIN_TOKEN", "hunter2\n"),
        ("REQUIRE_CAPABILITY", "true"),
        ("REQUIRE_INTENT", "false"),
        ("AUDIT_TARGET", "none"),
        ("REDIS_URL", ""),
        ("EXTRACTOR_URL", "http://127.0.0.1:7/?key=hunter2"),
        ("POLICY_FILE", "p.rego"),
        ("TENANT_ADMINS", "a:hunter2:x, b:y"),
        ("APPROVALS_BACKEND", "off"),
        ("APPROVAL_ASYNC", "true"),
        ("APPROVAL_TIMEOUT_S", "9"),
        ("METRICS_ENABLED", "true"),
        ("PORT_8080_TCP", "set by Kubernetes"),
    ])
    .unwrap();
    assert_eq!((config.listen.as_str(), config.upstream.timeout_ms), ("127.0.0.1:9", 5));
    assert_eq!(config.admin_token, Some("hunter2".into()));
    assert!(config.upstream.url.is_some() && config.upstream.auth_header.is_some());
    assert_eq!(config.tenant_admins, [("a".into(), "hunter2:x".into()), ("b".into(), "y".into())]);
    assert!(config.intent.url.is_some() && config.policy.is_some() && config.metrics);
    assert!(
        !config.approvals.enabled && config.approvals.is_async && config.approvals.timeout_s == 9
    );
    assert!(!format!("{config:?}").contains("hunter2"));
    assert!(from_env(&[("UPSTREAM_TIMEOUT_MS", "5s")]).is_err());
    assert_eq!(from_env(&[("ADMIN_TOKEN", "off")]).unwrap().admin_token, None);
}

#[test]
fn a_variable_that_asks_for_a_missing_control_is_an_error() {
    for (name, value) in [
        ("REQUIRE_INTENT", "yes"),
        ("TENANT_ADMINS", "hunter2"),
        ("APPROVALS_BACKEND", "postgres"),
        ("AUDIT_PERSIST_ARG_VALUES", "raw"),
        ("SIEM_URL", "redis://:hunter2@127.0.0.1"),
        ("AUDIT_TARGET", "syslog"),
        ("EASTWEST_ENABLED", "true"),
        ("PII_FILTER_ENABLED", "true"),
    ] {
        let error = from_env(&[(name, value)]).unwrap_err().to_string();
        assert!(error.contains(name) && !error.contains("hunter2"), "{error}");
    }
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let config =
        from_file("\u{feff}[upstream]\r\ncommand = ['é']\r\n[limits]\r\njson_depth = 9\r\n")
            .unwrap();
    assert_eq!((config.upstream.command[0].as_str(), config.limits.json_depth), ("é", 9));
    assert_eq!((config.listen.as_str(), config.limits.request_bytes), ("127.0.0.1:8080", 8 << 20));
}

#[test]
fn a_mistake_in_the_file_is_reported_with_its_line_and_key() {
    let error = from_file("[upstream]\n\nulr = 'http://h/?key=hunter2'\n").unwrap_err().to_string();
    assert!(
        error.contains("line 3") && error.contains("ulr") && !error.contains("hunter2"),
        "{error}"
    );
}
