use std::{io, process::Command};

use ig_client::transport::{HttpTransport, Transport, http, parse_url};
use ig_client::{Client, ToolCall};
use opentelemetry_proto::tonic::common::v1::{KeyValue, any_value::Value};
use serde_json::json;
use tokio::net::TcpListener;

use crate::collector::Collector;
use crate::harness::{Server, User};
use crate::serve::TOOL_SERVER;

const ENDPOINT: &str = "OTEL_EXPORTER_OTLP_ENDPOINT";
const TRACES_ENDPOINT: &str = "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT";

/// Stops the gateway as a service manager would, and returns its log since start-up.
fn stop(mut server: Server) -> String {
    let pid = server.child.id().to_string();
    assert!(Command::new("sh").args(["-c", "kill $0", &pid]).status().unwrap().success());
    let log = io::read_to_string(server.child.stderr.take().unwrap()).unwrap();
    assert!(server.child.wait().unwrap().success(), "{log}");
    log
}

fn texts(attributes: &[KeyValue]) -> Vec<String> {
    let text = |it: &KeyValue| match it.value.as_ref().and_then(|any| any.value.as_ref()) {
        Some(Value::StringValue(text)) => format!("{}={text}", it.key),
        other => panic!("{other:?}"),
    };
    attributes.iter().map(text).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_call_is_traced_over_tls_without_its_secrets_and_flushed_at_shutdown() {
    let collector = Collector::start().await;
    let user = User::new()
        .with(ENDPOINT, &collector.url)
        .with("SSL_CERT_FILE", collector.certificate.path().to_str().unwrap())
        // Only the shutdown can send the batch.
        .with("OTEL_BSP_SCHEDULE_DELAY", "3600000");
    let server = user.serve(TOOL_SERVER);
    let token = user.ok(&["mint", "--subject", "bot", "--tools", "http_post"]);
    let client = Client::new(&server.url).unwrap().with_token(token.as_str()).unwrap();
    let arguments = json!({"url": "secret-value", "body": "b"});
    let call = |tool| ToolCall::new(tool).arguments(&arguments).intent_prompt("secret-prompt");
    client.tool_call(call("http_post")).await.unwrap();
    client.tool_call(call("refund")).await.unwrap_err();
    let log = stop(server);
    assert!(log.lines().all(|line| line.starts_with("Finishing")), "{log}");

    let [batch] = &collector.take_batches()[..] else { panic!("not one batch") };
    let resource = texts(&batch.resource.as_ref().unwrap().attributes);
    assert!(resource.contains(&"service.name=igctl".into()), "{resource:?}");
    let everything = format!("{batch:?}");
    assert!(!everything.contains("secret-") && !everything.contains(&token), "{everything}");

    let spans = || batch.scope_spans.iter().flat_map(|scope| &scope.spans);
    let requests = spans().filter(|span| span.name == "request").map(|request| {
        let stages = spans().filter(|it| it.parent_span_id == request.span_id).map(|stage| {
            assert!(stage.trace_id == request.trace_id && stage.attributes.is_empty());
            stage.name.as_str()
        });
        [texts(&request.attributes).join(" "), stages.collect::<Vec<_>>().join(" ")]
    });
    let every_stage = "identity ladder caveats route intent provenance restore arguments destinations policy \
                       approval audit upstream protect";
    assert_eq!(
        requests.collect::<Vec<_>>(),
        [
            ["tool=http_post decision=allow stage=protect", every_stage],
            ["tool=refund decision=block stage=caveats", "identity ladder caveats"],
        ]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_collector_that_hangs_and_then_goes_away_fails_no_call_and_is_reported_once() {
    let silent = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let user = User::new()
        .with(TRACES_ENDPOINT, &format!("http://{}/spans", silent.local_addr().unwrap()))
        .with("OTEL_BSP_SCHEDULE_DELAY", "1")
        .with("OTEL_BSP_MAX_QUEUE_SIZE", "16");
    let (server, token) = (user.serve(TOOL_SERVER), user.ok(&["mint", "--subject", "bot"]));
    server.call(&token, "http_post").await.unwrap();
    let unanswered = silent.accept().await.unwrap();
    for _ in 0..10 {
        server.call(&token, "http_post").await.unwrap();
    }
    drop(unanswered);
    tokio::spawn(async move { while silent.accept().await.is_ok() {} });
    let log = stop(server);
    assert_eq!(log.matches("cannot export traces").count(), 1, "{log}");
}

#[test]
fn an_endpoint_that_is_no_url_stops_start_up() {
    let serve = [&["serve", "--listen", "127.0.0.1:0", "--"], TOOL_SERVER].concat();
    User::new().with(ENDPOINT, "127.0.0.1:4318").fails(&serve, 1, "OTLP_ENDPOINT: ");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_call_joins_its_callers_trace_under_the_chosen_service_name() {
    let collector = Collector::start().await;
    let user = User::new()
        .with(ENDPOINT, &collector.url)
        .with("SSL_CERT_FILE", collector.certificate.path().to_str().unwrap())
        .with("OTEL_BSP_SCHEDULE_DELAY", "3600000")
        .with("OTEL_RESOURCE_ATTRIBUTES", "service.name=loses")
        .with("OTEL_SERVICE_NAME", "edge");
    let server = user.serve(TOOL_SERVER);
    let token = user.ok(&["mint", "--subject", "bot"]);
    let url = parse_url(&format!("{}/v1/mcp", server.url)).unwrap();
    let parent = |byte: &str, flags| format!("00-{}-{}-{flags}", byte.repeat(16), byte.repeat(8));
    for (header, meta) in [
        (parent("01", "01"), json!({})),
        (parent("01", "01"), json!({"traceparent": parent("02", "01")})),
        // The caller does not keep this trace, so the gateway exports nothing of it.
        (parent("03", "00"), json!({})),
        ("nonsense".into(), json!({})),
    ] {
        let params = json!({"name": "http_post", "_meta": meta});
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
        let request = http::Request::post(&url)
            .header("authorization", format!("Bearer {token}"))
            .header("traceparent", header)
            .body(body.to_string().into());
        HttpTransport::for_url(&url).unwrap().send(request.unwrap()).await.unwrap();
    }
    stop(server);

    let [batch] = &collector.take_batches()[..] else { panic!("not one batch") };
    let resource = texts(&batch.resource.as_ref().unwrap().attributes);
    assert!(resource.contains(&"service.name=edge".into()), "{resource:?}");
    let spans = || batch.scope_spans.iter().flat_map(|scope| &scope.spans);
    let requests: Vec<_> = spans().filter(|span| span.name == "request").collect();
    let parents: Vec<_> = requests.iter().map(|span| span.parent_span_id.clone()).collect();
    assert_eq!(parents, [vec![1; 8], vec![2; 8], Vec::new()]);
    assert!(requests[0].trace_id == [1; 16] && requests[1].trace_id == [2; 16]);
    assert!(spans().any(|span| span.name == "upstream" && span.trace_id == [2; 16]));
}
