//! Filtered queries over more records than one block of the index holds.

use ig_client::{AuditEvent, AuditQuery};
use serde_json::{Value, json};

use crate::harness::{ADMIN_TOKEN, Harness, json_of};

/// Three full blocks and a tail.
const RECORDS: i64 = 13_000;

/// Adds records as the first release wrote them, one a second. The clock jumps back an hour at 9000.
fn fill(harness: &Harness, agents: &str) {
    harness.sql(&format!(
        "WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {RECORDS})
         INSERT OR REPLACE INTO audit_records SELECT n, json_object(
             'ts', strftime('%Y-%m-%dT%H:%M:%SZ', n - iif(n >= 9000, 3600, 0), 'unixepoch'),
             'decision', iif(n % 7 = 0, 'block', iif(n % 11 = 0, 'escalate', 'allow')),
             'check', iif(n % 100 = 1, '', 'upstream'),
             'tenant', iif(n % 2, 'a', 'b'),
             'agent_id', '{agents}' || (n % 300),
             'tool', iif(n IN (1, 4096, 4097, 12999), 'ra\"re', 'read'),
             'capability_token_id', 'child' || n,
             'root_capability_token_id', 'root' || (n / 1000)
         ), CAST('{agents}' || n AS BLOB) FROM numbers"
    ));
}

async fn get(harness: &Harness, bearer: &str, path: &str) -> Value {
    let headers = [("authorization", &*format!("Bearer {bearer}"))];
    json_of(&harness.send(&format!("GET /v1/admin/audit{path}"), &headers, "").await)
}

/// Every record, newest first. A query with no filter does not use the index.
async fn everything(harness: &Harness) -> Vec<AuditEvent> {
    let mut events: Vec<AuditEvent> = Vec::new();
    loop {
        let before_id = events.last().map(|oldest| oldest.id.cast_unsigned());
        let query = AuditQuery { before_id, limit: Some(1000), ..AuditQuery::default() };
        let page = harness.admin().audit(&query).await.unwrap();
        if page.is_empty() {
            return events;
        }
        events.extend(page);
    }
}

fn ids(reply: &Value) -> Vec<i64> {
    let events = reply["events"].as_array().unwrap_or_else(|| panic!("{reply}"));
    events.iter().map(|event| event["id"].as_i64().unwrap()).collect()
}

#[tokio::test]
async fn a_query_finds_and_counts_what_reading_every_record_would() {
    type Matches = fn(&AuditEvent) -> bool;
    let harness = Harness::start().await;
    fill(&harness, "bot");
    let all = everything(&harness).await;
    let cases: [(&str, Matches); 10] = [
        ("agent_id=bot7", |it| it.agent_id == "bot7"),
        ("agent_id=nobody", |_| false),
        ("tool=ra%22re", |it| it.tool == "ra\"re"),
        ("agent_id=bot7&tenant=b", |_| false),
        ("decision=block&tenant=a", |it| it.decision == "block" && it.tenant == "a"),
        ("jti=child4096", |it| it.id == 4096),
        ("jti=root4", |it| (4000..5000).contains(&it.id)),
        ("tenant=a&after_id=4090&before_id=4101", |it| {
            it.tenant == "a" && (4091..4101).contains(&it.id)
        }),
        ("from=1970-01-01T02:29:00Z", |it| *it.ts >= *"1970-01-01T02:29:00Z"),
        ("from=1970-01-01T01:00:00Z&to=1970-01-01T01:31:00Z&agent_id=bot0", |it| {
            ("1970-01-01T01:00:00Z"..="1970-01-01T01:31:00Z").contains(&&*it.ts)
                && it.agent_id == "bot0"
        }),
    ];
    for (query, matches) in cases {
        let expected: Vec<i64> = all.iter().filter(|it| matches(it)).map(|it| it.id).collect();
        let reply = get(&harness, ADMIN_TOKEN, &format!("?{query}&limit=1000&count=true")).await;
        assert_eq!(ids(&reply), expected[..expected.len().min(1000)], "{query}");
        assert_eq!(reply["total"], expected.len(), "{query}");
    }
    let second_page = get(&harness, ADMIN_TOKEN, "?tool=ra%22re&limit=2&offset=1").await;
    assert_eq!(ids(&second_page), [4097, 4096]);
}

#[tokio::test]
async fn the_histogram_counts_the_calls_of_the_admins_own_tenant() {
    let harness = Harness::start().await;
    fill(&harness, "bot");
    let path = "/histogram?from=1970-01-01T01:00:00Z&to=1970-01-01T03:00:00Z";
    let histogram = get(&harness, "admin-of-a", path).await;
    assert_eq!(histogram["step_seconds"], 120);

    let all = everything(&harness).await;
    let buckets = histogram["buckets"].as_array().unwrap();
    assert_eq!(buckets.len(), 61);
    for pair in buckets.windows(2) {
        let times = pair[0]["start"].as_str().unwrap()..pair[1]["start"].as_str().unwrap();
        let calls = all.iter().filter(|it| it.tenant == "a" && !it.check.is_empty());
        let calls: Vec<_> = calls.filter(|it| times.contains(&&*it.ts)).collect();
        for decision in ["allow", "block", "escalate"] {
            let expected = calls.iter().filter(|it| it.decision == decision).count();
            assert_eq!(pair[0][decision], expected, "{times:?} {decision}");
        }
    }
    assert_eq!(buckets[0]["block"], 9);
    assert_eq!(
        get(&harness, "admin-of-a", "/2").await,
        json!({"error": "there is no such record"})
    );
    assert_eq!(get(&harness, "admin-of-b", "/2").await["event"]["agent_id"], "bot2");
}

#[tokio::test]
async fn the_index_follows_a_chain_that_was_replaced_trimmed_or_has_a_vast_gap() {
    let harness = Harness::start().await;
    harness.gateway.close().await;
    let total = async |query: &str| {
        get(&harness, ADMIN_TOKEN, &format!("?{query}&count=true")).await["total"].clone()
    };
    fill(&harness, "bot");
    assert_eq!(total("agent_id=bot1").await, 44);

    fill(&harness, "other");
    assert_eq!([total("agent_id=bot1").await, total("agent_id=other1").await], [0, 44]);

    harness.sql("DELETE FROM audit_records WHERE position <= 6000");
    assert_eq!(total("agent_id=other1").await, 24);

    harness.sql("UPDATE audit_records SET position = 1 << 62 WHERE position = 12901");
    assert_eq!(total("agent_id=other1").await, 24);

    // Without its columns the index can only be slower.
    harness.sql("DELETE FROM records WHERE kind = 'audit-agents'");
    assert_eq!(total("agent_id=other1").await, 24);
}
