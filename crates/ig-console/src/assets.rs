//! The page and its files, which are part of the binary.

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;

use crate::console::PAGE_PATH;

macro_rules! files {
    ($($name:literal,)*) => {
        &[$(($name, include_str!(concat!("web/", $name)))),*]
    };
}

/// Each file's path under `src/web`, and its text.
const FILES: &[(&str, &str)] = files![
    "index.html",
    "icon.svg",
    "main.js",
    "shell.js",
    "sign-in.js",
    "lib/api.js",
    "lib/dialog.js",
    "lib/dom.js",
    "lib/format.js",
    "lib/icons.js",
    "lib/json.js",
    "lib/live.js",
    "lib/widgets.js",
    "activity/call.js",
    "activity/chart.js",
    "activity/filters.js",
    "activity/screen.js",
    "activity/style.css",
    "approvals/card.js",
    "approvals/screen.js",
    "approvals/style.css",
    "servers/change.js",
    "servers/diff.js",
    "servers/screen.js",
    "servers/style.css",
    "tokens/issue.js",
    "tokens/kill-switch.js",
    "tokens/row.js",
    "tokens/screen.js",
    "tokens/style.css",
    "styles/base.css",
    "styles/components.css",
    "styles/shell.css",
];

pub(crate) fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    let mut routes = Router::new();
    for &(name, text) in FILES {
        let path = [PAGE_PATH, name.trim_end_matches("index.html")].concat();
        let headers = [(CONTENT_TYPE, media_type(name))];
        routes = routes.route(&path, get(move || std::future::ready((headers.clone(), text))));
    }
    routes
}

fn media_type(name: &str) -> &'static str {
    match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    }
}
