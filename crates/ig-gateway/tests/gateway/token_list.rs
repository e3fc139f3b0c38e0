use std::time::Duration;

use ig_capability::{Restrictions, Token};
use ig_client::{Client, KillScope, KillSwitchRequest, ListedToken, MintRequest};
use ig_client::{TokenQuery, TokenStatus};

use crate::harness::{Harness, any_tool, json_of};

async fn list(admin: &Client) -> Vec<ListedToken> {
    admin.tokens(&TokenQuery::default()).await.unwrap().tokens
}

/// A gateway lists the tokens that it sees a moment later.
async fn list_once(admin: &Client, is_ready: fn(&[ListedToken]) -> bool) -> Vec<ListedToken> {
    for _ in 0..200 {
        let tokens = list(admin).await;
        if is_ready(&tokens) {
            return tokens;
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    panic!("it was never listed");
}

async fn mint(admin: &Client, request: MintRequest) -> Token {
    admin.mint(&request).await.unwrap().token.expose().parse().unwrap()
}

fn left(token: &ListedToken) -> Vec<Option<u64>> {
    token.budgets.iter().map(|budget| budget.left).collect()
}

#[tokio::test]
async fn a_token_is_listed_with_what_it_has_left_and_the_children_that_were_used() {
    let harness = Harness::start().await;
    let admin = harness.admin();
    let root = mint(&admin, MintRequest { max_calls: Some(5), ..MintRequest::new("bot") }).await;
    let child = root.attenuate(Restrictions::new().allow_tools(["read"]).max_calls(3)).unwrap();
    for token in [&child, &child, &root] {
        harness.call(token, "read").await.unwrap();
    }

    let tokens = list_once(&admin, |tokens| !tokens[0].children.is_empty()).await;
    let [listed] = &tokens[..] else { panic!("{tokens:?}") };
    assert_eq!((&*listed.minted_by, &*listed.expires_at), ("admin", ""));
    assert_eq!(listed.allows, ["every tool", "5 calls"]);
    assert_eq!(left(listed), [Some(2)]);
    assert_eq!(listed.children[0].allows, ["5 calls", "tools read", "3 calls"]);
    assert_eq!(left(&listed.children[0]), [Some(2), Some(1)]);

    admin.revoke_child(&child, "").await.unwrap();
    let switch = KillSwitchRequest {
        scope: KillScope::Global,
        tenant: String::new(),
        value: String::new(),
        reason: String::new(),
    };
    admin.engage_kill_switch(&switch).await.unwrap();
    assert_eq!(list(&admin).await[0].status, TokenStatus::Halted);
    admin.release_kill_switch(&switch).await.unwrap();
    let listed = list(&admin).await.remove(0);
    assert_eq!(
        [listed.status, listed.children[0].status],
        [TokenStatus::Active, TokenStatus::Revoked]
    );
}

#[tokio::test]
async fn a_token_that_was_minted_elsewhere_is_listed_once_it_is_used() {
    let harness = Harness::start().await;
    let admin = harness.admin();
    let token = any_tool();
    harness.call(&token, "read").await.unwrap();
    let listed = list_once(&admin, |tokens| !tokens.is_empty()).await.remove(0);
    assert_eq!((&listed.jti, &*listed.minted_by), (&token.header().id, ""));
}

#[tokio::test]
async fn pages_hold_each_token_once_and_only_the_admins_own_tenant() {
    let harness = Harness::start().await;
    for tenant in ["a", "b", "a", "a", "b", "a", "a"] {
        mint(&harness.with_bearer(&format!("admin-of-{tenant}")), MintRequest::new("bot")).await;
    }
    let admin = harness.with_bearer("admin-of-a");
    let mut query = TokenQuery { limit: Some(2), ..TokenQuery::default() };
    let mut tokens = Vec::new();
    loop {
        let page = admin.tokens(&query).await.unwrap();
        tokens.extend(page.tokens);
        query.after = page.next;
        if query.after.is_none() {
            break;
        }
    }
    assert!(list(&admin).await.iter().all(|token| tokens.contains(token)));
    assert_eq!(tokens.iter().map(|it| &*it.tenant).collect::<Vec<_>>(), ["a"; 5]);
}

#[tokio::test]
async fn a_listed_token_is_renewed_by_its_own_admin_until_it_is_revoked() {
    let harness = Harness::start().await;
    let admin = harness.with_bearer("admin-of-a");
    let request = MintRequest { tools: Some(vec!["read".into()]), ..MintRequest::new("bot") };
    let old = mint(&admin, request).await;
    let line = format!("POST /v1/admin/tokens/{}/renew", list(&admin).await[0].id);
    let renew = async |bearer| {
        harness.send(&line, &[("authorization", bearer)], r#"{"ttl_seconds":60}"#).await
    };

    assert_eq!(renew("Bearer admin-of-b").await.status(), 404);
    let renewed = json_of(&renew("Bearer admin-of-a").await);
    let renewed: Token = renewed["token"].as_str().unwrap().parse().unwrap();
    assert_eq!(renewed.header().id, old.header().id);
    harness.call(&renewed, "read").await.unwrap();
    harness.call(&renewed, "write").await.unwrap_err();

    admin.revoke(&old.header().id, "").await.unwrap();
    assert_eq!(renew("Bearer admin-of-a").await.status(), 403);
    let live = TokenQuery { live: Some(true), ..TokenQuery::default() };
    assert_eq!(admin.tokens(&live).await.unwrap().tokens, []);
}

#[tokio::test]
async fn revoking_says_when_an_id_was_never_seen_and_tells_no_tenant_of_another() {
    let harness = Harness::start().await;
    let minted = mint(&harness.with_bearer("admin-of-a"), MintRequest::new("bot")).await;
    let used = any_tool();
    harness.call(&used, "read").await.unwrap();
    for (bearer, id, never_seen) in [
        ("admin-of-b", &*minted.header().id, true),
        ("admin-of-a", &minted.header().id, false),
        ("admin-secret", &used.header().id, false),
        ("admin-secret", "typo", true),
        ("admin-secret", "typo", true),
    ] {
        let revoked = harness.with_bearer(bearer).revoke_and_report(id, "").await.unwrap();
        assert_eq!(revoked.never_seen, never_seen, "{bearer} {id}");
    }
}
