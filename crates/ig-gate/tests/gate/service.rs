//! Manifests, dispatch, bindings and quotas.

use ig_gate::*;

use crate::doubles::*;

async fn call(service: &AgentService, tool: &str, params: Value) -> Value {
    json_of(&service.handle_tool_call(tool, params, &RequestContext::default()).await)
}

fn open_cart() -> AgentService {
    serving(Cart::default(), CallPolicy::Anonymous).build().unwrap()
}

#[test]
fn the_manifest_leaves_out_closed_and_malformed_surfaces() {
    let metadata = json!([
        {"tag": "open", "actions": {"go": {"n": "number"}}, "describes": "passed over", "extract": {"call": "verified"}},
        {"tag": "closed", "actions": {"go": {}}, "extract": {"call": "none"}},
        {"tag": "malformed", "actions": {"go": {}}, "extract": "verified"},
        {"tag": "null", "actions": {"go": {}}, "extract": null},
    ]);
    let mut metadata: Vec<AgentMetadata> = serde_json::from_value(metadata).unwrap();
    let twice = r#"{"tag": "twice", "extract": {"call": "none", "call": "anonymous"}}"#;
    metadata.push(serde_json::from_str(twice).unwrap());
    let builder = AgentService::builder(BindingRegistry::default().view());
    let service = metadata.into_iter().fold(builder, AgentServiceBuilder::agent).build().unwrap();
    let entry =
        json!({"name": "open", "tag": "open", "inputs": {}, "actions": {"go": {"n": "number"}}});
    assert_eq!(serde_json::to_value(service.manifest()).unwrap(), json!({"tools": [entry]}));
}

#[test]
fn ambiguous_metadata_fails_at_start_up() {
    let with =
        |metadata| serving(Cart::default(), CallPolicy::None).agent(metadata).build().unwrap_err();
    assert_eq!(with(AgentMetadata::new("cart")), SetupError::Duplicate("cart".into()));
    assert_eq!(with(AgentMetadata::new("a/b")), SetupError::InvalidTag("a/b".into()));
    let twice = AgentMetadata::new("a").action("b", json!({})).state("b", json!({}));
    assert_eq!(with(twice), SetupError::Duplicate("a/b".into()));
}

#[tokio::test]
async fn params_become_arguments() {
    for (params, arguments) in
        [(json!(null), json!([])), (json!([1, 2]), json!([1, 2])), (json!({}), json!([{}]))]
    {
        assert_eq!(call(&open_cart(), "cart/add", params).await, json!({"result": arguments}));
    }
}

#[tokio::test]
async fn only_inputs_can_be_written_and_empty_params_write_nothing() {
    let service = open_cart();
    assert_eq!(call(&service, "cart/note", json!("gift")).await, json!({"result": "gift"}));
    assert_eq!(call(&service, "cart/total", json!(0)).await["jsonrpc"]["code"], -32602);
    for (tool, params) in
        [("cart/note", json!({})), ("cart/note", json!(null)), ("cart/total", json!({}))]
    {
        assert_eq!(call(&service, tool, params).await, json!({"result": "gift"}));
    }
}

#[tokio::test]
async fn a_malformed_name_and_a_failing_action_have_their_own_codes() {
    assert_eq!(call(&open_cart(), "cart", json!(null)).await["code"], 400);
    let panicked = call(&open_cart(), "cart/fail", json!(1)).await;
    assert_eq!(panicked["error"], "ACTION_FAILED: the tool panicked");
    let failed = call(&open_cart(), "cart/fail", json!(null)).await;
    assert_eq!(
        (&failed["code"], &failed["error"]),
        (&json!(500), &json!(r"ACTION_FAILED: out of\u000astock"))
    );
}

#[tokio::test]
async fn the_service_follows_the_registry() {
    let registry = BindingRegistry::default();
    let service = AgentService::builder(registry.view()).agent(cart_metadata()).build().unwrap();
    let ids =
        [1, 2].map(|total| registry.mount(Cart { signal: json!(total).into(), ..Cart::default() }));
    for (id, total) in ids.into_iter().zip([1, 2]) {
        assert_eq!(call(&service, "cart/total", json!(null)).await, json!({"result": total}));
        assert!(registry.dispose(id) && !registry.dispose(id));
    }
    assert_eq!(call(&service, "cart/total", json!(null)).await["code"], 404);
}

#[tokio::test]
async fn a_bindings_own_scope_or_limit_needs_a_principal_on_an_open_surface() {
    for cart in [
        Cart { scope: Some("buy"), ..Cart::default() },
        Cart { limit: Some("9/min"), ..Cart::default() },
    ] {
        let service = serving(cart, CallPolicy::Anonymous).auth(Auth::default()).build().unwrap();
        assert_eq!(call(&service, "cart/add", json!(null)).await["code"], 401);
    }
}

#[tokio::test]
async fn the_plugin_has_the_last_word_on_scopes() {
    let service =
        serving(Cart::default(), CallPolicy::scope("buy")).auth(Auth::default()).build().unwrap();
    let admin = RequestContext::with_jwt(r#"{"sub":"root","admin":true}"#);
    assert_eq!(service.authorize("cart/add", &Value::Null, &admin).await, Envelope::Authorized);
}

#[tokio::test]
async fn quota_goes_by_the_verified_subject_and_refusals_use_none() {
    let cart = Cart { limit: Some("2/min"), ..Cart::default() };
    let builder = serving(cart, CallPolicy::scope("buy")).auth(Auth::default());
    let service = builder.rate_limiter(InMemoryRateLimiter::default()).build().unwrap();
    for (number, (subject, scopes, tool, status)) in [
        ("a", "", "cart/add", 403),
        ("a", "buy", "cart/hidden", 404),
        ("a", "buy", "cart/total", 400),
        ("a", "buy", "cart/add", 200),
        ("a", "buy", "cart/note", 200),
        ("a", "buy", "cart/add", 429),
        ("b", "buy", "cart/add", 200),
    ]
    .into_iter()
    .enumerate()
    {
        let context = RequestContext {
            user_id: Some(number.to_string()),
            ..RequestContext::with_jwt(credential(subject, scopes))
        };
        assert_eq!(
            service.handle_tool_call(tool, json!(1), &context).await.status(),
            status,
            "{number}"
        );
    }
}

#[tokio::test]
async fn a_limiter_that_never_answers_is_an_outage() {
    struct Silent;

    #[async_trait]
    impl RateLimiter for Silent {
        async fn take(&self, _: RateSpec, _: RateKey<'_>) -> Result<RateOutcome, PluginError> {
            std::future::pending().await
        }
    }

    let builder = serving(Cart { limit: Some("1/min"), ..Cart::default() }, CallPolicy::Verified);
    let service = builder.auth(Auth::default()).rate_limiter(Silent).build().unwrap();
    let context = RequestContext::with_jwt(credential("a", ""));
    assert_eq!(service.authorize("cart/add", &Value::Null, &context).await.status(), 503);
}
