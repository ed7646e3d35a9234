-- MySQL has no ADD COLUMN IF NOT EXISTS, and the statement must be safe to run again after a crash.

-- +goose Up
SET @change = IF(
    EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'attempts' AND column_name = 'cpu_ns'),
    'DO 0',
    'ALTER TABLE attempts
        ADD COLUMN cpu_ns          BIGINT  NOT NULL DEFAULT 0,
        ADD COLUMN memory_bytes    BIGINT  NOT NULL DEFAULT 0,
        ADD COLUMN memory_is_bound TINYINT NOT NULL DEFAULT 0,
        ADD COLUMN saved           VARBINARY(2048) NOT NULL DEFAULT ''''');
PREPARE add_columns FROM @change;
EXECUTE add_columns;
DEALLOCATE PREPARE add_columns;

CREATE TABLE IF NOT EXISTS added_tasks (
    application BIGINT         NOT NULL,
    task        BIGINT         NOT NULL,
    batch       VARBINARY(255) NOT NULL,
    record      LONGBLOB       NOT NULL,
    PRIMARY KEY (application, task),
    INDEX of_batch (application, batch, task)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS quotas (
    account VARBINARY(767) PRIMARY KEY,
    record  LONGBLOB NOT NULL
) ENGINE = InnoDB;

SET @change = IF(
    EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'profiles' AND column_name = 'account'),
    'DO 0',
    'ALTER TABLE profiles ADD COLUMN account VARBINARY(767) NOT NULL DEFAULT '''', ADD INDEX of_account (account)');
PREPARE add_account FROM @change;
EXECUTE add_account;
DEALLOCATE PREPARE add_account;

-- Each account's side of the transfers, from which it is derived.
CREATE TABLE IF NOT EXISTS entries (
    account     VARBINARY(767) NOT NULL,
    transfer    BIGINT         NOT NULL,
    at_ns       BIGINT         NOT NULL,
    application BIGINT         NOT NULL,
    site        VARBINARY(64)  NOT NULL,
    charge      BIGINT         NOT NULL,
    balance     BIGINT         NOT NULL,
    PRIMARY KEY (account, transfer),
    INDEX entries_by_transfer (transfer),
    INDEX entries_by_application (account, application, transfer),
    INDEX entries_by_time (at_ns, charge, site)
) ENGINE = InnoDB;
