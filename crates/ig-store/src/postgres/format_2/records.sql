CREATE TABLE ig_records (
    kind bytea NOT NULL,
    id bytea NOT NULL,
    bytes bytea NOT NULL,
    expires_at bigint,
    PRIMARY KEY (kind, id)
);
CREATE INDEX ON ig_records (expires_at) WHERE expires_at IS NOT NULL;
