-- +goose Up
ALTER TABLE attempts ADD COLUMN cpu_ns INTEGER NOT NULL DEFAULT 0;
ALTER TABLE attempts ADD COLUMN memory_bytes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE attempts ADD COLUMN memory_is_bound INTEGER NOT NULL DEFAULT 0;
ALTER TABLE attempts ADD COLUMN saved TEXT NOT NULL DEFAULT '';

-- Finds the few failed tasks among millions, at no cost to the others.
CREATE INDEX attempts_unsuccessful ON attempts (application, task) WHERE outcome <> 'succeeded';

CREATE TABLE added_tasks (
    application INTEGER NOT NULL,
    task        INTEGER NOT NULL,
    batch       TEXT    NOT NULL,
    record      TEXT    NOT NULL,
    PRIMARY KEY (application, task)
);
CREATE INDEX of_batch ON added_tasks (application, batch, task);

CREATE TABLE quotas (
    account TEXT PRIMARY KEY,
    record  TEXT NOT NULL
);

ALTER TABLE profiles ADD COLUMN account TEXT NOT NULL DEFAULT '';
CREATE INDEX of_account ON profiles (account);

-- Each account's side of the transfers, from which it is derived.
CREATE TABLE entries (
    account     TEXT    NOT NULL,
    transfer    INTEGER NOT NULL,
    at_ns       INTEGER NOT NULL,
    application INTEGER NOT NULL,
    site        TEXT    NOT NULL,
    charge      INTEGER NOT NULL,
    balance     INTEGER NOT NULL,
    PRIMARY KEY (account, transfer)
) WITHOUT ROWID;
CREATE INDEX entries_by_transfer ON entries (transfer);
CREATE INDEX entries_by_application ON entries (account, application, transfer);
CREATE INDEX entries_by_time ON entries (at_ns, charge, site);
