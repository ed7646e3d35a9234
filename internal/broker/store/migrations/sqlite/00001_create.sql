-- +goose Up
-- Every write locks this row and checks its epoch.
CREATE TABLE broker (
    singleton INTEGER PRIMARY KEY CHECK (singleton = 1),
    id        TEXT    NOT NULL,
    epoch     INTEGER NOT NULL
);

-- The heartbeat has a row of its own, so that it need not wait for that lock.
CREATE TABLE leader (
    singleton INTEGER PRIMARY KEY CHECK (singleton = 1),
    epoch     INTEGER NOT NULL,
    beats     INTEGER NOT NULL,
    holder    TEXT    NOT NULL
);
INSERT INTO leader VALUES (1, 0, 0, '');

CREATE TABLE grids (
    id     TEXT PRIMARY KEY,
    record TEXT NOT NULL
);

CREATE TABLE applications (
    id     INTEGER PRIMARY KEY,
    record TEXT NOT NULL
);

CREATE TABLE leases (
    id          INTEGER PRIMARY KEY,
    application INTEGER NOT NULL,
    is_open     INTEGER NOT NULL,
    grid        TEXT    NOT NULL,
    site        TEXT    NOT NULL,
    cluster     TEXT    NOT NULL,
    ended_s     INTEGER NOT NULL,
    record      TEXT    NOT NULL
);
CREATE INDEX leases_by_application ON leases (application);
CREATE INDEX leases_by_cluster ON leases (grid, site, cluster, ended_s);
CREATE INDEX open_leases ON leases (is_open);

-- A task has no row until an attempt at it ends, and a row never changes.
CREATE TABLE attempts (
    application INTEGER NOT NULL,
    task        INTEGER NOT NULL,
    number      INTEGER NOT NULL,
    round       INTEGER NOT NULL,
    lease       INTEGER NOT NULL,
    outcome     TEXT    NOT NULL,
    is_final    INTEGER NOT NULL,
    exit_code   INTEGER NOT NULL,
    runtime_ns  INTEGER NOT NULL,
    before_ns   INTEGER NOT NULL,
    reason      TEXT    NOT NULL,
    files       TEXT    NOT NULL,
    result      TEXT    NOT NULL,
    PRIMARY KEY (application, task, number)
) WITHOUT ROWID;

CREATE TABLE transfers (
    id            INTEGER PRIMARY KEY,
    at_ns         INTEGER NOT NULL,
    kind          TEXT    NOT NULL,
    debited       TEXT    NOT NULL,
    credited      TEXT    NOT NULL,
    micro_credits INTEGER NOT NULL,
    lease         INTEGER NOT NULL
);
CREATE INDEX debits ON transfers (debited, id);
CREATE INDEX credits ON transfers (credited, id);

CREATE TABLE balances (
    account       TEXT PRIMARY KEY,
    micro_credits INTEGER NOT NULL
);

CREATE TABLE histories (
    program TEXT PRIMARY KEY,
    record  TEXT NOT NULL
);

CREATE TABLE tokens (
    id     TEXT PRIMARY KEY,
    record TEXT NOT NULL
);

CREATE TABLE profiles (
    program TEXT PRIMARY KEY,
    record  TEXT NOT NULL
);

CREATE TABLE lineages (
    id     TEXT PRIMARY KEY,
    record TEXT NOT NULL
);

CREATE TABLE past_jobs (
    id       TEXT PRIMARY KEY,
    account  TEXT    NOT NULL,
    program  TEXT    NOT NULL,
    site     TEXT    NOT NULL,
    submit_s INTEGER NOT NULL,
    record   TEXT    NOT NULL
);
CREATE INDEX of_program ON past_jobs (account, program, submit_s, id);
CREATE INDEX of_site ON past_jobs (site, submit_s, id);

CREATE TABLE allowances (
    account TEXT PRIMARY KEY,
    record  TEXT NOT NULL
);

CREATE TABLE samples (
    at_s          INTEGER NOT NULL,
    grid          TEXT    NOT NULL,
    site          TEXT    NOT NULL,
    cluster       TEXT    NOT NULL,
    micro_credits INTEGER NOT NULL,
    cores         INTEGER NOT NULL,
    busy_cores    INTEGER NOT NULL,
    PRIMARY KEY (at_s, grid, site, cluster)
) WITHOUT ROWID;
CREATE INDEX samples_by_site ON samples (grid, site, at_s, micro_credits, cores, busy_cores);
