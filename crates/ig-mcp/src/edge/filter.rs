use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::json::Json;
use crate::method::NotificationMethod;

/// The notifications that a modern client asks for with `subscriptions/listen`.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SubscriptionFilter {
    #[serde(skip_serializing_if = "Option::is_none")]
    tools_list_changed: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prompts_list_changed: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    resources_list_changed: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    resource_subscriptions: Option<Vec<String>>,
}

impl SubscriptionFilter {
    /// The notifications of changed lists that the client wants.
    pub fn lists(&self) -> impl Iterator<Item = NotificationMethod> {
        let wishes = [
            (NotificationMethod::ToolsChanged, self.tools_list_changed),
            (NotificationMethod::PromptsChanged, self.prompts_list_changed),
            (NotificationMethod::ResourcesChanged, self.resources_list_changed),
        ];
        wishes.into_iter().filter(|(_, wish)| *wish == Some(true)).map(|(method, _)| method)
    }

    /// The resources whose changes the client subscribes to.
    pub fn uris(&self) -> &[String] {
        self.resource_subscriptions.as_deref().unwrap_or(&[])
    }

    /// The filter as an acknowledgement repeats it, with only these resources.
    pub fn granted(&self, uris: Vec<String>) -> Json<'static> {
        let resource_subscriptions = Some(uris).filter(|uris| !uris.is_empty());
        json!(Self { resource_subscriptions, ..*self }).into()
    }
}
