-- Format 4 of the database. A later format needs a migration from this one.

CREATE TABLE counters (
    name BLOB PRIMARY KEY,
    used INTEGER NOT NULL,
    expires_at INTEGER,
    resets_at INTEGER
) STRICT, WITHOUT ROWID;
CREATE TABLE vault_scopes (
    id INTEGER PRIMARY KEY,
    name BLOB NOT NULL UNIQUE,
    first_position INTEGER NOT NULL,
    next_position INTEGER NOT NULL,
    expires_at INTEGER
) STRICT;
CREATE INDEX vault_expiry ON vault_scopes (expires_at) WHERE expires_at IS NOT NULL;
CREATE TABLE vault_records (
    scope INTEGER NOT NULL,
    position INTEGER NOT NULL,
    record BLOB NOT NULL,
    PRIMARY KEY (scope, position)
) STRICT, WITHOUT ROWID;
-- An empty tenant or agent means all of them.
CREATE TABLE revocations (
    id TEXT NOT NULL,
    tenant TEXT NOT NULL,
    reason TEXT NOT NULL,
    revoked_at INTEGER NOT NULL,
    UNIQUE (id, tenant)
) STRICT;
CREATE TABLE kill_switches (
    tenant TEXT NOT NULL,
    agent TEXT NOT NULL,
    reason TEXT NOT NULL,
    set_at INTEGER NOT NULL,
    set_by TEXT NOT NULL,
    PRIMARY KEY (tenant, agent)
) STRICT, WITHOUT ROWID;
CREATE TABLE step_ups (id BLOB PRIMARY KEY, expires_at INTEGER) STRICT, WITHOUT ROWID;
CREATE TABLE approvals (
    id TEXT NOT NULL UNIQUE,
    tenant TEXT NOT NULL,
    agent TEXT NOT NULL,
    state INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    record BLOB NOT NULL
) STRICT;
CREATE INDEX approvals_of_agent ON approvals (state, tenant, agent, expires_at);
CREATE TABLE audit_records (
    position INTEGER PRIMARY KEY,
    event TEXT NOT NULL,
    seal BLOB NOT NULL
) STRICT;
CREATE TABLE audit_head (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    position INTEGER NOT NULL,
    state BLOB NOT NULL
) STRICT;
CREATE TABLE tool_pins (
    server TEXT NOT NULL,
    tool TEXT NOT NULL,
    pinned TEXT NOT NULL,
    seen TEXT NOT NULL,
    PRIMARY KEY (server, tool)
) STRICT;
CREATE TABLE memory_records (
    session TEXT NOT NULL,
    position INTEGER NOT NULL,
    id TEXT NOT NULL,
    record BLOB NOT NULL,
    PRIMARY KEY (session, position)
) STRICT;
CREATE INDEX memory_ids ON memory_records (session, id, position);
CREATE INDEX counter_expiry ON counters (expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX counter_windows ON counters (resets_at) WHERE resets_at IS NOT NULL;
CREATE INDEX step_up_expiry ON step_ups (expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX approval_expiry ON approvals (expires_at);
