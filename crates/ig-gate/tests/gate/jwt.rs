//! The JWT plugin, on tokens that PyJWT made (`xtask/interop/make_jwts.py`).

use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use axum::{Router, routing::get};
use http::StatusCode;
use ig_gate::jwt::{JwtAuth, JwtError, Keys};
use ig_gate::*;

use crate::doubles::Log;

static MADE: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("pyjwt.json")).unwrap());
const ALGORITHMS: [&str; 5] = ["HS256", "RS256", "ES256", "ES384", "EdDSA"];
const NEVER: Duration = Duration::from_hours(1000);

fn made(group: &str, name: &str) -> &'static str {
    MADE[group][name].as_str().unwrap()
}

fn all_in(group: &str) -> impl Iterator<Item = (&'static String, &'static str)> {
    MADE[group].as_object().unwrap().iter().map(|(name, text)| (name, text.as_str().unwrap()))
}

fn jwks(algorithms: &[&str]) -> String {
    json!({"keys": Vec::from_iter(algorithms.iter().map(|name| &MADE["jwk"][name]))}).to_string()
}

fn auth(keys: Keys) -> JwtAuth {
    JwtAuth::new("issuer", "shop", keys).unwrap()
}

async fn accepts(auth: &JwtAuth, algorithm: &str) -> bool {
    auth.verify(made("good", algorithm)).await.is_some()
}

async fn from_file(json: &str) -> Result<Keys, JwtError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, json).unwrap();
    Keys::jwks_file(file.path()).await
}

/// An issuer on loopback.
struct Issuer {
    url: String,
    serves: Arc<Mutex<(StatusCode, String)>>,
    fetches: Log,
}

impl Issuer {
    async fn start(algorithms: &[&str]) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/jwks", listener.local_addr().unwrap());
        let issuer = Self {
            url,
            serves: Arc::new(Mutex::new((StatusCode::OK, jwks(algorithms)))),
            fetches: Log::default(),
        };
        let serves = issuer.serves.clone();
        let fetches = issuer.fetches.clone();
        let answer = async move || {
            fetches.note("fetch");
            let (status, body) = serves.lock().unwrap().clone();
            if status == StatusCode::GATEWAY_TIMEOUT {
                tokio::time::sleep(Duration::from_millis(200)).await;
            }
            (status, body)
        };
        tokio::spawn(
            axum::serve(listener, Router::new().route("/jwks", get(answer))).into_future(),
        );
        issuer
    }

    fn serve(&self, status: u16, body: String) {
        *self.serves.lock().unwrap() = (status.try_into().unwrap(), body);
    }

    async fn keys(&self) -> Keys {
        Keys::jwks_url(&self.url).await.unwrap()
    }
}

#[tokio::test]
async fn a_secret_or_a_pem_verifies_its_own_algorithm_and_no_other() {
    for own in ALGORITHMS {
        let auth = auth(match own {
            "HS256" => Keys::secret(MADE["secret"].as_str().unwrap()).unwrap(),
            _ => Keys::pem(&format!("\u{feff}{}", made("pem", own).replace('\n', "\r\n"))).unwrap(),
        });
        for algorithm in ALGORITHMS {
            assert_eq!(accepts(&auth, algorithm).await, algorithm == own, "{algorithm} with {own}");
        }
        assert_eq!(auth.verify(made("bad", "public key as secret")).await, None);
    }
}

#[tokio::test]
async fn every_good_token_passes_and_every_bad_one_fails_also_the_second_time() {
    let auth = auth(from_file(&jwks(&ALGORITHMS)).await.unwrap());
    for _ in 0..2 {
        for (name, token) in all_in("good").chain(all_in("also_good")) {
            let principal =
                Principal::from_claims(auth.verify(&format!("Bearer {token}")).await.expect(name));
            assert!(principal.unwrap().has_scope("write"), "{name}");
        }
        for (name, token) in all_in("bad") {
            assert_eq!(auth.verify(token).await, None, "{name}");
        }
    }
}

#[tokio::test]
async fn no_damaged_token_passes() {
    let auth = auth(from_file(&jwks(&ALGORITHMS)).await.unwrap());
    let token = made("good", "EdDSA");
    assert!(accepts(&auth, "EdDSA").await);
    for (at, character) in token.char_indices() {
        let (before, from) = token.split_at(at);
        let changed = format!(
            "{before}{}",
            from.replacen(character, if character == 'A' { "B" } else { "A" }, 1)
        );
        assert_eq!((auth.verify(&changed).await, auth.verify(before).await), (None, None), "{at}");
    }
}

#[tokio::test]
async fn a_remembered_token_still_expires() {
    let lenient = auth(Keys::pem(made("pem", "ES256")).unwrap()).leeway(Duration::MAX);
    assert!(lenient.verify(made("bad", "expired")).await.is_some());
    assert_eq!(lenient.leeway(Duration::ZERO).verify(made("bad", "expired")).await, None);
}

#[tokio::test]
async fn weak_or_mistaken_keys_fail_at_start_up() {
    assert_eq!(Keys::secret([1; 31]).unwrap_err(), JwtError::ShortSecret(31));
    for before in ["", "\u{feff}", "subject=CN = x\n"] {
        assert!(Keys::secret([before, made("pem", "RS256")].concat()).is_err());
    }
    let private = made("pem", "ES256").replace("PUBLIC", "PRIVATE");
    let others = [("private", private.as_str()), ("not an RSA", "junk")];
    for (reason, pem) in
        all_in("unusable_pem").map(|(name, pem)| (name.as_str(), pem)).chain(others)
    {
        assert!(Keys::pem(pem).unwrap_err().to_string().contains(reason), "{reason}");
    }
    assert_eq!(
        JwtAuth::new("issuer", "", Keys::secret([1; 32]).unwrap()).unwrap_err(),
        JwtError::NoIssuerOrAudience
    );

    let marked = |mark: &str| jwks(&["RS256"]).replace(r#""kid""#, &format!(r#"{mark},"kid""#));
    for json in [marked(r#""use":"enc""#), marked(r#""alg":"HS256""#), jwks(&[]), "<html>".into()] {
        assert!(from_file(&json).await.is_err(), "{json}");
    }
    assert!(
        Keys::jwks_url("http://issuer.invalid/jwks")
            .await
            .unwrap_err()
            .to_string()
            .contains("https")
    );
}

#[tokio::test]
async fn a_secret_at_a_url_is_not_used() {
    let auth = auth(Issuer::start(&ALGORITHMS).await.keys().await);
    assert!(accepts(&auth, "RS256").await && !accepts(&auth, "HS256").await);
}

#[tokio::test]
async fn an_unknown_kid_fetches_the_new_keys_once_and_a_removed_key_leaves_the_cache() {
    let issuer = Issuer::start(&["RS256"]).await;
    let auth = auth(issuer.keys().await.min_pause(NEVER));
    assert!(accepts(&auth, "RS256").await);

    issuer.serve(200, jwks(&["ES256"]));
    assert_eq!(tokio::join!(accepts(&auth, "ES256"), accepts(&auth, "ES256")), (true, true));
    for unknown in ["RS256", "EdDSA"].repeat(20) {
        assert!(!accepts(&auth, unknown).await);
    }
    assert_eq!(issuer.fetches.take().len(), 2);
}

#[tokio::test]
async fn old_keys_survive_a_failed_fetch_and_go_once_the_issuer_withdraws_them() {
    let damaged = jwks(&["RS256"]).replace(r#""n":""#, r#""n":"!"#);
    let too_long = jwks(&[]) + &" ".repeat(2 << 20);
    for (status, body) in [
        (500, jwks(&[])),
        (302, jwks(&[])),
        (200, "<html>".into()),
        (200, damaged),
        (200, too_long),
    ] {
        let issuer = Issuer::start(&["RS256"]).await;
        let auth = auth(issuer.keys().await.max_age(Duration::ZERO));
        issuer.serve(status, body);
        for _ in 0..2 {
            assert!(accepts(&auth, "RS256").await, "{status}");
        }
        assert!(issuer.fetches.take().len() >= 2);

        issuer.serve(200, jwks(&[]));
        let withdrawn = async {
            while accepts(&auth, "RS256").await {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        };
        tokio::time::timeout(Duration::from_secs(30), withdrawn).await.unwrap();
    }
}

#[tokio::test]
async fn callers_that_wait_for_a_slow_issuer_share_one_fetch() {
    let issuer = Issuer::start(&["RS256"]).await;
    let auth = auth(issuer.keys().await.min_pause(Duration::ZERO));
    issuer.serve(504, String::new());
    let ask = || accepts(&auth, "ES256");
    assert_eq!(tokio::join!(ask(), ask(), ask()), (false, false, false));
    assert_eq!(issuer.fetches.take().len(), 2);
}

#[tokio::test]
async fn a_modulus_with_a_leading_zero_works() {
    let mut jwk = MADE["jwk"]["RS256"].clone();
    let modulus = ig_core::base64url::decode(jwk["n"].as_str().unwrap()).unwrap();
    jwk["n"] = ig_core::base64url::encode([&[0], &modulus[..]].concat()).into();
    assert!(
        accepts(&auth(from_file(&json!({"keys": [jwk]}).to_string()).await.unwrap()), "RS256")
            .await
    );
}

#[tokio::test]
async fn a_key_set_is_fetched_without_a_tokio_runtime() {
    let issuer = Issuer::start(&["ES256"]).await;
    let url = issuer.url.clone();
    let (sender, receiver) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || sender.send(pollster::block_on(Keys::jwks_url(&url))));
    let auth = auth(receiver.await.unwrap().unwrap());
    assert!(accepts(&auth, "ES256").await);
}

#[tokio::test]
async fn an_unknown_key_is_an_outage_only_while_the_issuer_is_down() {
    let issuer = Issuer::start(&["RS256"]).await;
    let auth = auth(issuer.keys().await.min_pause(Duration::ZERO));
    let of_new_key = made("good", "ES256");
    assert_eq!(auth.try_verify(of_new_key).await.unwrap(), None);

    issuer.serve(500, String::new());
    assert!(auth.try_verify(of_new_key).await.is_err());
    assert!(auth.try_verify(made("good", "RS256")).await.unwrap().is_some());
    let forged = format!("{}AAAA", made("good", "RS256"));
    assert_eq!(auth.try_verify(&forged).await.unwrap(), None);

    issuer.serve(200, jwks(&["RS256", "ES256"]));
    assert!(auth.try_verify(of_new_key).await.unwrap().is_some());
}

#[tokio::test]
async fn an_rsa_key_that_names_its_algorithm_verifies_no_other() {
    let named = jwks(&["RS256"]).replace(r#""kid""#, r#""alg":"PS256","kid""#);
    let auth = auth(from_file(&named).await.unwrap());
    assert!(auth.check(made("also_good", "PS256")).await.is_ok());
    assert!(!accepts(&auth, "RS256").await);
}

#[tokio::test]
async fn a_refusal_says_which_check_failed() {
    let auth = auth(from_file(&jwks(&ALGORITHMS)).await.unwrap());
    for (name, reason) in [
        ("no aud", "no usable `aud`"),
        ("exp as text", "no usable `exp`"),
        ("other iss", r#"is "issuer/", and the issuer is set to "issuer""#),
        ("other client_id", r#"for "other", and the audience is set to "shop""#),
        ("expired", "it expired"),
        ("nbf in the future", "check the clocks"),
        ("other key", "signature"),
        ("another's kid", r#"algorithm ES256 and the kid "RS256""#),
        ("no algorithm", "not a signed JWT"),
    ] {
        let refusal = auth.check(made("bad", name)).await.unwrap_err().to_string();
        assert!(refusal.contains(reason), "{name}: {refusal}");
    }
}

#[tokio::test]
async fn the_keys_are_found_from_the_issuer_alone() {
    let keys = Issuer::start(&["ES256"]).await;
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    let mut routes = Router::new();
    for (issuer, path) in [
        ("/openid/", "/openid/.well-known/openid-configuration"),
        ("/oauth", "/.well-known/oauth-authorization-server/oauth"),
    ] {
        let metadata = json!({"issuer": format!("{origin}{issuer}"), "jwks_uri": keys.url});
        routes = routes.route(path, get(metadata.to_string()));
    }
    tokio::spawn(axum::serve(listener, routes).into_future());

    for issuer in ["/openid/", "/oauth"] {
        let found = Keys::discover(&format!("{origin}{issuer}")).await.unwrap();
        assert!(accepts(&auth(found), "ES256").await, "{issuer}");
    }
    for (issuer, reason) in [("/openid", "calls itself"), ("/none", "openid-configuration")] {
        let error = Keys::discover(&format!("{origin}{issuer}")).await.unwrap_err();
        assert!(error.to_string().contains(reason), "{error}");
    }
}
