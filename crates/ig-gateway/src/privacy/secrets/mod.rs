//! Lists the secrets that the gateway holds, so that it can block them in what servers say.

mod judgement;

use std::env;

use ig_core::{KeyRing, SecretBytes, SecretString, base64url};
use ig_privacy::Secrets;
use ig_privacy::files::base64::{decode_base64, encode_base64};
use judgement::{Origin, is_secret};
use serde_json::{Map, Value};

use crate::config::variables;
use crate::{Config, ModelConfig, UpstreamConfig};

/// What stands before the credential in an `Authorization` header.
const SCHEMES: [&str; 6] = ["apikey", "basic", "bearer", "bot", "key", "token"];

/// How deep to look for nested settings, such as a URL inside JSON.
const MAX_DEPTH: usize = 4;

/// The secrets in the keys, the settings and this process's environment, in each usual spelling.
pub(super) fn held(config: &Config, keys: &KeyRing) -> Vec<SecretString> {
    let mut list = List::default();
    for key in keys.iter() {
        list.add_key(key.to_base64().expose());
    }
    let tenants = config.tenant_admins.iter().map(|(_, token)| token);
    let others = [
        &config.admin_token,
        &config.jwt_secret,
        &config.openid_client_secret,
        &config.intent.api_key,
    ];
    for secret in others.into_iter().flatten().chain(tenants).chain(&config.other_secrets) {
        list.add(secret.expose());
    }
    for secret in [&config.webhook.url, &config.webhook.secret].into_iter().flatten() {
        list.add(secret.expose());
    }
    for server in config.servers.values().chain([&config.upstream]) {
        list.add_server(server);
    }
    for model in config.models.values() {
        list.add_model(model);
    }
    list.add_url(config.intent.url.as_deref().unwrap_or_default(), Origin::Setting);
    // The stores' URLs and a collector's headers are here, and so is all that a server inherits.
    for (name, value) in env::vars_os() {
        let name = name.to_string_lossy();
        let value = SecretString::from(&*value.to_string_lossy());
        if name.starts_with("OTEL_") && name.ends_with("HEADERS") {
            list.add_setting("", percent_decoded(value.expose()).expose(), Origin::Setting);
        } else {
            list.add_setting(&name, value.expose(), Origin::Ambient);
        }
    }
    list.secrets
}

#[derive(Default)]
struct List {
    secrets: Vec<SecretString>,
    depth: usize,
}

impl List {
    fn add(&mut self, secret: &str) {
        self.secrets.push(secret.trim().into());
        // A log is read line by line, so each line of a private key must be known by itself.
        if secret.contains('\n') {
            let lines = secret.lines().filter(|line| line.len() >= 16 && !line.contains(' '));
            self.secrets.extend(lines.map(Into::into));
        }
    }

    fn add_key(&mut self, url_safe: &str) {
        let padding = "=".repeat(url_safe.len().next_multiple_of(4) - url_safe.len());
        let standard = url_safe.chars().map(|symbol| match symbol {
            '-' => '+',
            '_' => '/',
            other => other,
        });
        for unpadded in [url_safe.into(), SecretString::new(standard.collect())] {
            self.secrets.push([unpadded.expose().as_str(), &padding].concat().into());
            self.secrets.push(unpadded);
        }
        let bytes = SecretBytes::new(base64url::decode(url_safe).unwrap_or_default());
        self.secrets.push(hex::encode(bytes.expose()).into());
        self.secrets.push(hex::encode_upper(bytes.expose()).into());
    }

    fn add_model(&mut self, model: &ModelConfig) {
        let filled = |text: &str| variables::expand(text).unwrap_or_default();
        if let Some(key) = &model.api_key {
            self.add(filled(key.expose()).expose());
        }
        for (name, value) in &model.headers {
            self.add_setting(name, filled(value.expose()).expose(), Origin::Setting);
        }
        self.add_url(filled(&model.url).expose(), Origin::Setting);
    }

    fn add_server(&mut self, server: &UpstreamConfig) {
        let mut variables = server.filled_from.clone();
        for (name, written) in server.env.iter().chain(&server.headers) {
            variables.extend(variables::secrets_in(written.expose()));
            let value = server.value_of(written).unwrap_or_default();
            self.add_setting(name, value.expose(), Origin::Setting);
        }
        for written in server.oauth_secrets() {
            self.add(server.value_of(written).unwrap_or_default().expose());
        }
        for name in variables {
            let value = SecretString::from(env::var(&name).unwrap_or_default());
            self.add_setting(&name, value.expose(), Origin::Variable);
        }
        if let Some((_, value)) =
            server.auth_header.as_ref().and_then(|it| it.expose().split_once(':'))
        {
            self.add_setting("authorization", value, Origin::Setting);
        }
        self.add_url(server.url.as_deref().unwrap_or_default(), Origin::Setting);
        for [previous, argument] in server.command.array_windows() {
            match argument.split_once(':') {
                Some((header, value)) if ["-H", "--header"].contains(&previous.as_str()) => {
                    self.add_setting(header, value, Origin::Setting);
                }
                _ if is_url(argument) => self.add_url(argument, Origin::Setting),
                _ if previous.starts_with('-')
                    && !previous.contains('=')
                    && !argument.starts_with('-') =>
                {
                    self.add_setting(previous, argument, Origin::Ambient);
                }
                _ => self.add_setting("", argument, Origin::Ambient),
            }
        }
    }

    /// Adds `value` if it is a secret, and any secret that is part of it.
    fn add_setting(&mut self, name: &str, value: &str, origin: Origin) {
        if self.depth == MAX_DEPTH {
            return;
        }
        self.depth += 1;
        let value = value.trim();
        if is_url(value) {
            self.add_url(value, origin);
        } else if let Ok(members) = serde_json::from_str::<Map<String, Value>>(value) {
            for (name, member) in members {
                let text = member.as_str().map_or_else(|| member.to_string(), String::from);
                self.add_setting(&name, &text, origin);
            }
        } else if let Some((scheme, credential)) = value.split_once(' ')
            && SCHEMES.iter().any(|known| known.eq_ignore_ascii_case(scheme))
            && !credential.trim().contains(' ')
        {
            self.add_authorization(value, credential.trim());
        } else {
            if is_secret(name, value, origin) {
                self.add(value);
            }
            self.add_pairs(value, origin);
        }
        self.depth -= 1;
    }

    /// As in a cookie, a connection string or a list of headers.
    fn add_pairs(&mut self, text: &str, origin: Origin) {
        // Either kind of separator may also stand inside a value.
        for pair in text.split([';', ',', '&']).chain(text.split(' ')) {
            if let Some((name, value)) = pair.split_once('=') {
                self.add_setting(name, value.trim_matches(['"', '\'']), origin);
            }
        }
    }

    fn add_authorization(&mut self, whole: &str, credential: &str) {
        self.add(if Secrets::can_block(credential) { credential } else { whole });
        let decoded = SecretBytes::new(decode_base64(credential).unwrap_or_default());
        if let Ok(login) = str::from_utf8(decoded.expose())
            && login.contains(':')
        {
            self.add_login(login);
        }
    }

    /// Takes `user:password`, or a token in place of the user.
    fn add_login(&mut self, login: &str) {
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        if is_secret("", user, Origin::Setting) {
            self.add(user);
        }
        if Secrets::can_block(password) {
            self.add(password);
        } else if !password.is_empty() {
            // A password that is an ordinary word is blocked only together with its user name.
            self.add(login);
        }
    }

    fn add_url(&mut self, url: &str, origin: Origin) {
        let Some((_, rest)) = url.split_once("://") else { return };
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        if let Some((written, _)) = authority.rsplit_once('@') {
            let login = percent_decoded(written);
            self.add_login(written);
            self.add_login(login.expose());
            // HTTP Basic authentication sends the login in this form.
            self.add(encode_base64(login.expose().as_bytes()).trim_end_matches('='));
        }
        // Some services put the key in the path.
        for segment in path.split('/').filter(|it| it.len() >= 20 && is_secret("", it, origin)) {
            self.add(segment);
        }
        for (name, value) in query.split('&').filter_map(|pair| pair.split_once('=')) {
            self.add_setting(name, value, origin);
            self.add_setting(name, percent_decoded(value).expose(), origin);
        }
    }
}

fn is_url(text: &str) -> bool {
    let is_in_scheme = |it: char| it.is_ascii_alphanumeric() || "+-.:".contains(it);
    text.split_once("://").is_some_and(|(scheme, _)| scheme.chars().all(is_in_scheme))
}

fn percent_decoded(text: &str) -> SecretString {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn secrets_of(name: &str, value: &str, origin: Origin) -> Vec<String> {
        let mut list = List::default();
        list.add_setting(name, value, origin);
        list.secrets
            .iter()
            .map(|it| it.expose().clone())
            .filter(|it| Secrets::can_block(it))
            .collect()
    }

    #[test]
    fn the_secret_part_of_a_setting_is_found() {
        for (name, value, secret) in [
            ("GITHUB_TOKEN", "plain-words-only", "plain-words-only"),
            ("apiKey", "/Zq81xAb+9", "/Zq81xAb+9"),
            ("PGPASSWORD", "hunter2", "hunter2"),
            ("CRM", "zq81x7kw03", "zq81x7kw03"),
            ("Authorization", "Bearer zq-vlt-abc", "zq-vlt-abc"),
            ("Authorization", "Basic YW5uOmh1bnRlcjI=", "hunter2"),
            ("Cookie", "theme=dark; sid=zq81x7kw03", "zq81x7kw03"),
            ("HEADERS", r#"{"Authorization": "Bearer zq-vlt-abc"}"#, "zq-vlt-abc"),
            ("DB", "Server=db;Password=two words 1;", "two words 1"),
            ("DB", "host=db password=hunter2 user=ann", "hunter2"),
            ("DB", "host=db password=a,b&c;d1", "a,b&c;d1"),
            ("DB_URL", "redis://:p%40ss-word@db/0", "p@ss-word"),
            ("DB_URL", "postgres://postgres:postgres@db", "postgres:postgres"),
            ("URL", "https://crm.example/mcp?v=2&api_key=zq-vlt-abc", "zq-vlt-abc"),
            ("URL", "https://crm.example/s/zq81x7kw03zq81x7kw03/mcp", "zq81x7kw03zq81x7kw03"),
        ] {
            let found = secrets_of(name, value, Origin::Setting);
            assert!(found.iter().any(|it| it == secret), "{value}: {found:?}");
        }
    }

    #[test]
    fn a_harmless_last_word_does_not_excuse_a_random_credential() {
        for origin in [Origin::Ambient, Origin::Setting, Origin::Variable] {
            for name in ["VAULT_SECRET_ID", "PASSWORD_DB", "GITHUB_TOKEN_ORG"] {
                assert_eq!(secrets_of(name, "zq81x7kw03", origin), ["zq81x7kw03"], "{name}");
                assert_eq!(secrets_of(name, "acme-engineering", origin), [""; 0], "{name}");
            }
        }
    }

    #[test]
    fn an_ordinary_setting_is_no_secret() {
        for (name, value) in [
            ("LOG_LEVEL", "warn"),
            ("NODE_ENV", "production"),
            ("NODE_OPTIONS", "--max-old-space-size=4096"),
            ("Content-Type", "application/json"),
            ("X-GitHub-Api-Version", "2022-11-28"),
            ("DATA", "/var/tmp/.tmpAb3X9y1/data"),
            ("GOOGLE_APPLICATION_CREDENTIALS", "/etc/keys/service.json"),
            ("TOKEN_URL", "https://id.example/oauth2/token"),
            ("SLACK_TEAM_ID", "T01A2B3C4D5"),
            ("LLM", "claude-3-5-sonnet-20241022"),
            ("JIRA_PROJECT_KEY", "PLATFORM2"),
            ("AUTH", "oauth2"),
            ("MAX_TOKENS", "100000000"),
            ("TOOLSETS", "repos,issues,pull_requests"),
            ("DB_URL", "postgres://ann@db.example:5432/shop?sslmode=verify-full"),
        ] {
            assert_eq!(secrets_of(name, value, Origin::Setting), [""; 0], "{name}");
        }
        let commit = "3f9a1c0b7e3f9a1c0b7e3f9a1c0b7e3f9a1c0b7e";
        assert_eq!(secrets_of("BUILT_FROM", commit, Origin::Ambient), [""; 0]);
    }
}
