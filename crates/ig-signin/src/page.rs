//! The pages that a person sees. They run no script and load nothing.

use std::sync::LazyLock;

use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, LOCATION, REFERRER_POLICY};
use axum::http::header::{X_CONTENT_TYPE_OPTIONS, X_FRAME_OPTIONS};
use axum::response::{Html, IntoResponse, Response};
use base64::{Engine, prelude::BASE64_STANDARD};
use ig_core::{Printable, crypto::sha256};

const STYLE: &str = include_str!("page.css");

/// The content security policy. It has no `form-action`, which browsers would also apply to the
/// redirect back to the client.
static POLICY: LazyLock<String> = LazyLock::new(|| {
    let style = BASE64_STANDARD.encode(sha256(STYLE.as_bytes()));
    format!(
        "default-src 'none'; style-src 'sha256-{style}'; base-uri 'none'; frame-ancestors 'none'"
    )
});

/// A short HTML page. All text that it is given is escaped.
///
/// ```
/// use axum::{http::StatusCode, response::IntoResponse};
///
/// let page = ig_signin::Page::new(StatusCode::OK, "Connected").text("You can close this tab.");
/// assert_eq!(page.into_response().headers()["x-frame-options"], "DENY");
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Page {
    status: StatusCode,
    title: String,
    body: String,
}

impl Page {
    /// A page with only a heading.
    pub fn new(status: StatusCode, title: &str) -> Self {
        Self { status, title: escape(title), body: String::new() }
    }

    /// Adds a paragraph.
    pub fn text(self, text: &str) -> Self {
        self.html(&format!("<p>{}</p>", escape(text)))
    }

    /// Adds a paragraph that stands out.
    pub fn notice(self, text: &str) -> Self {
        self.html(&format!(r#"<p class="notice">{}</p>"#, escape(text)))
    }

    /// Adds a link.
    pub fn link(self, label: &str, url: &str) -> Self {
        self.html(&format!(r#"<p><a href="{}">{}</a></p>"#, escape(url), escape(label)))
    }

    /// Adds a table of labels and their values.
    pub fn facts(self, facts: &[(&str, &str)]) -> Self {
        let row = |(label, value): &(&str, &str)| {
            format!("<dt>{}</dt><dd>{}</dd>", escape(label), escape(value))
        };
        self.html(&format!("<dl>{}</dl>", facts.iter().map(row).collect::<String>()))
    }

    /// Adds a list under a heading.
    pub fn list(self, heading: &str, items: &[String]) -> Self {
        let items: String = items.iter().map(|item| format!("<li>{}</li>", escape(item))).collect();
        self.html(&format!("<h2>{}</h2><ul>{items}</ul>", escape(heading)))
    }

    /// Adds a form that posts `id`, and a `decision` of `allow` or `deny`, to `action`.
    pub fn decision(self, action: &str, id: &str) -> Self {
        self.html(&format!(
            r#"<form method="post" action="{}">
<input type="hidden" name="id" value="{}">
<button name="decision" value="deny">Deny</button>
<button name="decision" value="allow">Allow</button>
</form>"#,
            escape(action),
            escape(id),
        ))
    }

    fn html(mut self, html: &str) -> Self {
        self.body.push_str(html);
        self.body.push('\n');
        self
    }
}

impl IntoResponse for Page {
    fn into_response(self) -> Response {
        let Self { status, title, body } = self;
        let headers = [
            (CONTENT_SECURITY_POLICY, POLICY.as_str()),
            (CACHE_CONTROL, "no-store"),
            // With `no-referrer`, a browser would also hide the origin of the page's own form.
            (REFERRER_POLICY, "same-origin"),
            (X_CONTENT_TYPE_OPTIONS, "nosniff"),
            (X_FRAME_OPTIONS, "DENY"),
        ];
        let document = format!(
            r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{STYLE}</style>
<main>
<h1>{title}</h1>
{body}</main>
</html>
"#
        );
        (status, headers, Html(document)).into_response()
    }
}

/// Sends the browser on to `url`, which may hold a secret.
pub fn redirect(url: &str) -> Response {
    let headers = [(LOCATION, url), (CACHE_CONTROL, "no-store"), (REFERRER_POLICY, "no-referrer")];
    (StatusCode::SEE_OTHER, headers).into_response()
}

/// Escapes HTML. Bidirectional control characters are shown as escapes, so that a name cannot
/// disguise what follows it.
fn escape(text: &str) -> String {
    html_escape::encode_quoted_attribute(&Printable(text).to_string()).into_owned()
}
