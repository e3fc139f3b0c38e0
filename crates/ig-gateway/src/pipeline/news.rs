//! Notifications that belong to no call.

use super::{Evidence, Pipeline, list::View, relay};
use crate::privacy::Shape;
use crate::protocol;
use crate::request::Kind;
use crate::upstream::News;
use crate::verdict::Denial;

impl Pipeline {
    /// The `params` under which this caller may hear `news`, if it may. Only a log message brings
    /// any of the server's own.
    pub(crate) async fn pass_on(
        &self,
        news: &News,
        evidence: &Evidence<'_>,
    ) -> Result<Option<String>, Denial> {
        let (controls, message) = (&*self.controls(), &news.message);
        let caller = &self.caller_in_good_standing(controls, evidence).await?;
        let view = View { pipeline: self, controls, caller, evidence };
        let Some(server) = self.upstreams.servers().get(news.server) else { return Ok(None) };
        let may_hear = match message.method.as_str() {
            protocol::TOOLS_CHANGED => true,
            protocol::PROMPTS_CHANGED => view.may_use(server, Kind::Prompt),
            protocol::RESOURCES_CHANGED | protocol::RESOURCE_UPDATED => {
                view.may_use(server, Kind::Read)
            }
            _ if news.owner.is_some() && news.owner == evidence.user(caller.owner()) => {
                let params = relay::protect(
                    server,
                    view.session()?.as_ref(),
                    Shape::Notification,
                    &message.params,
                )
                .await;
                return Ok(params.ok());
            }
            _ => false,
        };
        Ok(may_hear.then(|| "{}".into()))
    }
}
