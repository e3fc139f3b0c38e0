//! The gateway's entry, which replaces the servers in a wrapped file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ig_mcp::client::Inherit;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObjectProp};

use super::document::{Document, name_of, string_in, strings_in};
use super::folder::{SERVERS, WrapFolder, is_same_file, read};
use crate::config::desktop::values::{carrier_of, is_known_to_client_alone};
use crate::config::variables::{Reference, references};
use crate::state::WRAPPED;

const NAME: &str = "igctl";

pub(super) struct GatewayEntry {
    member: CstObjectProp,
    /// The folder that its `--servers` file is in.
    pub(super) folder: PathBuf,
}

impl GatewayEntry {
    /// Finds the entry by its arguments, so that people may rename it and add flags.
    pub(super) fn find(client: &Document) -> Option<Self> {
        client.servers.properties().into_iter().find_map(|member| {
            let arguments = arguments_of(&member);
            let [_, file] = arguments.array_windows().find(|[flag, _]| flag == "--servers")?;
            let folder = Path::new(file).parent()?;
            let is_ours = Path::new(file).ends_with(SERVERS) && folder.parent()?.ends_with(WRAPPED);
            is_ours.then(|| Self { member, folder: folder.into() })
        })
    }

    pub(super) fn add(
        client: &Document,
        name: &str,
        program: &Path,
        state: &Path,
        folder: &WrapFolder,
    ) -> Self {
        let path = |path: &Path| CstInputValue::String(path.display().to_string());
        let arguments = vec![
            "serve".into(),
            "--stdio".into(),
            "--token-file".into(),
            path(&folder.token()),
            "--servers".into(),
            path(&folder.servers()),
        ];
        let variables = vec![("INTENTGATE_STATE_DIR".into(), path(state))];
        let mut members = vec![
            ("command".into(), path(program)),
            ("args".into(), CstInputValue::Array(arguments)),
            ("env".into(), CstInputValue::Object(variables)),
        ];
        // VS Code, which calls the list `servers`, requires a `type`.
        if client.top.get("servers").is_some() {
            members.insert(0, ("type".into(), "stdio".into()));
        }
        client.allow_server(name);
        let member = client.servers.append(name, CstInputValue::Object(members));
        Self { member, folder: folder.path.clone() }
    }

    /// A name that none of the client's servers has.
    pub(super) fn free_name(client: &Document) -> String {
        let mut name = NAME.to_owned();
        while client.servers.get(&name).is_some() {
            name += "-gateway";
        }
        name
    }

    /// Makes the client expand the variables that the servers name, as it did when it ran them.
    pub(super) fn pass_variables_of(&self, servers: &Document) {
        let Some(entry) = self.member.object_value() else { return };
        let mut carriers = BTreeMap::new();
        add_carriers(&servers.servers.clone().into(), &mut carriers);
        for (carrier, written) in carriers {
            let variables = entry.object_value_or_set("env");
            if variables.get(&carrier).is_none() {
                variables.append(&carrier, written.as_str().into());
            }
        }
    }

    pub(super) fn remove(self, client: &Document) {
        client.forget_server(&name_of(&self.member));
        self.member.remove();
    }
}

/// The file that holds the servers of a client's `file`, if that is wrapped.
pub fn wrapped_servers(file: &Path) -> Option<PathBuf> {
    let client = Document::parse(file, read(file).ok()?.expose()).ok()?;
    Some(GatewayEntry::find(&client)?.folder.join(SERVERS))
}

/// Whether a server is a gateway on standard input and output already.
pub(super) fn is_gateway(server: &CstObjectProp) -> bool {
    arguments_of(server).array_windows().any(|[first, next]| first == "serve" && next == "--stdio")
        && (command_of(server).is_some_and(|program| program.contains(NAME))
            || arguments_of(server).iter().any(|argument| argument == "--token-file"))
}

/// The file that `folder` was made for, if that is not `file` and still uses the folder.
pub(super) fn other_user_of(folder: &WrapFolder, file: &Path) -> Option<PathBuf> {
    let origin = folder.origin().filter(|origin| !is_same_file(origin, file))?;
    let other = Document::parse(&origin, read(&origin).ok()?.expose()).ok()?;
    is_same_file(&GatewayEntry::find(&other)?.folder, &folder.path).then_some(origin)
}

fn command_of(server: &CstObjectProp) -> Option<String> {
    string_in(&server.object_value()?.get("command")?.value()?)
}

fn arguments_of(server: &CstObjectProp) -> Vec<String> {
    let list = server.object_value().and_then(|server| server.array_value("args"));
    list.as_ref().map(strings_in).unwrap_or_default()
}

fn add_carriers(node: &CstNode, carriers: &mut BTreeMap<String, String>) {
    for reference in references(&string_in(node).unwrap_or_default()).filter(is_worth_passing) {
        // A default may be a secret, and the gateway applies it anyway.
        let written = match reference.written.split_once(":-") {
            Some((start, _)) => format!("{start}:-}}"),
            None => reference.written.into(),
        };
        carriers.entry(carrier_of(reference.name)).or_insert(written);
    }
    for child in node.children() {
        add_carriers(&child, carriers);
    }
}

fn is_worth_passing(reference: &Reference<'_>) -> bool {
    let name = reference.name;
    if reference.is_bare() {
        // The rest of a password that has a `$` in it must not stay in the client's file.
        return reference.is_surely_a_variable() && !Inherit::is_everyday(name.as_ref());
    }
    let is_plain = name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_');
    let is_known_here =
        Inherit::is_everyday(name.as_ref()) || ["", "pathSeparator", "userHome"].contains(&name);
    is_known_to_client_alone(name) || (is_plain && !is_known_here)
}
