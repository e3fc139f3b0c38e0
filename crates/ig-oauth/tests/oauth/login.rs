use axum::http::StatusCode;
use ig_core::{KeyRing, MasterKey};
use ig_mcp::client::UpstreamError;
use ig_oauth::{Account, LocalLogin, Logout, OAuthConfig, Redirect, state_in};
use serde_json::{Value, json};

use crate::mock::{CALLBACK, Mock, call, log_in};

#[tokio::test]
async fn a_running_pool_follows_a_login_and_a_logout() {
    let mock = Mock::start().await;
    let pool = mock.pool(mock.account());
    assert!(matches!(call(&pool).await, Err(UpstreamError::NeedsLogin(_))));
    log_in(&mock.account()).await.unwrap();
    assert_eq!(call(&pool).await.unwrap(), "access-1");

    assert!(matches!(mock.account().log_out().await.unwrap(), Logout::Revoked));
    assert_eq!(mock.behaviour().revoked, ["refresh-1"]);
    tokio::time::sleep(ig_oauth::Access::MAX_DELAY).await;
    assert!(matches!(call(&pool).await, Err(UpstreamError::NeedsLogin(_))));
    assert!(matches!(mock.account().log_out().await.unwrap(), Logout::NotLoggedIn));
}

#[tokio::test]
async fn a_login_serves_no_other_url_or_person() {
    let mock = Mock::start().await;
    let server = mock.server("/mcp", json!({}));
    log_in(&Account::personal(&server, "ada")).await.unwrap();
    assert!(Account::personal(&server, "ada").status().await.unwrap().is_some());
    let moved = mock.server("/other", json!({}));
    for other in
        [mock.account(), Account::personal(&server, "bo"), Account::personal(&moved, "ada")]
    {
        assert_eq!(other.status().await.unwrap(), None);
    }
    assert_eq!(Account::all(&server).await.unwrap().len(), 1);
    assert!(Account::all(&moved).await.unwrap().is_empty());

    let pending =
        Account::personal(&server, "ada").begin_login(Redirect::to(CALLBACK)).await.unwrap();
    let query = format!("code=c&state={}", pending.state().expose());
    assert!(Account::personal(&server, "bo").finish_login(pending, &query).await.is_err());
}

#[tokio::test]
async fn a_registration_is_used_again_unless_its_last_login_came_to_nothing() {
    let mock = Mock::start().await;
    log_in(&mock.account()).await.unwrap();
    log_in(&mock.account()).await.unwrap();
    assert_eq!(mock.behaviour().registrations.len(), 1);
    assert_eq!(mock.behaviour().registrations[0]["scope"], "read");
    mock.account().begin_login(Redirect::to(CALLBACK)).await.unwrap();
    log_in(&mock.account()).await.unwrap();
    assert_eq!(mock.behaviour().token_requests[2]["client_id"], "client-2");
}

#[tokio::test]
async fn a_clients_secret_goes_to_no_other_issuer() {
    let mock = Mock::start().await;
    let mut config = json!({"client_id": "ours", "client_secret": "s3cret-value"});
    log_in(&Account::shared(&mock.server("/mcp", config.clone()))).await.unwrap();
    mock.behaviour().tenant = "/other";
    let error = log_in(&Account::shared(&mock.server("/mcp", config.clone()))).await.unwrap_err();
    assert!(error.to_string().contains("set oauth.issuer"), "{error}");

    config["issuer"] = json!(mock.url);
    let error = log_in(&Account::shared(&mock.server("/mcp", config.clone()))).await.unwrap_err();
    assert!(error.to_string().contains("but its oauth.issuer is"), "{error}");
    assert_eq!(mock.behaviour().token_requests.len(), 1);

    config["issuer"] = json!(format!("{}/other", mock.url));
    log_in(&Account::shared(&mock.server("/mcp", config))).await.unwrap();
}

#[tokio::test]
async fn metadata_that_cannot_be_used_is_refused_with_its_reason() {
    for (member, value, reason) in [
        ("code_challenge_methods_supported", Value::Null, "supports PKCE"),
        ("code_challenge_methods_supported", json!(["plain"]), "PKCE with S256"),
        ("authorization_endpoint", json!("file:///etc/passwd"), "is not an https URL"),
        ("registration_endpoint", Value::Null, "set the server's oauth.client_id"),
        ("issuer", json!("x\u{1b}[2J"), r"another issuer, x\u001b[2J"),
    ] {
        let mock = Mock::start().await;
        mock.behaviour().metadata = vec![(member, value)];
        let error = log_in(&mock.account()).await.unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}

#[tokio::test]
async fn an_answer_that_is_not_for_this_login_sends_no_code() {
    let mock = Mock::start().await;
    let account = mock.account();
    for (query, reason) in [
        ("code=c&state=other", "another login"),
        ("code=c&code=d&state=STATE", "repeats a parameter"),
        ("error=call_us&iss=https://other.test&state=STATE", "another authorization server"),
        ("error=access_denied&error_description=No+way&state=STATE", "access_denied (No way)"),
        ("state=STATE", "has no code"),
    ] {
        let pending = account.begin_login(Redirect::to(CALLBACK)).await.unwrap();
        let query = query.replace("STATE", pending.state().expose());
        let error = account.finish_login(pending, &query).await.unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
    assert!(mock.behaviour().token_requests.is_empty());
}

#[tokio::test]
async fn the_odd_answers_of_real_providers_are_understood() {
    let mock = Mock::start().await;
    mock.behaviour().token_members = vec![
        ("expires_in", json!("3599")),
        ("scope", json!(["read"])),
        ("token_type", Value::Null),
        ("refresh_token", json!("")),
    ];
    log_in(&mock.account()).await.unwrap();
    assert!(mock.account().status().await.unwrap().unwrap().ends_at.is_some());

    let body = json!({"error": "bad_code", "error_description": "s3cret-value is wrong"});
    mock.behaviour().token_failure = Some((StatusCode::OK, body));
    let config = json!({"client_id": "ours", "client_secret": "s3cret-value"});
    let error = log_in(&Account::shared(&mock.server("/mcp", config))).await.unwrap_err();
    assert!(error.to_string().ends_with("bad_code (... is wrong)"), "{error}");
}

#[tokio::test]
async fn the_address_that_a_browser_elsewhere_ended_at_can_be_pasted() {
    let mock = Mock::start().await;
    let login = LocalLogin::begin(&mock.account()).await.unwrap();
    let state = state_in(login.link().split_once('?').unwrap().1).unwrap();
    let address = format!(" {CALLBACK}?code=c&state={}\r", state.expose());
    login.finish(async { address.into() }).await.unwrap();
    assert_eq!(mock.account().status().await.unwrap().unwrap().scopes, ["read"]);
}

#[test]
fn a_setting_that_cannot_work_is_named() {
    for (config, setting) in [
        (json!({"grant": "client_credentials", "client_id": "a"}), "client_secret"),
        (json!({"client_secret": "s"}), "client_id"),
        (json!({"client_id": "a", "private_key": "key.pem"}), "private_key"),
        (json!({"client_metadata_url": "https://a.test"}), "client_metadata_url"),
        (json!({"scopes": ["read write"]}), "scopes"),
        (json!({"authorization_params": {"state": "x"}}), "may not set state"),
        (json!({"allow_addresses": ["intranet"]}), "allow_addresses"),
    ] {
        let error = serde_json::from_value::<OAuthConfig>(config).unwrap().check().unwrap_err();
        assert!(error.to_string().contains(setting), "{error}");
    }
}

#[tokio::test]
async fn a_place_that_cannot_be_used_does_not_end_discovery() {
    let mock = Mock::start().await;
    mock.behaviour().challenge = r#", resource_metadata="ftp://inner/metadata""#;
    log_in(&mock.account()).await.unwrap();

    mock.behaviour().metadata = vec![("scopes_supported", json!("read"))];
    let error = log_in(&mock.account()).await.unwrap_err().to_string();
    assert!(error.contains("is malformed"), "{error}");
}

#[tokio::test]
async fn other_scopes_do_not_free_a_secret_from_its_issuer() {
    let mock = Mock::start().await;
    let mut config = json!({"grant": "client_credentials", "client_id": "a", "client_secret": "s"});
    Account::shared(&mock.server("/mcp", config.clone())).log_in_as_client().await.unwrap();
    mock.behaviour().tenant = "/other";
    config["scopes"] = json!(["write"]);
    let error = Account::shared(&mock.server("/mcp", config)).log_in_as_client().await.unwrap_err();
    assert!(error.to_string().contains("set oauth.issuer"), "{error}");
}

#[tokio::test]
async fn a_login_outlasts_the_key_that_it_was_stored_under() {
    let mut mock = Mock::start().await;
    log_in(&mock.account()).await.unwrap();
    let old = mock.keys.current().clone();
    let new = MasterKey::generate().unwrap();
    mock.keys = KeyRing::from(new.clone()).with_previous(old);
    ig_oauth::reseal(&mock.keeper()).await.unwrap();
    mock.keys = new.into();
    assert!(mock.account().status().await.unwrap().is_some());
}
