package backup

import (
	"archive/tar"
	"encoding/json"
	"errors"
	"fmt"
	"hash"

	"github.com/gridbroker/gridbroker/internal/broker/store"
)

var (
	// ErrBadArchive is an archive that is damaged, cut short, of a newer format, or no backup at all.
	ErrBadArchive = errors.New("the archive is not a usable backup")
	// ErrNotEmpty is a store that already holds something.
	ErrNotEmpty = store.ErrNotEmpty
)

// format is the archive's version, which is that of the tables that it holds.
const format = store.Format

const (
	manifestName = "gridbroker-backup.json"
	filesFolder  = "files/"
	// damagedFolder has an empty entry for each file that was left out as damaged.
	damagedFolder = "damaged/"
	checksumName  = "checksum"

	maxManifestBytes = 4 << 10
	maxRowBytes      = 64 << 20
)

type manifest struct {
	Format int    `json:"format"`
	Broker string `json:"broker"`
}

func tableName(table store.Table) string { return "tables/" + table.Name + ".jsonl" }

// sumHeader adds an entry's name and size to the archive's checksum.
func sumHeader(sum hash.Hash, header *tar.Header) {
	fmt.Fprintf(sum, "%s\x00%d\x00", header.Name, header.Size)
}

// encodeRow writes text as bytes, since a JSON string cannot hold all that a task may print.
func encodeRow(lines *json.Encoder, row store.Row) error {
	values := make([]any, len(row))
	for i, value := range row {
		if text, isText := value.(string); isText {
			value = []byte(text)
		}
		values[i] = value
	}
	return lines.Encode(values)
}

// decodeRow reads a row of an archive of some format. The columns that were added since are zero.
func decodeRow(table store.Table, format int, line []byte) (store.Row, error) {
	row, archived := make(store.Row, len(table.Columns)), 0
	for i, column := range table.Columns {
		if column.Since <= format {
			archived++
		}
		if column.Integer {
			row[i] = new(int64)
		} else {
			row[i] = new([]byte)
		}
	}
	values := row[:archived:archived]
	if err := json.Unmarshal(line, &values); err != nil {
		return nil, err
	}
	if len(values) != archived {
		return nil, fmt.Errorf("it has %d values for %d columns", len(values), archived)
	}
	for i, value := range row {
		switch value := value.(type) {
		case *int64:
			row[i] = *value
		case *[]byte:
			row[i] = string(*value)
		default:
			return nil, fmt.Errorf("its %s is null", table.Columns[i].Name)
		}
	}
	return row, nil
}
