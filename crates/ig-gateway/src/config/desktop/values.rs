//! Fills in the variables of VS Code, Cursor, Gemini and Claude.

use std::env;
use std::path::{Component, MAIN_SEPARATOR_STR, Path, PathBuf};

use ig_core::SecretString;
use serde_json::Value;

use crate::config::paths;
use crate::config::upstream::Unusable;
use crate::config::variables::{self, Reference};

/// A file in one of these belongs to the project around it.
const CLIENT_FOLDERS: [&str; 7] =
    [".amazonq", ".cursor", ".gemini", ".kiro", ".roo", ".vscode", ".zed"];

/// Only a client can know the values with these prefixes.
const CLIENT_PREFIXES: [&str; 4] = ["command:", "config:", "input:", "workspaceFolder:"];

/// The kind of text being expanded, which decides whether a `$` in it may be meant for another
/// program.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    /// A URL, a path, a header or a variable's value.
    Value,
    /// An argument, in which the program itself may fill variables in.
    Argument,
    /// A script for a shell, which fills in `$NAME` from the server's own variables.
    Script,
}

/// Fills in one server's settings.
pub(super) struct Filler<'a> {
    folder: &'a Path,
    workspace: &'a Path,
    /// VS Code's `inputs`.
    inputs: &'a [Value],
    /// The variables that were used, and that may be secrets.
    pub(super) filled_from: Vec<String>,
}

impl<'a> Filler<'a> {
    /// `file` is the absolute path of the client's file.
    pub(super) fn new(file: &'a Path, inputs: &'a [Value]) -> Self {
        let folder = file.parent().unwrap_or(file);
        Self { folder, workspace: workspace_of(file), inputs, filled_from: Vec::new() }
    }

    pub(super) fn fill(&mut self, text: &str, field: Field) -> Result<SecretString, Unusable> {
        variables::replace(text, |reference| {
            if field == Field::Script && reference.is_bare() {
                return Ok(reference.written.into());
            }
            match reference.or_default(self.value_of(reference)) {
                Some(value) => Ok(value),
                None if is_required(reference, field) => Err(missing(reference)),
                None => Ok(reference.written.into()),
            }
        })
    }

    /// Resolves a relative path against the file's folder. If that is a client's folder such as
    /// `.vscode`, a path that is `.` or exists only in the project is resolved against the project.
    pub(super) fn path(&mut self, written: &Path) -> Result<PathBuf, Unusable> {
        let path = PathBuf::from(self.fill(&written.to_string_lossy(), Field::Value)?.expose());
        let beside_file = paths::resolve(self.folder, &path);
        let in_project = paths::resolve(self.workspace, &path);
        let is_dot = path.components().all(|part| part == Component::CurDir);
        let is_only_in_project = !beside_file.exists() && in_project.exists();
        Ok(if is_dot || is_only_in_project { in_project } else { beside_file })
    }

    fn value_of(&mut self, reference: &Reference<'_>) -> Option<String> {
        let name = reference.name;
        let carrier = carrier_of(name);
        // A client passes a variable that it does not know through unexpanded.
        let is_filled = |value: &String| !variables::references(value).any(|it| it.name == name);
        let from_client = env::var(&carrier).ok().filter(is_filled);
        if let Some(own) = self.built_in(name) {
            return from_client.or(Some(own));
        }
        if variables::may_be_secret(name) {
            self.filled_from.push(if from_client.is_some() { carrier } else { name.into() });
        }
        from_client.or_else(|| match name.strip_prefix("input:") {
            Some(id) => self.default_of_input(id),
            None => env::var(name).ok(),
        })
    }

    fn built_in(&self, name: &str) -> Option<String> {
        let value = match name {
            "cwd" | "workspaceFolder" | "workspaceRoot" => self.workspace.into(),
            "workspaceFolderBasename" => self.workspace.file_name()?.into(),
            "userHome" => env::home_dir()?,
            "/" | "pathSeparator" => MAIN_SEPARATOR_STR.into(),
            _ => return None,
        };
        Some(value.display().to_string())
    }

    fn default_of_input(&self, id: &str) -> Option<String> {
        let input = self.inputs.iter().find(|it| it.get("id").is_some_and(|it| it == id))?;
        input.get("default")?.as_str().map(String::from)
    }
}

/// The folder of the project that a client's file belongs to.
pub(crate) fn workspace_of(file: &Path) -> &Path {
    let folder = file.parent().unwrap_or(file);
    let is_of_client = CLIENT_FOLDERS.iter().any(|name| folder.ends_with(name));
    folder.parent().filter(|_| is_of_client).unwrap_or(folder)
}

/// The environment variable through which a client or a person gives the gateway the value of
/// `name`.
pub(crate) fn carrier_of(name: &str) -> String {
    let spelled = |name: &str| name.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
    match name.strip_prefix("input:") {
        Some(id) => format!("INTENTGATE_INPUT_{}", spelled(id).to_ascii_uppercase()),
        None => format!("INTENTGATE_VAR_{}", spelled(name)),
    }
}

pub(crate) fn is_known_to_client_alone(name: &str) -> bool {
    CLIENT_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// Whether a reference that has no value can only be a mistake.
fn is_required(reference: &Reference<'_>, field: Field) -> bool {
    if reference.written.starts_with("${env:") || is_known_to_client_alone(reference.name) {
        return true;
    }
    field == Field::Value && reference.is_surely_a_variable()
}

fn missing(reference: &Reference<'_>) -> Unusable {
    if !is_known_to_client_alone(reference.name) {
        return Unusable::Mistake(reference.unset());
    }
    Unusable::NeedsClient(format!(
        "only the desktop client can fill in {:.100}; set {:.120} to its value",
        reference.written,
        carrier_of(reference.name)
    ))
}
