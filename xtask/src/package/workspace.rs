//! What `cargo metadata` says of the crates that are published.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::Result;
use serde::Deserialize;

use crate::{cargo, output};

#[derive(Deserialize)]
pub(super) struct Workspace {
    pub(super) packages: Vec<Crate>,
    pub(super) target_directory: PathBuf,
}

#[derive(Deserialize)]
pub(super) struct Crate {
    pub(super) name: String,
    pub(super) features: BTreeMap<String, Vec<String>>,
    version: String,
    /// The registries that it may go to, if not all.
    publish: Option<Vec<String>>,
}

impl Workspace {
    pub(super) fn read() -> Result<Self> {
        let json = output(cargo().args(["metadata", "--no-deps", "--format-version=1"]))?;
        let mut workspace: Self = serde_json::from_str(&json)?;
        workspace.packages.retain(|it| it.publish.is_none());
        workspace.packages.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(workspace)
    }
}

impl Crate {
    /// The name of its archive, and of the folder inside.
    pub(super) fn stem(&self) -> String {
        format!("{}-{}", self.name, self.version)
    }
}
