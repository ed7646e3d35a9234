package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"
)

// bytesPerStatement ends a statement early, far below MySQL's max_allowed_packet.
const bytesPerStatement = 512 << 10

// rowWriter sends rows to one table, many to a statement. After an error it sends nothing more, and flush returns that error.
type rowWriter struct {
	ctx     context.Context
	tx      *sql.Tx
	dialect dialect
	table   Table
	values  []any
	rows    int
	bytes   int
	// full is the prepared statement for the dialect's rowsPerStatement.
	full *sql.Stmt
	err  error
}

func (s *Store) rowWriter(ctx context.Context, tx *sql.Tx, table Table) *rowWriter {
	return &rowWriter{ctx: ctx, tx: tx, dialect: s.dialect, table: table}
}

// add takes a value for each of the table's columns.
func (w *rowWriter) add(values ...any) {
	for _, value := range values {
		if text, isText := value.(string); isText {
			w.bytes += len(text)
		}
	}
	w.values, w.rows = append(w.values, values...), w.rows+1
	if w.rows == w.dialect.rowsPerStatement || w.bytes >= bytesPerStatement {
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
	if w.rows < w.dialect.rowsPerStatement {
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

// placeholders gives a list of at least one SQL parameter, such as "(?,?,?)".
func placeholders(count int) string { return "(?" + strings.Repeat(",?", count-1) + ")" }

func (w *rowWriter) query() string {
	row := placeholders(len(w.table.Columns))
	query := w.dialect.insert + " INTO " + w.table.Name + " (" + columnList(w.table.Columns) + ") VALUES " + row + strings.Repeat(","+row, w.rows-1)
	separator := w.dialect.onConflict
	for _, column := range w.table.updatable {
		query, separator = query+separator+fmt.Sprintf(w.dialect.setColumn, column), ", "
	}
	return query
}
