//! What `OpenId` makes of a provider's answers, the bad ones included.
#![cfg(test)]

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::http::header::{COOKIE, LOCATION, SET_COOKIE};
use axum::http::{HeaderMap, Uri};
use axum::routing::{get, post};
use axum::{Json, Router};
use ig_core::{MasterKey, base64url, crypto::hmac_sha256, system::unix_seconds};
use ig_signin::{Login, LoginError, OpenId, OpenIdConfig};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use url::Url;

const SECRET: &str = "a made-up secret that also signs the ID tokens";
const RETURN_TO: &str = "https://gate.example/back";

/// A provider that answers every code with the ID token that it was last given.
struct Provider {
    issuer: String,
    id_token: Arc<Mutex<String>>,
    openid: OpenId,
}

/// A browser that has been sent to the provider.
struct Browser {
    asked: HashMap<String, String>,
    headers: HeaderMap,
}

impl Provider {
    async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let issuer = format!("http://{}", listener.local_addr().unwrap());
        let metadata = json!({
            "issuer": issuer,
            "authorization_endpoint": format!("{issuer}/authorize"),
            "token_endpoint": format!("{issuer}/token"),
            "userinfo_endpoint": format!("{issuer}/me"),
            "jwks_uri": format!("{issuer}/keys"),
            "scopes_supported": ["openid", "email"],
            "response_types_supported": ["code"],
            "subject_types_supported": ["public"],
            "id_token_signing_alg_values_supported": ["HS256", "none"],
        });
        let id_token = Arc::new(Mutex::new(String::new()));
        let next = Arc::clone(&id_token);
        let tokens = async move || {
            Json(json!({"access_token": "a", "token_type": "Bearer", "id_token": *next}))
        };
        // Cognito and Auth0 have sent these types.
        let user_info = json!({
            "sub": "u1",
            "groups": ["from user info"],
            "email_verified": "true",
            "updated_at": "1700000000",
        });
        let routes = Router::new()
            .route("/.well-known/openid-configuration", get(Json(metadata)))
            .route("/keys", get(Json(json!({"keys": []}))))
            .route("/me", get(Json(user_info)))
            .route("/token", post(tokens));
        tokio::spawn(axum::serve(listener, routes).into_future());

        let mut config = OpenIdConfig::default();
        config.issuer.clone_from(&issuer);
        config.client_id = "gateway".into();
        config.client_secret = Some(SECRET.into());
        let keys = MasterKey::generate().unwrap().into();
        let openid = OpenId::new(&config, &"https://gate.example".parse().unwrap(), &keys).unwrap();
        Self { issuer, id_token, openid }
    }

    async fn begin(&self) -> Browser {
        let response = self.openid.begin(RETURN_TO, &"kept").await.unwrap();
        let header = |name| response.headers()[name].to_str().unwrap();
        let asked = Url::parse(header(LOCATION)).unwrap().query_pairs().into_owned().collect();
        let (cookie, _attributes) = header(SET_COOKIE).split_once(';').unwrap();
        Browser { asked, headers: HeaderMap::from_iter([(COOKIE, cookie.parse().unwrap())]) }
    }

    /// Prepares a good ID token for `browser`, but with `changes`, signed under `secret`.
    fn will_send(&self, browser: &Browser, changes: &Value, secret: &str) {
        let mut claims = json!({
            "iss": self.issuer,
            "aud": "gateway",
            "sub": "u1",
            "email": "ada@corp.example",
            "groups": ["support"],
            "nonce": browser.asked["nonce"],
            "iat": unix_seconds(),
            "exp": unix_seconds() + 600,
        });
        claims.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        let header = json!({"alg": if secret.is_empty() { "none" } else { "HS256" }});
        let signed = [header, claims].map(|part| base64url::encode(part.to_string())).join(".");
        let signature = hmac_sha256(secret.as_bytes(), signed.as_bytes());
        *self.id_token.lock().unwrap() =
            format!("{signed}.{}", base64url::encode(signature.expose()));
    }

    async fn log_in(&self, changes: &Value, secret: &str) -> Result<Login<String>, LoginError> {
        let browser = self.begin().await;
        self.will_send(&browser, changes, secret);
        self.openid.finish(RETURN_TO, &browser.headers, &browser.way_back("")).await
    }
}

impl Browser {
    fn way_back(&self, more: &str) -> Uri {
        format!("/back?code=c&state={}{more}", self.asked["state"]).parse().unwrap()
    }
}

#[tokio::test]
async fn it_asks_with_pkce_and_only_for_scopes_that_are_offered() {
    let asked = Provider::start().await.begin().await.asked;
    assert_eq!(asked["scope"], "openid email");
    assert_eq!(asked["code_challenge_method"], "S256");
    assert_eq!(asked["redirect_uri"], "https://gate.example/oauth/callback");
}

#[tokio::test]
async fn groups_come_from_the_id_token_or_else_from_the_same_persons_user_info() {
    let provider = Provider::start().await;
    let login = provider.log_in(&json!({}), SECRET).await.unwrap();
    assert_eq!(login.person.name, "ada@corp.example");
    assert_eq!(login.person.groups, ["support"]);
    assert_eq!(login.data, "kept");

    let mut claims = json!({"groups": null});
    let login = provider.log_in(&claims, SECRET).await.unwrap();
    assert_eq!(login.person.groups, ["from user info"]);

    claims["sub"] = "u2".into();
    let error = provider.log_in(&claims, SECRET).await.unwrap_err();
    assert!(error.to_string().contains("user info"), "{error}");
}

#[tokio::test]
async fn claims_are_read_as_auth0_and_cognito_spell_them() {
    let claims = json!({"updated_at": "2026-05-04T03:02:01.000Z", "email_verified": "true"});
    Provider::start().await.log_in(&claims, SECRET).await.unwrap();
}

#[tokio::test]
async fn an_id_token_that_is_not_for_this_attempt_signs_nobody_in() {
    let provider = Provider::start().await;
    for (changes, secret) in [
        (json!({}), "another secret"),
        (json!({}), ""),
        (json!({"nonce": "another"}), SECRET),
        (json!({"iss": "https://other.example"}), SECRET),
        (json!({"aud": "other"}), SECRET),
        (json!({"aud": ["gateway", "other"]}), SECRET),
        (json!({"aud": ["gateway", "other"], "azp": "other"}), SECRET),
        (json!({"exp": unix_seconds() - 600}), SECRET),
    ] {
        let error = provider.log_in(&changes, secret).await.unwrap_err();
        assert!(error.to_string().starts_with("the ID token"), "{changes}: {error}");
    }
    let shared = json!({"aud": ["gateway", "other"], "azp": "gateway"});
    assert!(provider.log_in(&shared, SECRET).await.is_ok());
}

#[tokio::test]
async fn a_login_finishes_only_in_its_browser_at_its_route_and_from_its_issuer() {
    let provider = Provider::start().await;
    let browser = provider.begin().await;
    let other = provider.begin().await;
    provider.will_send(&browser, &json!({}), SECRET);
    let finish = async |route: &str, headers: &HeaderMap, more: &str| {
        provider.openid.finish::<String>(route, headers, &browser.way_back(more)).await
    };
    let in_other_browser = finish(RETURN_TO, &other.headers, "").await;
    assert!(matches!(in_other_browser, Err(LoginError::NotBegunHere)));
    let at_other_route = finish("https://gate.example/other", &browser.headers, "").await;
    assert!(matches!(at_other_route, Err(LoginError::NotBegunHere)));
    let from_other_issuer = finish(RETURN_TO, &browser.headers, "&iss=https://other.example").await;
    assert!(matches!(from_other_issuer, Err(LoginError::Provider(_))));
    assert!(finish(RETURN_TO, &browser.headers, "").await.is_ok());
    let replayed = finish(RETURN_TO, &browser.headers, "").await;
    assert!(matches!(replayed, Err(LoginError::NotBegunHere)));
}
