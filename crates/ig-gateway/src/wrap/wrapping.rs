//! Moves servers out of a client's file.

use std::path::{Path, PathBuf};

use ig_capability::{Mint, Token};
use ig_core::{MasterKey, SecretString};
use serde_json::json;

use super::document::{Document, name_of, set_text};
use super::error::WrapError;
use super::folder::{self, WrapFolder, WrapFolders, read};
use super::gateway_entry::{GatewayEntry, is_gateway, other_user_of};
use super::limits;
use super::unwrap::restore;
use crate::config::desktop::keys::{self, Restrictions};
use crate::config::desktop::values::workspace_of;
use crate::config::desktop::{DesktopFile, WRAP_VERSION};
use crate::config::{Config, Unusable, paths};
use crate::issue::IssueError;
use crate::state::{StateDir, is_key_in_environment};
use crate::upstream::ServerSettings;

/// Who the token is for, in the audit and for the kill switch.
const SUBJECT: &str = "desktop";

/// The keys by which a client gets a server's credential for itself.
const CREDENTIAL_SOURCES: [&str; 3] = ["authProviderType", "headersHelper", "targetServiceAccount"];

/// Warnings about changes for the servers that cannot be detected from the file.
const CAUTIONS: [&str; 3] = [
    "a server is no longer told the client's open folders (roots); name the folders that it serves \
     in its \"args\", for example as ${workspaceFolder}",
    "a tool or server that you switched off in the client's own interface is on again; use \
     \"excludeTools\" or \"disabled\" in servers.json",
    "a server now gets only everyday variables such as PATH; name any other that it needs, such \
     as SSH_AUTH_SOCK or AWS_PROFILE, in its \"env\"",
];

const NO_SERVERS_YET: &str = "{\n  \"mcpServers\": {}\n}\n";

/// What [`wrap`] did.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Wrapped {
    /// The servers that it moved. There are none if all were behind the gateway already.
    pub moved: Vec<String>,
    /// The servers that may want an OAuth login, since the client's own is not passed on.
    pub hosted: Vec<String>,
    /// The file that now holds the servers, and that may be edited.
    pub servers_file: PathBuf,
    /// The copy of the client's file.
    pub copy: PathBuf,
    /// What the user should know.
    pub warnings: Vec<String>,
}

/// Rewrites a desktop client's `file` to run its servers behind `program serve --stdio`, with a new
/// token under `key`. If it is wrapped already, the servers that were added since are moved too.
///
/// # Errors
///
/// Fails, and leaves the file as it was, if the gateway would refuse the servers' settings.
pub fn wrap(
    file: &Path,
    program: &Path,
    state: &StateDir,
    key: &MasterKey,
) -> Result<Wrapped, WrapError> {
    let file = &paths::in_real_folder(file).map_err(|error| WrapError::file(file, error))?;
    let folders = WrapFolders::lock(state)?;
    let text = read(file)?;
    let client = Document::parse(file, text.expose())?;
    let token = Mint::new(SUBJECT).issue(key).map_err(IssueError::from)?;
    let mut outcome = Wrapped::default();

    let entry = GatewayEntry::find(&client);
    let start = match &entry {
        Some(entry) => Start::again(folders.named_by(file, &entry.folder)?, file, &text)?,
        None => {
            outcome.warnings.extend(folders.latest_of(file).map(|earlier| {
                format!("the servers of an earlier wrap are still in {}", earlier.path.display())
            }));
            Start::afresh(&folders, &token, &text)
        }
    };
    let Start { folder, servers_text, copy } = start;
    let servers = Document::parse(&folder.servers(), servers_text.expose())?;
    let name = GatewayEntry::free_name(&client);
    move_servers(file, &text, &client, &servers, &mut outcome)
        .map_err(|it| WrapError::file(file, it))?;
    if entry.is_none() && outcome.moved.is_empty() {
        return Err(WrapError::file(file, "it has no server to put behind the gateway"));
    }
    if !outcome.moved.is_empty() {
        outcome.warnings.extend(CAUTIONS.map(String::from));
    }
    let wrapping = json!({"version": WRAP_VERSION, "from": file.display().to_string()});
    set_text(&servers.top, "wrapped", &wrapping.to_string());

    let new_servers = servers.text();
    check(file, &new_servers, state, &mut outcome)?;
    let entry = entry.unwrap_or_else(|| {
        GatewayEntry::add(&client, &name, program, folders.state_folder(), &folder)
    });
    entry.pass_variables_of(&Document::parse(&folder.servers(), new_servers.expose())?);

    // The client's file is written last, so that a failure in between cannot lose its servers.
    let new_text = client.text();
    folder.save(copy.expose(), new_servers.expose(), new_text.expose())?;
    if needs_token(&folder, &token, key, &mut outcome.warnings) {
        folder::write_private(&folder.token(), token.encode().expose())?;
    }
    if new_text != text
        && let Err(error) = folder::rewrite(file, new_text.expose())
    {
        if copy == text {
            // Nothing was wrapped before, so the folder would only be a stray copy of secrets.
            let _ = std::fs::remove_dir_all(&folder.path);
        }
        return Err(error);
    }
    Ok(Wrapped { servers_file: folder.servers(), copy: folder.copy(), ..outcome })
}

/// Whether the folder has no token, or has one like `new` from before a key rotation.
fn needs_token(
    folder: &WrapFolder,
    new: &Token,
    key: &MasterKey,
    warnings: &mut Vec<String>,
) -> bool {
    let Ok(text) = read(&folder.token()) else { return !folder.token().exists() };
    // The user may have put a JWT there.
    let Ok(old) = Token::decode(text.expose().trim()) else { return false };
    let is_like_new = old.header().subject == SUBJECT && old.caveats() == new.caveats();
    if old.verify(&key.clone().into()).is_ok() {
        return false;
    }
    if !is_like_new {
        // A new token would drop the restrictions that the user chose.
        let path = folder.token();
        warnings.push(format!(
            "your token in {} was signed with an old master key; mint it again",
            path.display()
        ));
    }
    is_like_new
}

/// What a wrap starts from.
struct Start {
    folder: WrapFolder,
    servers_text: SecretString,
    /// What `unwrap` would give now.
    copy: SecretString,
}

impl Start {
    fn afresh(folders: &WrapFolders, token: &Token, text: &SecretString) -> Self {
        let folder = folders.new_folder(&token.header().id);
        Self { folder, servers_text: NO_SERVERS_YET.into(), copy: text.clone() }
    }

    fn again(folder: WrapFolder, file: &Path, text: &SecretString) -> Result<Self, WrapError> {
        if let Some(other) = other_user_of(&folder, file) {
            let problem = format!("it is a copy of {}, so unwrap it first", other.display());
            return Err(WrapError::file(file, problem));
        }
        let restored = restore(&folder, file, text)?;
        if let Some(name) = restored.name_clashes.first() {
            let servers = folder.servers();
            let problem =
                format!("{name:?} is also in {}; remove or rename one", servers.display());
            return Err(WrapError::file(file, problem));
        }
        Ok(Self { servers_text: read(&folder.servers())?, copy: restored.text, folder })
    }
}

/// Moves the enabled servers. The client's restrictions use names that it will no longer see, so
/// they are handed to the gateway too.
fn move_servers(
    path: &Path,
    text: &SecretString,
    client: &Document,
    servers: &Document,
    outcome: &mut Wrapped,
) -> Result<(), String> {
    let file = DesktopFile::parse(text.expose())?;
    if file.wrapped.is_some() {
        return Err("it is the gateway's own file; give the client's".into());
    }
    let of_file = limits::of_client(path, &file, &mut outcome.warnings)?;

    for server in client.servers.properties() {
        let name = name_of(&server);
        let settings = file.servers.get(&name);
        let is_off = settings.is_none_or(|settings| {
            Restrictions::read(keys::OF_SERVER, &settings.other_keys).is_off
        });
        if is_gateway(&server) {
            continue;
        }
        if is_off || !of_file.admit_server(&name) {
            outcome.warnings.push(format!(
                "{name:?} is switched off, so it stays in the file with any secret that it has; \
                 wrap the file again if you switch it on"
            ));
            continue;
        }
        if !servers.adopt(&server) {
            return Err(format!("two servers are named {name:?}"));
        }
        let has_key = |key: &&str| settings.is_some_and(|it| it.other_keys.contains_key(*key));
        for key in CREDENTIAL_SOURCES.into_iter().filter(has_key) {
            let advice = "give it `headers` or log in";
            outcome
                .warnings
                .push(format!("the gateway does not use the {key} of {name:?}; {advice}"));
        }
        server.remove();
        outcome.moved.push(name);
    }

    let mut excluded: Vec<_> = servers.servers.properties().iter().map(name_of).collect();
    excluded.retain(|name| !of_file.admit_server(name));
    servers.extend_list("excludeMCPServers", &excluded);
    servers.extend_list("excludeTools", &of_file.except_tools);
    if let Some(inputs) = client.top.array_value("inputs") {
        set_text(&servers.top, "inputs", &inputs.to_string());
    }
    Ok(())
}

/// Finds what would stop the gateway when the client starts it.
fn check(
    file: &Path,
    servers: &SecretString,
    state: &StateDir,
    outcome: &mut Wrapped,
) -> Result<(), WrapError> {
    let mistake = |problem| WrapError::file(file, problem);
    let mut config = Config::default();
    let servers = DesktopFile::parse(servers.expose()).map_err(mistake)?;
    config.add_servers_of(servers, file).map_err(mistake)?;
    let all = ServerSettings::all(&config).map_err(|error| WrapError::file(file, error))?;
    outcome
        .hosted
        .extend(all.iter().filter(|it| it.login.is_some()).map(|it| it.naming.server().into()));
    let warnings = &mut outcome.warnings;
    for (name, server) in &mut config.servers {
        // A client starts the gateway in the project, wherever this command is run.
        server.cwd.get_or_insert_with(|| workspace_of(file).into());
        let named = |exposed| format!("{name:?}: {exposed}");
        let exposure = state.judge_exposure_to(server).map_err(|it| mistake(named(it)))?;
        warnings.extend(exposure.map(named));
        if let Some(Unusable::Mistake(problem)) = &server.unusable {
            warnings.push(format!(
                "{name:?} runs only if the client supplies what is missing here: {problem}"
            ));
        }
    }
    if state.is_shared() || is_key_in_environment() {
        let variables = "the INTENTGATE_ variables that name your master key and stores";
        warnings.push(format!("the client must start the gateway with {variables}"));
    }
    Ok(())
}
