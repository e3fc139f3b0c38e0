//! `igctl tokens list`.

use clap::{Args, Subcommand};
use ig_client::{Budget, Client, ListedToken, TokenQuery};
use ig_core::Printable;

use super::connection::{ConnectionFlags, explain};
use super::holder;
use crate::output;

/// List the tokens that were minted, and the derived tokens that have been used
#[derive(Args)]
#[command(after_help = "Example:\n  igctl tokens list --live")]
pub(crate) struct Tokens {
    #[command(subcommand)]
    action: TokensAction,
    #[command(flatten)]
    connection: ConnectionFlags,
}

#[derive(Subcommand)]
enum TokensAction {
    /// Print each token's id, holder, expiry and remaining budgets, newest first
    #[command(after_help = "Example:\n  igctl tokens list --agent bot --json")]
    List(List),
}

#[derive(Args)]
struct List {
    /// Show only this agent's tokens
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Show only this tenant's tokens
    #[arg(long, value_name = "NAME")]
    tenant: Option<String>,
    /// Leave out the tokens that have expired or were revoked
    #[arg(long)]
    live: bool,
    /// Print one JSON object per line
    #[arg(long)]
    json: bool,
}

impl Tokens {
    pub(crate) async fn run(self) -> anyhow::Result<()> {
        let (client, _) = self.connection.connect().await?;
        let TokensAction::List(list) = self.action;
        list.run(&client).await
    }
}

impl List {
    async fn run(self, client: &Client) -> anyhow::Result<()> {
        let mut query = TokenQuery {
            subject: self.agent,
            tenant: self.tenant,
            live: Some(self.live),
            ..TokenQuery::default()
        };
        let mut is_empty = true;
        loop {
            let page = client.tokens(&query).await.map_err(explain)?;
            for token in &page.tokens {
                is_empty = false;
                print(token, self.json)?;
            }
            query.after = page.next;
            if query.after.is_none() {
                break;
            }
        }
        if is_empty {
            output::note("no tokens; `igctl mint --subject NAME` makes one");
        }
        Ok(())
    }
}

fn print(token: &ListedToken, as_json: bool) -> anyhow::Result<()> {
    if as_json {
        return Ok(output::data(Printable(serde_json::to_string(token)?))?);
    }
    output::data(Printable(describe(&token.jti, token)))?;
    for child in &token.children {
        output::data(Printable(describe(&format!("  child {:.12}", child.fingerprint), child)))?;
    }
    Ok(())
}

fn describe(name: &str, token: &ListedToken) -> String {
    let status = token.status.as_str();
    let holder = holder(&token.tenant, &token.subject);
    let expiry = if token.expires_at.is_empty() {
        "never expires".into()
    } else {
        format!("until {}", token.expires_at)
    };
    let mut facts = vec![token.allows.join("; ")];
    facts.extend(token.budgets.iter().filter_map(describe_budget));
    if token.minted_by.is_empty() {
        facts.push(format!("first seen {:.19}", token.listed_at));
    } else {
        facts.push(format!("by {}", token.minted_by));
    }
    format!("{name:<22}  {status:<7}  {holder:<12}  {expiry:<26}  {}", facts.join("  "))
}

fn describe_budget(budget: &Budget) -> Option<String> {
    Some(format!("({} of {} {} left)", budget.left?, budget.limit, budget.kind.unit()))
}
