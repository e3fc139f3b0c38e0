//! Pages, and definitions that break MCP's rules.

use ig_mcp::client::SessionPool;
use serde_json::{Value, json};

use crate::scripted::*;

/// `pages` has, for each cursor, a tool and the next cursor. Any other cursor is an error.
async fn paged(pages: Value) -> (Vec<String>, usize) {
    let server = Scripted::start(move |seen| {
        let cursor = seen.message["params"]["cursor"].as_str().unwrap_or("first");
        let reply = match pages.get(cursor) {
            Some(page) => seen.reply(json!({"tools": [{"name": page[0]}], "nextCursor": page[1]})),
            None => json!({"id": seen.message["id"], "error": {"code": -32602}}),
        };
        body(JSON, reply.to_string()).filter(|_| seen.method() == "tools/list")
    })
    .await;
    (names(&server.connect().await.unwrap()), server.count("tools/list"))
}

#[tokio::test]
async fn an_empty_cursor_is_followed_and_a_repeated_one_ends_the_list() {
    for (pages, requests) in [
        (json!({"first": ["a", ""], "": ["b", null]}), 2),
        (json!({"first": ["a", "x"], "x": ["b", "x"]}), 2),
        (json!({"first": ["a", "x"], "x": ["b", "y"], "y": ["a", "x"]}), 3),
        // These mean "no more" by an empty cursor.
        (json!({"first": ["a", "x"], "x": ["b", ""], "": ["a", "x"]}), 3),
        (json!({"first": ["a", "x"], "x": ["b", ""]}), 3),
    ] {
        assert_eq!(paged(pages.clone()).await, (vec!["a".into(), "b".into()], requests), "{pages}");
    }
}

async fn listing(tools: Value, is_modern: bool) -> SessionPool {
    let server = Scripted::start(move |seen| match seen.method() {
        "server/discover" if is_modern => {
            seen.respond(json!({"supportedVersions": ["2026-07-28"]}))
        }
        "tools/list" => seen.respond(json!({"tools": tools})),
        _ => None,
    });
    server.await.connect().await.unwrap()
}

fn repaired(pool: &SessionPool, tool: &str) -> Value {
    pool.tools(None).get(tool).unwrap().repaired_definition().text().parse().unwrap()
}

#[tokio::test]
async fn a_bad_definition_is_repaired_or_left_out_and_a_sound_one_is_untouched() {
    let sound = json!({
        "name": "sound", "x": null,
        "inputSchema": {"type": "object", "properties": {"a": {"default": null}}},
        "outputSchema": {"properties": {"a": {"$ref": "#/$defs/a"}}, "$defs": {"a": {}}},
    });
    let odd = json!({
        "name": "odd", "description": null, "title": 7, "_meta": [],
        "annotations": {"readOnlyHint": "yes", "openWorldHint": false},
        "icons": [{"src": "a://b", "sizes": "48x48"}, {"theme": "dark"}],
        "inputSchema": {"properties": {"any": true, "none": false}, "required": null},
        "outputSchema": {"type": "object", "properties": {"a": {"$ref": "#/$defs/gone"}}},
    });
    let pool = listing(json!([sound, odd, {"name": null}, "text"]), false).await;
    assert_eq!(repaired(&pool, "sound"), sound);
    let expected = json!({
        "name": "odd", "annotations": {"openWorldHint": false}, "icons": [{"src": "a://b"}],
        "inputSchema": {"type": "object", "properties": {"any": {}, "none": {"not": {}}}},
    });
    assert_eq!(repaired(&pool, "odd"), expected);
    assert_eq!(
        pool.tools(None).faults(),
        [
            "tool \"odd\" is repaired: its _meta, annotations, description, icons, inputSchema, \
             outputSchema, title broke MCP's rules",
            "tool number 3 is left out: it has no name",
            "tool number 4 is left out: it is not a JSON object",
        ]
    );
}

#[tokio::test]
async fn an_invalid_header_mark_costs_the_tool_only_if_its_server_checks_headers() {
    let marked = |kind: &str, name: Value| json!({"type": kind, "x-mcp-header": name});
    let tool = |name: &str, properties: Value| json!({"name": name, "inputSchema": {"type": "object", "properties": properties}});
    let good = marked("string", json!("Region"));
    for properties in [
        json!({"a": marked("string", json!(""))}),
        json!({"a": marked("string", json!("Two words"))}),
        json!({"a": marked("string", json!(7))}),
        json!({"a": marked("number", json!("A"))}),
        json!({"a": {"items": good}}),
        json!({"a": {"anyOf": [{"properties": {"b": good}}]}}),
        json!({"a": good, "b": marked("string", json!("REGION"))}),
    ] {
        let nested = json!({"a": {"properties": {"b": good}}, "x-mcp-header": {}});
        let tools = json!([tool("good", nested), tool("bad", properties.clone())]);
        let modern = listing(tools.clone(), true).await;
        assert_eq!(names(&modern), ["good"], "{properties}");
        assert!(modern.tools(None).faults()[0].contains("\"bad\" is left out: an x-mcp-header"));

        let marks = |schema: &Value| schema.to_string().matches("x-mcp-header").count();
        let legacy = listing(tools, false).await;
        assert_eq!(marks(&repaired(&legacy, "bad")), marks(&properties) - 1, "{properties}");
    }
}

#[tokio::test]
async fn a_server_that_chokes_on_its_own_empty_cursor_keeps_its_tools() {
    for code in [422, 500] {
        let server = Scripted::start(move |seen| match seen.method() {
            "tools/list" if seen.message["params"]["cursor"] == "" => status(code),
            "tools/list" => seen.respond(json!({"tools": [{"name": "a"}], "nextCursor": ""})),
            _ => None,
        });
        assert_eq!(names(&server.await.connect().await.unwrap()), ["a"]);
    }
}
