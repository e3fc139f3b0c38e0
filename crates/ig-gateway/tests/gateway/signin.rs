//! Sign-ins that begin with a JWT. Those that need a browser are checked by `cargo xtask interop`.

use ig_capability::Token;
use ig_client::{MemoryStore, MintRequest, SessionKey, ToolCall};
use ig_core::system::unix_seconds;
use ig_gateway::{Config, Gateway};
use serde_json::{Value, json};

use crate::harness::{Harness, JWT, json_of, jwt};
use crate::tool_server::ToolServer;

const PROFILES: &str = "
[[signin.profiles]]
name = 'bots'
groups = ['bots']
tools = ['read']
exchange = true
with_memory_signing_key = true

[[signin.profiles]]
name = 'payers'
groups = ['payers']
scopes = ['pay']
exchange = true
tools = ['*']

[[signin.profiles]]
name = 'staff'
groups = ['staff']
everyone = true
tools = ['*']
";

async fn start() -> Harness {
    // Nobody uses a browser, so any server can stand for the provider.
    let issuer = ToolServer::start().await.url;
    let settings = format!(
        "{JWT}public_url = 'https://gate.example'
         openid = {{ issuer = '{issuer}', client_id = 'gateway' }}
         tools.read.require_provenance = true
         {PROFILES}"
    );
    Harness::with_settings(&settings).await
}

async fn exchange(harness: &Harness, claims: Value) -> Value {
    let form = format!(
        "grant_type=urn:ietf:params:oauth:grant-type:token-exchange\
         &subject_token_type=urn:ietf:params:oauth:token-type:jwt&subject_token={}",
        jwt(claims)
    );
    json_of(&harness.send("POST /oauth/token", &[], form).await)
}

fn token_in(answer: &Value) -> Token {
    Token::decode(answer["access_token"].as_str().unwrap()).unwrap()
}

#[tokio::test]
async fn a_401_leads_to_the_gateways_own_metadata_whatever_host_was_asked_for() {
    let harness = start().await;
    let response = harness.send("GET /mcp", &[], "").await;
    let path = "/.well-known/oauth-protected-resource/mcp";
    let challenge = format!(r#"Bearer resource_metadata="https://gate.example{path}""#);
    assert_eq!(response.headers()["www-authenticate"], challenge);
    let metadata = json_of(&harness.send(&format!("GET {path}"), &[], "").await);
    assert_eq!(metadata["resource"], "https://gate.example/mcp");
    assert_eq!(metadata["authorization_servers"], json!(["https://gate.example"]));
}

#[tokio::test]
async fn a_memory_can_be_cited_with_a_later_token_of_its_sign_in_and_no_other() {
    let harness = start().await;
    let first =
        exchange(&harness, json!({"sub": "a", "groups": ["bots"], "exp": unix_seconds() + 60}))
            .await;
    let key = SessionKey::from_base64(first["memory_signing_key"].as_str().unwrap()).unwrap();
    let memory = MemoryStore::new(&token_in(&first).header().id, key);
    let entry = memory.write("a note").await.unwrap();

    let cite_as = async |subject: &str| {
        let token =
            token_in(&exchange(&harness, json!({"sub": subject, "groups": ["bots"]})).await);
        assert_ne!(token, token_in(&first));
        harness.client(&token).tool_call(ToolCall::new("read").memory(&memory, [&entry])).await
    };
    cite_as("a").await.unwrap();
    cite_as("b").await.unwrap_err();
}

#[tokio::test]
async fn a_jwt_is_exchanged_only_where_a_profile_says_so_and_with_its_scopes() {
    let harness = start().await;
    for group in ["others", "staff", "payers"] {
        let answer =
            exchange(&harness, json!({"sub": "a", "groups": [group], "scope": "read"})).await;
        assert!(answer["error_description"].as_str().unwrap().contains("no profile"), "{group}");
    }
    let answer =
        exchange(&harness, json!({"sub": "a", "groups": ["payers"], "scope": "pay"})).await;
    assert_eq!(answer["token_type"], "Bearer");
}

#[tokio::test]
async fn removing_the_table_stops_new_tokens() {
    let harness = start().await;
    let mut config: Config =
        toml::from_str(&format!("{JWT}upstream.url = '{}'", harness.tools.url)).unwrap();
    config.jwt_secret = Some("thirty-two bytes of made-up secret".into());
    harness.gateway.reload(&config).await.unwrap();
    let answer = exchange(&harness, json!({"sub": "a", "groups": ["bots"]})).await;
    assert!(answer["error_description"].as_str().unwrap().contains("no profile"));
}

#[tokio::test]
async fn an_admin_cannot_mint_a_token_that_speaks_for_a_person() {
    let issuer = Some("signin:https://id.example".into());
    let request = MintRequest { issuer, ..MintRequest::new("ada") };
    let error = Harness::start().await.admin().mint(&request).await.unwrap_err();
    assert!(error.to_string().contains("only from signing in"), "{error}");
}

#[tokio::test]
async fn a_mistake_in_the_settings_is_named() {
    let good = "upstream.command = ['server']
        public_url = 'https://gate.example'
        openid = { issuer = 'http://127.0.0.1', client_id = 'gateway' }
        signin.profiles = [{ name = 'p', groups = ['g'], tools = ['read'] }]";
    let check = async |text: &str| Gateway::check(&toml::from_str::<Config>(text).unwrap()).await;
    check(good).await.unwrap();
    for (old, new, reason) in [
        ("public_url =", "#", "needs public_url"),
        ("openid =", "#", "needs an [openid]"),
        ("https://gate.example", "https://gate.example/mcp", "with no path"),
        ("https://gate.example", "http://gate.example", "public_url: it must start with https"),
        ("http://127.0.0.1", "http://id.example", "openid.issuer: it must start with https"),
        ("'gateway'", "''", "openid.client_id"),
        ("groups = ['g'],", "", "say whom it is for"),
        ("['read']", "[]", "list its tools"),
        ("['read']", "['read[']", "read["),
        ("['read']", "['read'], arguments = [{ name = 'n' }]", "exactly one of"),
        ("['read']", "['read'], scopes = ['s']", "need exchange = true"),
    ] {
        let error = check(&good.replace(old, new)).await.unwrap_err().to_string();
        assert!(error.contains(reason), "{new}: {error}");
    }
}
