-- +goose Up
ALTER TABLE attempts ADD COLUMN saved TEXT NOT NULL DEFAULT '';
