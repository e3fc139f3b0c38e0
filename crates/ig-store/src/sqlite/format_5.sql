CREATE TABLE records (
    kind TEXT NOT NULL,
    id TEXT NOT NULL,
    bytes BLOB NOT NULL,
    expires_at INTEGER,
    PRIMARY KEY (kind, id)
) STRICT;
CREATE INDEX record_expiry ON records (expires_at) WHERE expires_at IS NOT NULL;
