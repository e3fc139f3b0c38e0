CREATE TABLE records (
    kind TEXT NOT NULL,
    id TEXT NOT NULL,
    bytes BLOB NOT NULL,
    expires_at INTEGER,
    PRIMARY KEY (kind, id)
) STRICT;
CREATE INDEX record_expiry ON records (expires_at) WHERE expires_at IS NOT NULL;
-- A table without row ids keeps whole rows in its inner pages, which is slow for long records.
ALTER TABLE vault_records RENAME TO old_vault_records;
CREATE TABLE vault_records (
    scope INTEGER NOT NULL,
    position INTEGER NOT NULL,
    record BLOB NOT NULL,
    PRIMARY KEY (scope, position)
) STRICT;
INSERT INTO vault_records SELECT * FROM old_vault_records;
DROP TABLE old_vault_records;
