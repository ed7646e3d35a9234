package document

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"io"
	"reflect"

	"github.com/gridbroker/gridbroker/broker/api"
)

// Text is the JSON of a document. It can be read any number of times.
type Text struct {
	// around has the text before, between and after the tables.
	around [][]byte
	tables []*api.Table
}

// Encode gives the text that json.Marshal would.
func Encode(document any) (text Text, _ error) {
	standIn := rand.Text()
	rest, err := json.Marshal(withSweeps(reflect.ValueOf(document), func(s *api.Sweep) {
		if s.Table.Len() > 0 {
			text.tables, s.Table, s.Rows = append(text.tables, s.Table), nil, [][]string{{standIn}}
		}
	}).Interface())
	text.around = bytes.Split(rest, []byte(`[["`+standIn+`"]]`))
	return text, err
}

// Reader reads the text from its start.
func (t Text) Reader() io.Reader {
	parts := []io.Reader{bytes.NewReader(t.around[0])}
	for i, table := range t.tables {
		parts = append(parts, &rowsReader{table: table}, bytes.NewReader(t.around[i+1]))
	}
	return io.MultiReader(parts...)
}

// Len counts the bytes of the text.
func (t Text) Len() int64 {
	count, _ := io.Copy(io.Discard, t.Reader()) // Neither can fail.
	return count
}

// rowsReader reads a table that has rows as JSON.
type rowsReader struct {
	table *api.Table
	// next is the position of the first row that has not been put in text.
	next int
	text bytes.Buffer
}

func (r *rowsReader) Read(buffer []byte) (int, error) {
	if r.text.Len() == 0 {
		r.text.Reset()
		for _, row := range r.table.Slice(r.next, r.table.Len()).All() {
			if r.text.Len() >= 64<<10 {
				break
			}
			r.writeRow(row)
		}
	}
	return r.text.Read(buffer)
}

func (r *rowsReader) writeRow(row []string) {
	opening := ",["
	if r.next == 0 {
		opening = "[["
	}
	text := append(r.text.AvailableBuffer(), opening...)
	for i, cell := range row {
		if i > 0 {
			text = append(text, ',')
		}
		text = appendString(text, cell)
	}
	text = append(text, ']')
	r.next++
	if r.next == r.table.Len() {
		text = append(text, ']')
	}
	r.text.Write(text)
}

// appendString leaves to encoding/json each string that it might escape.
func appendString(text []byte, value string) []byte {
	for i := range len(value) {
		if c := value[i]; c < ' ' || c > '~' || c == '"' || c == '\\' || c == '<' || c == '>' || c == '&' {
			quoted, _ := json.Marshal(value) // No string fails to encode.
			return append(text, quoted...)
		}
	}
	return append(append(append(text, '"'), value...), '"')
}
