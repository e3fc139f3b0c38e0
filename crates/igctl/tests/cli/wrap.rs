//! `igctl wrap` and `igctl unwrap`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::desktop::{Listing, recorder};
use crate::harness::{IGCTL, User};

const SECRET: &str = "made-up-crm-key";

/// A file as a person keeps it on Windows, with two servers that run and one that is off.
fn commented_file() -> String {
    let crm = recorder("crm", &[], json!({"env": {"KEY": SECRET}}));
    let crm = crm.to_string().replacen('{', "{ /* inside */ ", 1);
    let text = format!(
        r#"// at the top
{{
    "theme": "dark", // beside a key
    "mcpServers": {{
        // above a server
        "crm": {crm}, // beside a server
        "off": {{"command": "x", "disabled": true}},
        "My Notes": {{"command": {IGCTL:?}, "args": ["demo-server"]}},
    }},
    "windowWidth": 1.50
}}
"#
    );
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}

fn text_of(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

fn json_of(path: impl AsRef<Path>) -> Value {
    jsonc_parser::parse_to_serde_value(&text_of(path), &Default::default()).unwrap()
}

fn edit(path: impl AsRef<Path>, old: &str, new: &str) {
    let text = text_of(&path);
    assert!(text.contains(old), "{text}");
    fs::write(path, text.replacen(old, new, 1)).unwrap();
}

fn add_server(file: &str, name: &str, server: &Value) {
    edit(file, "\"igctl\":", &format!("{name:?}: {server}, \"igctl\":"));
}

fn entry_of(file: &str) -> Value {
    let settings = json_of(file);
    settings.get("servers").unwrap_or(&settings["mcpServers"])["igctl"].clone()
}

fn folder_of(file: &str) -> PathBuf {
    Path::new(entry_of(file)["args"][5].as_str().unwrap()).parent().unwrap().into()
}

/// The gateway as a client starts it, with little else than the entry's own variables.
fn gateway_of(user: &User, entry: &Value) -> Command {
    let arguments = entry["args"].as_array().unwrap().iter().map(|it| it.as_str().unwrap());
    let mut gateway = user.command(entry["command"].as_str().unwrap(), &Vec::from_iter(arguments));
    let variables = entry["env"].as_object().unwrap().iter();
    gateway.env_remove("INTENTGATE_STATE_DIR").current_dir("/");
    gateway.envs(variables.map(|(name, value)| (name, value.as_str().unwrap())));
    gateway
}

fn wrapped(user: &User, text: impl ToString) -> String {
    let file = user.nested_file("project/.cursor/mcp.json", text);
    user.ok(&["wrap", &file]);
    file
}

#[test]
fn a_file_runs_behind_the_gateway_and_comes_back_byte_for_byte() {
    let user = User::new();
    let file = wrapped(&user, commented_file());
    let listing = Listing::of(&mut gateway_of(&user, &entry_of(&file)));
    assert!(listing.has("crm__refund") && listing.has("My_Notes__refund"), "{listing:?}");
    user.assert_seen("crm", &[&format!("KEY={SECRET}")]);

    let text = text_of(&file);
    for kept in ["\u{feff}// at the top\r\n", "beside a key", "above a server", "1.50", "\"off\""] {
        assert!(text.contains(kept), "{kept} is not in {text}");
    }
    assert_eq!(text.matches('\n').count(), text.matches("\r\n").count());
    let folder = folder_of(&file);
    let token = text_of(folder.join("token"));
    assert!(!text.contains(SECRET) && !text.contains(&token), "{text}");
    assert_eq!(fs::read_dir(Path::new(&file).parent().unwrap()).unwrap().count(), 1);
    assert_eq!(text_of(folder.join("original.json")), commented_file());
    for path in fs::read_dir(&folder).unwrap().map(|it| it.unwrap().path()).chain([folder.clone()])
    {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }

    user.ok(&["wrap", &file]);
    assert_eq!(text_of(&file), text);
    assert_eq!(text_of(folder.join("token")), token);

    user.ok(&["unwrap", &file]);
    assert_eq!(text_of(&file), commented_file());
    assert!(!folder.exists());
    user.fails(&["verify", &token], 1, "revoked");
    user.fails(&["unwrap", &file], 1, "it is not wrapped");
}

#[test]
fn edits_to_either_file_outlast_a_second_wrap_and_the_unwrap() {
    for wraps_again in [false, true] {
        let user = User::new();
        let file = wrapped(&user, commented_file());
        edit(&file, "dark", "light");
        add_server(&file, "new", &recorder("new", &[], json!({})));
        edit(folder_of(&file).join("servers.json"), SECRET, "rotated");
        if wraps_again {
            edit(&file, "\"env\": {\r", "\"env\": {\"ADDED\": \"1\",\r");
            user.ok(&["wrap", &file]);
            assert_eq!(json_of(&file)["mcpServers"].get("new"), None);
            assert_eq!(entry_of(&file)["env"]["ADDED"], "1");
            let listing = Listing::of(&mut gateway_of(&user, &entry_of(&file)));
            assert!(listing.has("new__refund") && listing.has("crm__refund"), "{listing:?}");
        }

        user.ok(&["unwrap", &file]);
        let settings = json_of(&file);
        let servers = settings["mcpServers"].as_object().unwrap();
        assert_eq!(Vec::from_iter(servers.keys()), ["My Notes", "crm", "new", "off"]);
        assert_eq!(settings["theme"], "light");
        assert_eq!(servers["crm"]["env"]["KEY"], "rotated");
        assert!(
            text_of(&file).contains("// above a server\r\n        \"crm\""),
            "{}",
            text_of(&file)
        );
        for comment in ["at the top", "above a server", "inside", "beside a server"] {
            assert_eq!(text_of(&file).matches(comment).count(), 1, "{comment}");
        }
    }
}

#[test]
fn neither_of_two_servers_with_one_name_is_lost() {
    let user = User::new();
    let file = wrapped(&user, commented_file());
    let kept = folder_of(&file).with_extension("json");
    add_server(&file, "crm", &json!({"command": "newer"}));
    user.fails(&["wrap", &file], 1, "\"crm\" is also in");
    let outcome = user.run_with_input(&["unwrap", &file], "");
    assert!(outcome.stderr.contains(kept.to_str().unwrap()), "{outcome:?}");
    assert_eq!(json_of(&file)["mcpServers"]["crm"]["command"], "newer");
    assert!(text_of(kept).contains(SECRET));
}

#[test]
fn a_file_that_was_damaged_deleted_copied_or_moved_can_be_unwrapped() {
    let user = User::new();
    let file = wrapped(&user, commented_file());
    let copy = user.nested_file("copy.json", text_of(&file));
    user.fails(&["wrap", &copy], 1, "it is a copy of");
    user.ok(&["unwrap", &copy]);
    assert_eq!(text_of(&copy), commented_file());
    assert!(Listing::of(&mut gateway_of(&user, &entry_of(&file))).has("crm__refund"));

    User::new().fails(&["unwrap", &file], 1, "INTENTGATE_STATE_DIR=");
    fs::write(&file, "{").unwrap();
    user.fails(&["unwrap", &file], 1, "original.json");
    fs::remove_file(&file).unwrap();
    user.ok(&["unwrap", &file]);
    assert_eq!(text_of(&file), commented_file());

    user.ok(&["wrap", &file]);
    let folder = folder_of(&file);
    fs::rename(&file, &copy).unwrap();
    user.ok(&["unwrap", &copy]);
    assert!(text_of(&copy) == commented_file() && !folder.exists());
}

#[test]
fn the_client_still_fills_in_its_variables_and_paths_still_go_by_its_file() {
    let user = User::new();
    let variables = json!({"A": "${input:api-key}", "B": "${env:B}", "C": "${C:-hunter2}"});
    let settings = json!({"env": variables, "cwd": "sub"});
    let server = recorder("a", &["${workspaceFolder}", "pa$SWORD"], settings);
    user.nested_file("project/sub/file", "");
    let file = wrapped(&user, json!({"servers": {"a": server}}));
    assert!(!text_of(&file).contains("hunter2") && !text_of(&file).contains("SWORD"));

    let entry = entry_of(&file).to_string();
    let filled = entry.replace("${input:api-key}", "typed").replace("${env:B}", "b");
    let listing = Listing::of(&mut gateway_of(&user, &filled.parse().unwrap()));
    assert!(listing.has("refund"), "{listing:?}");
    user.assert_seen("a", &["A=typed", "B=b", "C=hunter2", "arg=~/project", "cwd=~/project/sub"]);
}

#[test]
fn the_clients_limits_hold_behind_the_gateway() {
    let user = User::new();
    let server = json!({"command": IGCTL, "args": ["demo-server"]});
    let settings = json!({
        "mcp": {"allowed": ["a", "b"]},
        "tools": {"exclude": ["a__refund"], "core": []},
        "mcpServers": {"a": server, "b": server, "c": server},
    });
    let file = wrapped(&user, &settings);
    assert_eq!(json_of(&file)["mcp"]["allowed"], json!(["a", "b", "igctl"]));
    let listing = Listing::of(&mut gateway_of(&user, &entry_of(&file)));
    assert!(listing.has("b__refund") && listing.has("a__send_mail"), "{listing:?}");
    assert!(!listing.has("a__refund") && !listing.has("c__refund"), "{listing:?}");

    edit(&file, "{", "{ ");
    user.ok(&["unwrap", &file]);
    assert_eq!(json_of(&file), settings);
}

#[test]
fn a_link_stays_a_link_and_the_permissions_stay() {
    let user = User::new();
    let target = user.nested_file("dotfiles/mcp.json", commented_file());
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    let link = user.home.path().join("mcp.json");
    symlink(&target, &link).unwrap();
    for command in ["wrap", "unwrap"] {
        user.ok(&[command, link.to_str().unwrap()]);
        assert!(link.is_symlink());
        assert_eq!(link.metadata().unwrap().permissions().mode() & 0o777, 0o640);
        assert_eq!(text_of(&target).contains(SECRET), command == "unwrap");
    }
}

#[test]
fn a_file_that_the_gateway_could_not_run_is_left_alone() {
    let mut user = User::new();
    user.env.clear();
    for (text, cause) in [
        (r#"{"mcpServers": {}}"#, "no server"),
        (r#"{"mcpServers": {"a": {"command": "x", "readOnly": true}}}"#, "readOnly"),
        (r#"{"mcpServers": {"a": {"url": "ftp://x"}}}"#, "servers.a.url"),
        (r#"{"mcpServers": {"a": {"command": "x", "args": ["~"]}}}"#, "master key"),
        (r#"{"mcpServers": {"a": {"command": "x"}, "a": {"command": "y"}}}"#, "two servers"),
        (r#"{"mcpServers": {"a": "#, "line 1"),
    ] {
        let file = user.file("mcp.json", text);
        user.fails(&["wrap", &file], 1, cause);
        assert_eq!(text_of(&file), text);
    }
}

#[test]
fn claude_codes_limits_in_its_other_files_hold_too() {
    let user = User::new();
    let server = json!({"command": IGCTL, "args": ["demo-server"]});
    let deny = |tool| json!({"permissions": {"deny": [tool, "Read([)"]}, "hooks": {}});
    user.nested_file("project/.claude/settings.json", deny("mcp__a__refund"));
    user.nested_file(".claude/settings.json", deny("mcp__b__send_mail"));
    let off = json!({"disabledMcpjsonServers": ["c"]});
    user.nested_file("project/.claude/settings.local.json", off);
    let servers = json!({"mcpServers": {"a": server, "b": server, "c": server}});
    let file = user.nested_file("project/.mcp.json", servers);
    user.ok(&["wrap", &file]);
    let listing = Listing::of(&mut gateway_of(&user, &entry_of(&file)));
    assert!(listing.has("b__refund") && listing.has("a__send_mail"), "{listing:?}");
    for denied in ["a__refund", "b__send_mail", "c__refund"] {
        assert!(!listing.has(denied), "{denied}");
    }
}

#[test]
fn both_commands_say_what_no_longer_holds() {
    let user = User::new();
    let hosted = json!({"url": "http://127.0.0.1:9", "headersHelper": "x"});
    let servers = json!({"a": {"command": "x", "sandbox": {}}, "b": hosted});
    let file = user.nested_file("mcp.json", json!({"servers": servers}));
    for (command, warnings) in [
        ("wrap", &["(roots)", "is on again", "everyday variables", "headersHelper of \"b\""][..]),
        ("unwrap", &["\"a\" is no longer confined", "login to \"b\" is still stored"]),
    ] {
        let outcome = user.run_with_input(&[command, &file], "");
        assert!(warnings.iter().all(|it| outcome.stderr.contains(it)), "{outcome:?}");
    }
}

#[test]
fn after_a_key_rotation_wrapping_again_replaces_the_token_unless_it_was_narrowed() {
    for is_narrowed in [false, true] {
        let user = User::new();
        let file = wrapped(&user, commented_file());
        let path = folder_of(&file).join("token");
        if is_narrowed {
            fs::write(&path, user.ok(&["attenuate", &text_of(&path), "--tools", "a"])).unwrap();
        }
        let old = text_of(&path);
        let key = user.ok(&["gen-key"]);
        let user = user.with("INTENTGATE_MASTER_KEY", &key);
        let outcome = user.run_with_input(&["wrap", &file], "");
        assert_eq!(outcome.stderr.contains("an old master key"), is_narrowed, "{outcome:?}");
        if is_narrowed {
            assert_eq!(text_of(&path), old);
        } else {
            user.ok(&["verify", &text_of(&path)]);
        }
    }
}

#[test]
fn a_relative_argument_is_judged_from_the_project_and_logins_follow_the_wrap() {
    let user = User::new();
    let hosted = json!({"url": "http://127.0.0.1:9"});
    for (folder, is_exposed) in [(".", false), ("..", true)] {
        let servers = json!({"fs": {"command": "x", "args": [folder]}, "crm": hosted});
        let file = user.nested_file("project/.vscode/mcp.json", json!({"servers": servers}));
        let output = user.command(IGCTL, &["wrap", &file]).current_dir(&user.home).output();
        let log = String::from_utf8(output.unwrap().stderr).unwrap();
        assert_eq!(log.contains("\"fs\": the tool server is given"), is_exposed, "{log}");
        user.fails(&["logout", "other", "--servers", &file], 1, "there are crm, fs");
    }
}

#[test]
fn a_backup_holds_the_wrapped_servers() {
    let user = User::new();
    let file = wrapped(&user, commented_file());
    let [state, backup] = ["state", "backup"].map(|name| user.home.path().join(name));
    user.ok(&["mint", "--subject", "bot"]);
    user.ok(&["backup", backup.to_str().unwrap()]);
    fs::remove_dir_all(&state).unwrap();
    fs::rename(&backup, &state).unwrap();

    user.ok(&["recover"]);
    user.ok(&["unwrap", &file]);
    assert_eq!(text_of(&file), commented_file());
}
