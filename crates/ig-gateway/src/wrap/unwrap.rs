//! Puts servers back into a client's file.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use ig_capability::Token;
use ig_core::SecretString;

use super::document::{Document, name_of};
use super::error::WrapError;
use super::folder::{self, WrapFolder, WrapFolders, read};
use super::gateway_entry::{GatewayEntry, other_user_of};
use crate::config::paths;
use crate::server::local_admin;
use crate::state::StateDir;

/// What [`unwrap`] did.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Unwrapped {
    /// What the user should know.
    pub warnings: Vec<String>,
}

/// Undoes [`wrap`](super::wrap), revokes its token and deletes its copies. A file that was not
/// edited gets its old bytes back. Otherwise the edits stay, and the servers are added to them.
///
/// # Errors
///
/// Fails, and leaves the file as it is, if it is not wrapped or cannot be read or written.
pub async fn unwrap(file: &Path, state: &StateDir) -> Result<Unwrapped, WrapError> {
    let file = &paths::in_real_folder(file).map_err(|error| WrapError::file(file, error))?;
    let folders = WrapFolders::lock(state)?;
    let folder = find_folder(&folders, file)?;
    let is_shared = other_user_of(&folder, file).is_some();
    if !file.exists() {
        folder::write_private(file, read(&folder.copy())?.expose())?;
    }
    let restored = restore(&folder, file, &read(file)?)?;
    folder::rewrite(file, restored.text.expose())?;

    let mut outcome = Unwrapped { warnings: what_ends(&folder)? };
    if is_shared {
        return Ok(outcome);
    }
    if let Err(error) = revoke(&folder, state).await {
        outcome.warnings.push(format!("the token is deleted, but could not be revoked: {error}"));
    }
    if restored.name_clashes.is_empty() {
        fs::remove_dir_all(&folder.path).map_err(|error| WrapError::file(&folder.path, error))?;
    } else {
        let kept = set_aside(&folder).map_err(|error| WrapError::file(&folder.path, error))?;
        outcome.warnings.push(format!(
            "the file has its own {:?} now, so the wrapped settings of that name are kept in {}",
            restored.name_clashes,
            kept.display()
        ));
    }
    Ok(outcome)
}

/// Warnings for when the client runs the servers itself again: sandboxes no longer apply, and
/// logins are still stored.
fn what_ends(folder: &WrapFolder) -> Result<Vec<String>, WrapError> {
    let servers = Document::parse(&folder.servers(), read(&folder.servers())?.expose())?;
    let mut warnings = Vec::new();
    for server in servers.servers.properties() {
        let name = name_of(&server);
        let Some(settings) = server.object_value() else { continue };
        if settings.object_value("sandbox").is_some() {
            warnings.push(format!(
                "{name:?} is no longer confined: only the gateway applies its sandbox"
            ));
        }
        if settings.get("command").is_none() {
            warnings.push(format!(
                "any login to {name:?} is still stored; `igctl logout` with this file as --servers ends it"
            ));
        }
    }
    Ok(warnings)
}

/// A client's file without the gateway.
pub(super) struct Restored {
    pub(super) text: SecretString,
    /// The wrapped servers that are not in it, because another has taken their name.
    pub(super) name_clashes: Vec<String>,
}

pub(super) fn restore(
    folder: &WrapFolder,
    file: &Path,
    text: &SecretString,
) -> Result<Restored, WrapError> {
    let servers = read(&folder.servers())?;
    if folder.is_unedited(servers.expose(), text.expose())
        && let Ok(text) = read(&folder.copy())
    {
        return Ok(Restored { text, name_clashes: Vec::new() });
    }
    let servers = Document::parse(&folder.servers(), servers.expose())?;
    let client = Document::parse(file, text.expose())?;
    let copy = read(&folder.copy()).and_then(|copy| Document::parse(file, copy.expose()));
    let mut others = servers.servers.properties();
    if let Ok(original) = &copy {
        others.retain(|server| client.put_below_its_comment(server, original).is_none());
    }
    let client = Document::parse(file, client.text().expose())?;
    let entry = GatewayEntry::find(&client);
    let mut name_clashes = Vec::new();
    for server in others {
        if !client.adopt(&server) {
            name_clashes.push(name_of(&server));
        }
    }
    if let Some(entry) = entry {
        entry.remove(&client);
    }
    Ok(Restored { text: client.text(), name_clashes })
}

fn find_folder(folders: &WrapFolders, file: &Path) -> Result<WrapFolder, WrapError> {
    let client = read(file).and_then(|text| Document::parse(file, text.expose()));
    if let Some(entry) = client.as_ref().ok().and_then(GatewayEntry::find) {
        return folders.named_by(file, &entry.folder);
    }
    // The entry, or the whole file, may have been deleted.
    match (folders.latest_of(file), client) {
        (None, Ok(_)) => Err(WrapError::file(file, "it is not wrapped")),
        (None, Err(error)) => Err(error),
        (Some(folder), Err(WrapError::File { problem, .. })) if file.exists() => {
            let advice = "correct it, or delete it and unwrap again to get the copy back";
            let copy = folder.copy();
            Err(WrapError::file(file, format!("{problem}; {advice} from {}", copy.display())))
        }
        (Some(folder), _) => Ok(folder),
    }
}

async fn revoke(folder: &WrapFolder, state: &StateDir) -> Result<(), Box<dyn Error + Send + Sync>> {
    let token = Token::decode(read(&folder.token())?.expose().trim())?;
    let keys = state.keys()?;
    let stores = state.open_checked(&keys).await?;
    local_admin(keys, stores)?.revoke(&token.header().id, "unwrapped").await?;
    Ok(())
}

/// Keeps the servers under a name that no later `unwrap` looks for, and returns it.
fn set_aside(folder: &WrapFolder) -> std::io::Result<PathBuf> {
    let kept = folder.path.with_extension("json");
    fs::rename(folder.servers(), &kept)?;
    fs::remove_dir_all(&folder.path)?;
    Ok(kept)
}
