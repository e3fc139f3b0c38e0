//! What each of MCP's methods needs before it reaches the server.
//!
//! A method that is not implemented here uses `rmcp`'s default, and so never reaches the server.
#![expect(deprecated, reason = "clients of the older revisions still subscribe and set a level")]

use std::borrow::Cow;

use rmcp::model::*;
use rmcp::service::{NotificationContext, SubscriptionContext};
use rmcp::{RoleServer, ServerHandler};
use serde_json::json;

use super::guarded::{Context, Guarded, PROMPTS, RESOURCES, check_free, is_shown};
use super::refusal;
use crate::steps::Operation;

type Result<T> = std::result::Result<T, ErrorData>;

/// What one token may see must not be cached for another.
const PRIVATE: Option<CacheScope> = Some(CacheScope::Private);

/// Generates the methods that need only a valid token.
macro_rules! for_any_token {
    ($($method:ident($($request:ident: $type:ty)?) -> $result:ty;)*) => {$(
        async fn $method(&self, $($request: $type,)? mut context: Context) -> Result<$result> {
            self.authenticate(&mut context.extensions).await?;
            self.server.$method($($request,)? context).await
        }
    )*};
}

/// Generates the notification handlers. Notifications without a valid token are dropped.
macro_rules! notifications {
    ($($method:ident($($notification:ident: $type:ty)?);)*) => {$(
        async fn $method(
            &self,
            $($notification: $type,)?
            mut context: NotificationContext<RoleServer>,
        ) {
            if self.authenticate(&mut context.extensions).await.is_ok() {
                self.server.$method($($notification,)? context).await;
            }
        }
    )*};
}

impl<S: ServerHandler> ServerHandler for Guarded<S> {
    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        mut context: Context,
    ) -> Result<CallToolResponse> {
        match self.admit(Operation::Tool(&request.name), &request.arguments, &mut context).await {
            Ok(()) => self.server.call_tool(request, context).await,
            Err(error) => refusal::of_tool_call(error).map(Into::into),
        }
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        mut context: Context,
    ) -> Result<ReadResourceResponse> {
        let arguments = json!({"uri": request.uri});
        self.admit(RESOURCES, arguments, &mut context).await.map_err(refusal::of_request)?;
        let mut response = self.server.read_resource(request, context).await?;
        if let ReadResourceResponse::Complete(result) = &mut response {
            result.cache_scope = result.cache_scope.and(PRIVATE);
        }
        Ok(response)
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        mut context: Context,
    ) -> Result<GetPromptResponse> {
        let arguments = json!({"name": request.name, "arguments": request.arguments});
        self.admit(PROMPTS, arguments, &mut context).await.map_err(refusal::of_request)?;
        self.server.get_prompt(request, context).await
    }

    async fn on_custom_request(
        &self,
        request: CustomRequest,
        mut context: Context,
    ) -> Result<CustomResult> {
        let method = Operation::Feature(&request.method);
        self.admit(method, &request.params, &mut context).await.map_err(refusal::of_request)?;
        self.server.on_custom_request(request, context).await
    }

    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        mut context: Context,
    ) -> Result<ListToolsResult> {
        let caller = self.authenticate(&mut context.extensions).await?;
        let mut list = self.server.list_tools(page, context).await?;
        list.tools.retain(|it| caller.may_call(&it.name));
        list.cache_scope = list.cache_scope.and(PRIVATE);
        Ok(list)
    }

    async fn list_resources(
        &self,
        page: Option<PaginatedRequestParams>,
        mut context: Context,
    ) -> Result<ListResourcesResult> {
        let caller = self.authenticate(&mut context.extensions).await?;
        let mut list = self.server.list_resources(page, context).await?;
        list.resources.retain(|it| is_shown(&caller, RESOURCES, &json!({"uri": it.uri})));
        list.cache_scope = list.cache_scope.and(PRIVATE);
        Ok(list)
    }

    async fn list_resource_templates(
        &self,
        page: Option<PaginatedRequestParams>,
        mut context: Context,
    ) -> Result<ListResourceTemplatesResult> {
        let caller = self.authenticate(&mut context.extensions).await?;
        let mut list = self.server.list_resource_templates(page, context).await?;
        list.resource_templates
            .retain(|it| is_shown(&caller, RESOURCES, &json!({"uri": it.uri_template})));
        list.cache_scope = list.cache_scope.and(PRIVATE);
        Ok(list)
    }

    async fn list_prompts(
        &self,
        page: Option<PaginatedRequestParams>,
        mut context: Context,
    ) -> Result<ListPromptsResult> {
        let caller = self.authenticate(&mut context.extensions).await?;
        let mut list = self.server.list_prompts(page, context).await?;
        list.prompts.retain(|it| is_shown(&caller, PROMPTS, &json!({"name": it.name})));
        list.cache_scope = list.cache_scope.and(PRIVATE);
        Ok(list)
    }

    async fn complete(
        &self,
        request: CompleteRequestParams,
        mut context: Context,
    ) -> Result<CompleteResult> {
        let (operation, arguments) = match &request.r#ref {
            Reference::Prompt(prompt) => (PROMPTS, json!({"name": prompt.name})),
            Reference::Resource(resource) => (RESOURCES, json!({"uri": resource.uri})),
            _ => {
                return Err(ErrorData::invalid_params("the reference is of an unknown kind", None));
            }
        };
        self.admit_free(operation, &arguments, &mut context).await?;
        self.server.complete(request, context).await
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Result<()> {
        let mut extensions = subscription.request_context().extensions.clone();
        let caller = self.authenticate(&mut extensions).await?;
        for uri in subscription.accepted().resource_subscriptions.iter().flatten() {
            check_free(&caller, RESOURCES, &json!({"uri": uri}))?;
        }
        self.server.listen(subscription).await
    }

    async fn subscribe(&self, request: SubscribeRequestParams, mut context: Context) -> Result<()> {
        self.admit_free(RESOURCES, &json!({"uri": request.uri}), &mut context).await?;
        self.server.subscribe(request, context).await
    }

    async fn read_resource_directory(
        &self,
        request: ReadResourceDirectoryRequestParams,
        mut context: Context,
    ) -> Result<ReadResourceDirectoryResult> {
        self.admit_free(RESOURCES, &json!({"uri": request.uri}), &mut context).await?;
        self.server.read_resource_directory(request, context).await
    }

    async fn get_skill(
        &self,
        request: GetSkillRequestParams,
        mut context: Context,
    ) -> Result<GetSkillResult> {
        self.admit_free(RESOURCES, &json!({"uri": request.uri}), &mut context).await?;
        self.server.get_skill(request, context).await
    }

    async fn list_skills(
        &self,
        request: Option<PaginatedRequestParams>,
        mut context: Context,
    ) -> Result<ListSkillsResult> {
        self.admit_free(RESOURCES, &json!({}), &mut context).await?;
        self.server.list_skills(request, context).await
    }

    for_any_token! {
        initialize(request: InitializeRequestParams) -> InitializeResult;
        discover() -> DiscoverResult;
        ping() -> ();
        set_level(request: SetLevelRequestParams) -> ();
        unsubscribe(request: UnsubscribeRequestParams) -> ();
        get_task(request: GetTaskParams) -> GetTaskResult;
        update_task(request: UpdateTaskParams) -> ();
        cancel_task(request: CancelTaskParams) -> ();
    }

    notifications! {
        on_initialized();
        on_roots_list_changed();
        on_cancelled(notification: CancelledNotificationParam);
        on_progress(notification: ProgressNotificationParam);
        on_custom_notification(notification: CustomNotification);
    }

    fn get_info(&self) -> ServerConfig {
        self.server.get_info()
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        self.server.get_tool(name)
    }

    fn negotiate_initialize(&self, request: &InitializeRequestParams) -> Result<InitializeResult> {
        self.server.negotiate_initialize(request)
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        self.server.supported_protocol_versions()
    }

    fn accepted_subscription_filter(
        &self,
        requested: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        self.server.accepted_subscription_filter(requested)
    }
}
