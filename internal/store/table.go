package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"strings"
)

// A statement ends at whichever comes first. Databases are quickest with many rows to one.
const (
	rowsPerStatement  = 100
	bytesPerStatement = 1 << 20
)

// rowWriter sends rows to one table, many to a statement. Its first error sticks.
type rowWriter struct {
	ctx       context.Context
	tx        *sql.Tx
	statement string
	values    []any
	rows      int
	bytes     int
	// full is the prepared statement for rowsPerStatement rows.
	full *sql.Stmt
	err  error
}

func (w *rowWriter) add(values ...any) {
	for _, value := range values {
		if text, isText := value.(string); isText {
			w.bytes += len(text)
		}
	}
	w.values, w.rows = append(w.values, values...), w.rows+1
	if w.rows == rowsPerStatement || w.bytes >= bytesPerStatement {
		w.flush()
	}
}

// json gives the text of a record.
func (w *rowWriter) json(record any) string {
	text, err := json.Marshal(record)
	if w.err == nil {
		w.err = err
	}
	return string(text)
}

// flush sends the rows that are waiting, and gives the first error so far.
func (w *rowWriter) flush() error {
	if w.rows > 0 && w.err == nil {
		w.err = w.send()
	}
	w.values, w.rows, w.bytes = w.values[:0], 0, 0
	return w.err
}

func (w *rowWriter) send() (err error) {
	if w.rows < rowsPerStatement {
		_, err = w.tx.ExecContext(w.ctx, w.query(), w.values...)
		return err
	}
	if w.full == nil {
		if w.full, err = w.tx.PrepareContext(w.ctx, w.query()); err != nil {
			return err
		}
	}
	_, err = w.full.ExecContext(w.ctx, w.values...)
	return err
}

func (w *rowWriter) query() string {
	row := "(?" + strings.Repeat(",?", len(w.values)/w.rows-1) + ")"
	return w.statement + " VALUES " + row + strings.Repeat(","+row, w.rows-1)
}

// readRecords gives the JSON records that a query of one column finds.
func readRecords[Record any](ctx context.Context, db *sql.DB, query string, args ...any) ([]Record, error) {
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

func eachRow(ctx context.Context, db *sql.DB, query string, args []any, read func(*sql.Rows) error) error {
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
