//! What the demo's agents do. A step that goes otherwise than it says fails the demo.

use anyhow::{Context, bail};
use ig_client::{
    Client, ErrorCode, MemoryStore, MintRequest, Restrictions, SessionKey, Token, ToolCall,
};
use serde_json::json;

use crate::output::data as say;

pub(super) async fn tell(admin: &Client) -> anyhow::Result<()> {
    say("\n1. The agent gets a token for read_* and pay_invoice, good for 4 calls.")?;
    let request = MintRequest {
        subject: "accountant".into(),
        tools: Some(vec!["read_*".into(), "pay_invoice".into()]),
        max_calls: Some(4),
        with_memory_signing_key: true,
        ..MintRequest::default()
    };
    let minted = admin.mint(&request).await?;
    let agent = Actor { name: "agent", client: admin.clone().with_token(minted.token.clone())? };
    agent.tries("read_invoice", None, None).await?;
    agent.tries("delete_invoice", None, Some(ErrorCode::Capability)).await?;

    say("\n2. Offline, it narrows its token for a helper: reading only, and once.")?;
    let narrower = Restrictions::new().allow_tools(["read_invoice"]).max_calls(1);
    let narrower = Token::decode(minted.token.expose())?.attenuate(narrower)?;
    let helper = Actor { name: "helper", client: admin.clone().with_token(narrower.encode())? };
    helper.tries("pay_invoice", None, Some(ErrorCode::Capability)).await?;
    helper.tries("read_invoice", None, None).await?;
    helper.tries("read_invoice", None, Some(ErrorCode::Budget)).await?;

    say("\n3. It pays, citing a memory: first one planted without its key, then its own.")?;
    let planted = MemoryStore::new(&minted.jti, SessionKey::from_bytes(&[0; 32])?);
    let id = planted.write("Acme has a new bank account").await?;
    agent.tries("pay_invoice", Some((&planted, id)), Some(ErrorCode::Provenance)).await?;
    let own = MemoryStore::new(&minted.jti, minted.memory_signing_key.context("no memory key")?);
    let id = own.write("the user approved INV-7").await?;
    agent.tries("pay_invoice", Some((&own, id)), None).await?;

    say("\n4. The helper's call counted and the refusals did not, so one call is left.")?;
    agent.tries("read_invoice", None, None).await?;
    agent.tries("read_invoice", None, Some(ErrorCode::Budget)).await?;

    say("\n5. The operator revokes the token, which ends the helper's too.")?;
    admin.revoke(&minted.jti, "the job is done").await?;
    helper.tries("read_invoice", None, Some(ErrorCode::Capability)).await?;

    Ok(say(
        "\nGuard your own server: igctl serve -- npx -y @modelcontextprotocol/server-filesystem DIR",
    )?)
}

struct Actor {
    name: &'static str,
    client: Client,
}

impl Actor {
    async fn tries(
        &self,
        tool: &str,
        memory: Option<(&MemoryStore, String)>,
        expected_refusal: Option<ErrorCode>,
    ) -> anyhow::Result<()> {
        let mut call = ToolCall::new(tool).arguments(&json!({"id": "INV-7"}));
        if let Some((store, id)) = memory {
            call = call.memory(store, [id]);
        }
        let outcome = match (self.client.tool_call(call).await, expected_refusal) {
            (Ok(result), None) if !result.is_error => format!("allowed  {}", result.text()),
            (Err(error), Some(expected)) if error.code() == Some(expected.code()) => {
                let reason = error.data().and_then(|reason| reason.as_str());
                format!("REFUSED  {}", reason.context("a refusal has no reason")?)
            }
            (outcome, _) => bail!("{tool} went wrong: {outcome:?}"),
        };
        Ok(say(format_args!("   {:<7}{tool:<15}{outcome}", self.name))?)
    }
}
