-- MySQL has no ADD COLUMN IF NOT EXISTS, and the statement must be safe to run again after a crash.

-- +goose Up
SET @change = IF(
    EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'attempts' AND column_name = 'saved'),
    'DO 0',
    'ALTER TABLE attempts ADD COLUMN saved VARBINARY(2048) NOT NULL DEFAULT ''''');
PREPARE add_saved FROM @change;
EXECUTE add_saved;
DEALLOCATE PREPARE add_saved;
