//! The admin calls for tools whose definitions have changed.

use serde::{Deserialize, Serialize};

use crate::{Client, Error};

/// A tool that is withheld, because it is new or is not as it was pinned.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[expect(clippy::exhaustive_structs, reason = "it mirrors a stored record, whose fields are fixed")]
pub struct ChangedTool {
    /// The server's name. It is empty if the gateway has a single, unnamed server.
    pub server: String,
    /// Its name on that server.
    pub tool: String,
    /// The pinned definition, as JSON text.
    pub pinned: String,
    /// The definition that it has now.
    pub seen: String,
}

impl ChangedTool {
    /// The value of [`pinned`](Self::pinned) for a tool that is new on its server.
    pub const ABSENT: &str = "null";
}

/// These methods need an admin token that covers all tenants.
impl Client {
    /// Lists the tools that are withheld.
    ///
    /// # Errors
    ///
    /// The gateway refused the admin token or the request, or gave no usable answer.
    pub async fn changed_tools(&self) -> Result<Vec<ChangedTool>, Error> {
        #[derive(Deserialize)]
        struct ChangedToolList {
            changed: Vec<ChangedTool>,
        }

        self.get("/v1/admin/tools", &()).await.map(|ChangedToolList { changed }| changed)
    }

    /// Pins the definition that was seen. It fails if the tool has changed again since.
    ///
    /// # Errors
    ///
    /// The tool has changed again, the gateway refused the admin token, or it gave no usable
    /// answer.
    pub async fn accept_tool(&self, change: &ChangedTool) -> Result<(), Error> {
        self.command(
            "/v1/admin/tools/accept",
            &ChangedTool { pinned: String::new(), ..change.clone() },
        )
        .await
    }
}
