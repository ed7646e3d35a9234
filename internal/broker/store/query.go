package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"iter"
)

// querier is a database or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// readRecords gives the JSON records that a query of one column finds.
func readRecords[Record any](ctx context.Context, db querier, query string, args ...any) ([]Record, error) {
	var records []Record
	err := eachRow(ctx, db, query, args, func(rows *sql.Rows) error {
		var text []byte
		if err := rows.Scan(&text); err != nil {
			return err
		}
		records = append(records, *new(Record))
		return json.Unmarshal(text, &records[len(records)-1])
	})
	return records, err
}

// readRecord gives the record that a query of a key finds, or the zero value.
func readRecord[Record any](ctx context.Context, db querier, query string, key string) (none Record, _ error) {
	found, err := readRecords[Record](ctx, db, query, key)
	if err != nil || len(found) == 0 {
		return none, err
	}
	return found[0], nil
}

var errStopped = errors.New("the reader has stopped")

// rowsOf yields what scan makes of each row, and stops after an error.
func rowsOf[Value any](ctx context.Context, db querier, query string, args []any, scan func(*sql.Rows) (Value, error)) iter.Seq2[Value, error] {
	return func(yield func(Value, error) bool) {
		err := eachRow(ctx, db, query, args, func(rows *sql.Rows) error {
			value, err := scan(rows)
			if err == nil && !yield(value, nil) {
				return errStopped
			}
			return err
		})
		if err != nil && err != errStopped {
			yield(*new(Value), err)
		}
	}
}

func eachRow(ctx context.Context, db querier, query string, args []any, read func(*sql.Rows) error) error {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := read(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}
