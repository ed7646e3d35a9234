-- MySQL does not roll back a change of tables, so each statement can be run again after a crash.
-- All text is binary: no character set rejects it, and no collation equates two names.

-- +goose NO TRANSACTION
-- +goose Up
-- Every write locks this row and checks its epoch.
CREATE TABLE IF NOT EXISTS broker (
    singleton TINYINT PRIMARY KEY CHECK (singleton = 1),
    id        VARBINARY(255) NOT NULL,
    epoch     BIGINT         NOT NULL
) ENGINE = InnoDB;

-- The heartbeat has a row of its own, so that it need not wait for that lock.
CREATE TABLE IF NOT EXISTS leader (
    singleton TINYINT PRIMARY KEY CHECK (singleton = 1),
    epoch     BIGINT NOT NULL,
    beats     BIGINT NOT NULL,
    holder    BLOB   NOT NULL
) ENGINE = InnoDB;
INSERT IGNORE INTO leader VALUES (1, 0, 0, '');

CREATE TABLE IF NOT EXISTS grids (
    id     VARBINARY(255) PRIMARY KEY,
    record LONGBLOB NOT NULL
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS applications (
    id     BIGINT PRIMARY KEY,
    record LONGBLOB NOT NULL
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS leases (
    id          BIGINT PRIMARY KEY,
    application BIGINT        NOT NULL,
    is_open     TINYINT       NOT NULL,
    grid        VARBINARY(64) NOT NULL,
    site        VARBINARY(64) NOT NULL,
    cluster     VARBINARY(64) NOT NULL,
    ended_s     BIGINT        NOT NULL,
    record      LONGBLOB      NOT NULL,
    INDEX leases_by_cluster (grid, site, cluster, ended_s),
    INDEX leases_by_application (application),
    INDEX open_leases (is_open)
) ENGINE = InnoDB;

-- A task has no row until an attempt at it ends, and a row never changes.
CREATE TABLE IF NOT EXISTS attempts (
    application BIGINT         NOT NULL,
    task        BIGINT         NOT NULL,
    number      BIGINT         NOT NULL,
    round       BIGINT         NOT NULL,
    lease       BIGINT         NOT NULL,
    outcome     VARBINARY(255) NOT NULL,
    is_final    TINYINT        NOT NULL,
    exit_code   BIGINT         NOT NULL,
    runtime_ns  BIGINT         NOT NULL,
    before_ns   BIGINT         NOT NULL,
    reason      LONGBLOB       NOT NULL,
    files       LONGBLOB       NOT NULL,
    result      LONGBLOB       NOT NULL,
    PRIMARY KEY (application, task, number)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS transfers (
    id            BIGINT AUTO_INCREMENT PRIMARY KEY,
    at_ns         BIGINT         NOT NULL,
    kind          VARBINARY(255) NOT NULL,
    debited       VARBINARY(767) NOT NULL,
    credited      VARBINARY(767) NOT NULL,
    micro_credits BIGINT         NOT NULL,
    lease         BIGINT         NOT NULL,
    INDEX debits (debited, id),
    INDEX credits (credited, id)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS balances (
    account       VARBINARY(767) PRIMARY KEY,
    micro_credits BIGINT NOT NULL
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS histories (
    program VARBINARY(767) PRIMARY KEY,
    record  LONGBLOB NOT NULL
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS tokens (
    id     VARBINARY(255) PRIMARY KEY,
    record LONGBLOB NOT NULL
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS profiles (
    program VARBINARY(767) PRIMARY KEY,
    record  LONGBLOB NOT NULL
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS lineages (
    id     VARBINARY(255) PRIMARY KEY,
    record LONGBLOB NOT NULL
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS past_jobs (
    id       VARBINARY(255) PRIMARY KEY,
    account  VARBINARY(767) NOT NULL,
    program  VARBINARY(255) NOT NULL,
    site     VARBINARY(767) NOT NULL,
    submit_s BIGINT         NOT NULL,
    record   LONGBLOB       NOT NULL,
    INDEX of_program (account, program, submit_s, id),
    INDEX of_site (site, submit_s, id)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS allowances (
    account VARBINARY(767) PRIMARY KEY,
    record  LONGBLOB NOT NULL
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS samples (
    at_s          BIGINT         NOT NULL,
    grid          VARBINARY(255) NOT NULL,
    site          VARBINARY(255) NOT NULL,
    cluster       VARBINARY(255) NOT NULL,
    micro_credits BIGINT         NOT NULL,
    cores         BIGINT         NOT NULL,
    busy_cores    BIGINT         NOT NULL,
    PRIMARY KEY (at_s, grid, site, cluster),
    INDEX samples_by_site (grid, site, at_s, micro_credits, cores, busy_cores)
) ENGINE = InnoDB;
