-- Strings are UTF-8 in bytea. They are indexed by their hash, since an index entry has a size limit.
-- Every time is in Unix milliseconds, unless its name ends in `_second`.

-- Locks one of 256 parts of a table until the transaction ends.
CREATE FUNCTION ig_lock(owner regclass, key bytea) RETURNS void LANGUAGE sql AS $$
    SELECT pg_advisory_xact_lock(owner::oid::integer, get_byte(sha256(key), 0))
$$;

CREATE TABLE ig_counters (
    name bytea PRIMARY KEY,
    used numeric NOT NULL,
    resets_at bigint,
    expiry_second bigint NOT NULL
) WITH (fillfactor = 80);
CREATE INDEX ON ig_counters (resets_at) WHERE resets_at IS NOT NULL;
CREATE INDEX ON ig_counters (expiry_second);

CREATE TABLE ig_audit_records (
    position bigint PRIMARY KEY,
    event bytea NOT NULL,
    seal bytea NOT NULL
);
CREATE TABLE ig_audit_head (
    id integer PRIMARY KEY CHECK (id = 1),
    position bigint NOT NULL,
    state bytea NOT NULL
);
-- Records up to here count as deleted, however many transactions it takes to remove them.
CREATE TABLE ig_audit_trim (
    id integer PRIMARY KEY CHECK (id = 1),
    through bigint NOT NULL
);

-- An empty tenant or agent means all of them. The stamp tells one history from another.
CREATE TABLE ig_revocations (
    position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    stamp bigint NOT NULL DEFAULT random() * 2 ^ 52,
    id bytea NOT NULL,
    tenant bytea NOT NULL,
    reason bytea NOT NULL,
    revoked_second bigint NOT NULL
);
CREATE UNIQUE INDEX ON ig_revocations (sha256(id), sha256(tenant));
CREATE INDEX ON ig_revocations (sha256(tenant), position);

CREATE TABLE ig_kill_switches (
    tenant bytea NOT NULL,
    agent bytea NOT NULL,
    reason bytea NOT NULL,
    set_second bigint NOT NULL,
    set_by bytea NOT NULL
);
CREATE UNIQUE INDEX ON ig_kill_switches (sha256(tenant), sha256(agent));

CREATE TABLE ig_step_ups (id bytea PRIMARY KEY, expiry_second bigint);
CREATE INDEX ON ig_step_ups (expiry_second) WHERE expiry_second IS NOT NULL;

CREATE TABLE ig_approvals (
    position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id bytea NOT NULL,
    tenant bytea NOT NULL,
    agent bytea NOT NULL,
    state smallint NOT NULL,
    expires_at bigint NOT NULL,
    record bytea NOT NULL
);
CREATE UNIQUE INDEX ON ig_approvals (sha256(id));
CREATE INDEX ON ig_approvals (sha256(tenant), sha256(agent), expires_at) WHERE state = 0;
CREATE INDEX ON ig_approvals (expires_at);

CREATE TABLE ig_tool_pins (
    server bytea NOT NULL,
    tool bytea NOT NULL,
    pinned bytea NOT NULL,
    seen bytea NOT NULL
);
CREATE UNIQUE INDEX ON ig_tool_pins (sha256(server), sha256(tool));

CREATE TABLE ig_vault_scopes (
    name bytea PRIMARY KEY,
    first_position bigint NOT NULL,
    next_position bigint NOT NULL,
    expires_at bigint
);
CREATE INDEX ON ig_vault_scopes (expires_at) WHERE expires_at IS NOT NULL;
CREATE TABLE ig_vault_records (
    scope bytea NOT NULL,
    position bigint NOT NULL,
    record bytea NOT NULL,
    PRIMARY KEY (scope, position)
);
-- Runs of records that were cleared, and are yet to be removed.
CREATE TABLE ig_vault_erasures (
    scope bytea NOT NULL,
    first_position bigint NOT NULL,
    next_position bigint NOT NULL,
    PRIMARY KEY (scope, first_position)
);

CREATE TABLE ig_memory_records (
    session bytea NOT NULL,
    position bigint NOT NULL,
    id bytea NOT NULL,
    record bytea NOT NULL
);
CREATE UNIQUE INDEX ON ig_memory_records (sha256(session), position);
CREATE INDEX ON ig_memory_records (sha256(session), sha256(id), position);
