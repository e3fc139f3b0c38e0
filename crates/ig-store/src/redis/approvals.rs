use std::sync::LazyLock;

use ig_store_traits::{ApprovalState, ApprovalStore, Page, StoredApproval};
use ig_store_traits::{StoreError, UnixMillis, async_trait};
use redis::Script;

use super::{RedisStore, format::unreadable, keys::APPROVALS};

/// Each approval is a hash. Sorted sets index approvals by age, one set for each filter. Others
/// index them by expiry: one for all approvals, and one for each agent's pending approvals.
const PRELUDE: &str = "
    local expiry = KEYS[1] .. ':expiry'
    local function approval(id) return KEYS[1] .. ':id:' .. id end
    local function pending(tenant, agent)
        return KEYS[1] .. ':pending:' .. #tenant .. ':' .. tenant .. ':' .. agent
    end
    local function list(state, tenant)
        return KEYS[1] .. ':list:' .. state .. (tenant and ':' .. tenant or '')
    end
    local function read(id)
        return redis.call('HMGET', approval(id),
            'id', 'tenant', 'agent', 'state', 'expires_at', 'record')
    end
    local function each_index(id, visit)
        local tenant, agent, state, expires_at, number = unpack(
            redis.call('HMGET', approval(id), 'tenant', 'agent', 'state', 'expires_at', 'number'))
        visit(expiry, expires_at)
        if not state then return end
        if state == '0' then visit(pending(tenant, agent), expires_at) end
        for _, filter in ipairs({state, 'any'}) do
            visit(list(filter), number)
            visit(list(filter, tenant), number)
        end
    end
    local function index(id)
        each_index(id, function(key, score) redis.call('ZADD', key, score, id) end)
    end
    local function unindex(id)
        each_index(id, function(key) redis.call('ZREM', key, id) end)
    end
";

fn script(body: &str) -> Script {
    Script::new(&[PRELUDE, body].concat())
}

static ADD: LazyLock<Script> = LazyLock::new(|| {
    script(
        "local id, tenant, agent, state, expires_at, record, most, now = unpack(ARGV)
        local waiting = redis.call('ZCOUNT', pending(tenant, agent), '(' .. now, '+inf')
        if waiting >= tonumber(most) then return 0 end
        if redis.call('EXISTS', approval(id)) == 1 then
            return redis.error_reply('ERR an approval with this id exists')
        end
        redis.call('HSET', approval(id), 'id', id, 'tenant', tenant, 'agent', agent,
            'state', state, 'expires_at', expires_at, 'record', record,
            'number', redis.call('INCR', KEYS[1] .. ':added'))
        index(id)
        return 1",
    )
});

static READ: LazyLock<Script> =
    LazyLock::new(|| script("local row = read(ARGV[1]) return row[1] and row"));

static READ_STATE: LazyLock<Script> = LazyLock::new(|| {
    script(
        "local row = redis.call('HMGET', approval(ARGV[1]), 'state', 'expires_at')
        return row[1] and row",
    )
});

static REPLACE: LazyLock<Script> = LazyLock::new(|| {
    script(
        "local id, expected, state, expires_at, record = unpack(ARGV)
        if redis.call('HGET', approval(id), 'state') ~= expected then return 0 end
        unindex(id)
        redis.call('HSET', approval(id), 'state', state, 'expires_at', expires_at, 'record', record)
        index(id)
        return 1",
    )
});

static LIST: LazyLock<Script> = LazyLock::new(|| {
    script(
        "local first, last, state, tenant = unpack(ARGV)
        local rows = redis.call('ZREVRANGE', list(state, tenant), first, last)
        for at, id in ipairs(rows) do rows[at] = read(id) end
        return rows",
    )
});

static SWEEP: LazyLock<Script> = LazyLock::new(|| {
    script(
        "local batch, before = unpack(ARGV)
        local due = redis.call('ZRANGEBYSCORE', expiry, '-inf', '(' .. before, 'LIMIT', 0, batch)
        for _, id in ipairs(due) do
            unindex(id)
            redis.call('DEL', approval(id))
        end
        return #due",
    )
});

type ApprovalRow = (String, String, String, u8, i64, Vec<u8>);

#[async_trait]
impl ApprovalStore for RedisStore {
    async fn add_approval(
        &self,
        approval: StoredApproval,
        most: u32,
        now: UnixMillis,
    ) -> Result<bool, StoreError> {
        let StoredApproval { id, tenant, agent, state, expires_at, record } = approval;
        let arguments = (id, tenant, agent, state as u8, expires_at.0, record, most, now.0);
        self.link.eval(&ADD, &[APPROVALS], arguments).await
    }

    async fn approval(&self, id: &str) -> Result<Option<StoredApproval>, StoreError> {
        self.link
            .eval_read::<Option<ApprovalRow>>(&READ, &[APPROVALS], id)
            .await?
            .map(approval)
            .transpose()
    }

    async fn approval_state(
        &self,
        id: &str,
    ) -> Result<Option<(ApprovalState, UnixMillis)>, StoreError> {
        let row: Option<(u8, i64)> = self.link.eval_read(&READ_STATE, &[APPROVALS], id).await?;
        row.map(|(number, expires_at)| Ok((state(number)?, UnixMillis(expires_at)))).transpose()
    }

    async fn replace_approval(
        &self,
        approval: StoredApproval,
        expected: ApprovalState,
    ) -> Result<bool, StoreError> {
        let StoredApproval { id, state, expires_at, record, .. } = approval;
        let arguments = (id, expected as u8, state as u8, expires_at.0, record);
        self.link.eval(&REPLACE, &[APPROVALS], arguments).await
    }

    async fn approvals(
        &self,
        tenant: Option<&str>,
        state: Option<ApprovalState>,
        page: Page,
    ) -> Result<Vec<StoredApproval>, StoreError> {
        let Some(more) = page.limit.checked_sub(1) else { return Ok(Vec::new()) };
        let last = u64::from(page.offset) + u64::from(more);
        let state = state.map_or("any".into(), |state| (state as u8).to_string());
        let arguments = (page.offset, last, state, tenant);
        let rows: Vec<ApprovalRow> = self.link.eval_read(&LIST, &[APPROVALS], arguments).await?;
        rows.into_iter().map(approval).collect()
    }

    async fn sweep_approvals(&self, before: UnixMillis) -> Result<(), StoreError> {
        self.sweep_with(&SWEEP, &[APPROVALS], before.0).await
    }
}

fn approval(row: ApprovalRow) -> Result<StoredApproval, StoreError> {
    let (id, tenant, agent, number, expires_at, record) = row;
    let expires_at = UnixMillis(expires_at);
    Ok(StoredApproval { id, tenant, agent, state: state(number)?, expires_at, record })
}

fn state(number: u8) -> Result<ApprovalState, StoreError> {
    ApprovalState::from_number(number).ok_or_else(unreadable)
}
