package api

import (
	"encoding/binary"
	"encoding/json"
	"iter"
	"slices"

	"github.com/gridbroker/gridbroker/units"
)

// rowsPerBlock trades the time to find a row against the memory for each block.
const rowsPerBlock = 32

// Table is rows of one width, in about the memory that they take in a CSV file. It never changes.
// A nil Table has no rows.
type Table struct {
	// blocks hold the cells, each after its length.
	blocks []string
	// first is the position of row 0 in the blocks.
	first, rows, width int
}

// Len counts the rows.
func (t *Table) Len() int {
	if t == nil {
		return 0
	}
	return t.rows
}

// Size is about that of the table as a CSV file.
func (t *Table) Size() (size units.Bytes) {
	if t == nil {
		return 0
	}
	for _, block := range t.blocks {
		size += units.Bytes(len(block))
	}
	return size
}

// Row gives the row at a position, from 0.
func (t *Table) Row(position int) []string {
	row := make([]string, t.width)
	cutRow(t.textFrom(position), row)
	return row
}

// All yields the rows with their positions. Each row's slice is used again for the next.
func (t *Table) All() iter.Seq2[int, []string] {
	return func(yield func(int, []string) bool) {
		if t == nil {
			return
		}
		row, text := make([]string, t.width), ""
		for position := range t.rows {
			if text == "" {
				text = t.textFrom(position)
			}
			text = cutRow(text, row)
			if !yield(position, row) {
				return
			}
		}
	}
}

// Cells gives a function that reads one cell. It is quickest on rows in order, and not safe for concurrent use.
func (t *Table) Cells() func(position, column int) string {
	// text starts at the row next, unless it is empty.
	row, text, next := make([]string, t.width), "", 0
	return func(position, column int) string {
		if text == "" || position < next || (t.first+position)/rowsPerBlock != (t.first+next)/rowsPerBlock {
			text, next = t.textFrom(position), position
		}
		for ; next <= position; next++ {
			text = cutRow(text, row)
		}
		return row[column]
	}
}

// Slice gives the rows from one position up to another. It copies nothing.
func (t *Table) Slice(from, to int) *Table {
	return &Table{blocks: t.blocks, first: t.first + from, rows: to - from, width: t.width}
}

// Unpack gives the rows in the form of Sweep.Rows.
func (t *Table) Unpack() (rows [][]string) {
	for _, row := range t.All() {
		rows = append(rows, slices.Clone(row))
	}
	return rows
}

// textFrom gives a row's block, from that row on.
func (t *Table) textFrom(position int) string {
	position += t.first
	text := t.blocks[position/rowsPerBlock]
	for range position % rowsPerBlock * t.width {
		_, text = cutCell(text)
	}
	return text
}

func cutRow(text string, row []string) (rest string) {
	for i := range row {
		row[i], text = cutCell(text)
	}
	return text
}

func cutCell(text string) (cell, rest string) {
	length, start := uint64(text[0]), 1
	if length >= 0x80 {
		length, start = binary.Uvarint([]byte(text[:min(len(text), binary.MaxVarintLen64)]))
	}
	return text[start:][:length], text[start:][length:]
}

// TableBuilder makes a Table, cell by cell. The zero value is ready for use.
type TableBuilder struct {
	table Table
	block []byte
	// cells counts those of the row that has not ended.
	cells int
}

// Add puts cells at the end of the current row.
func (b *TableBuilder) Add(cells ...string) {
	for _, cell := range cells {
		b.block = append(binary.AppendUvarint(b.block, uint64(len(cell))), cell...)
	}
	b.cells += len(cells)
}

// AddBytes is Add for one cell that is not yet a string.
func (b *TableBuilder) AddBytes(cell []byte) {
	b.block = append(binary.AppendUvarint(b.block, uint64(len(cell))), cell...)
	b.cells++
}

// EndRow ends the current row. It panics unless the row has as many cells as the first.
func (b *TableBuilder) EndRow() {
	t := &b.table
	if t.rows > 0 && b.cells != t.width {
		panic("api: the rows of a Table must have one width")
	}
	t.rows, t.width, b.cells = t.rows+1, b.cells, 0
	if t.rows%rowsPerBlock == 0 {
		t.blocks, b.block = append(t.blocks, string(b.block)), b.block[:0]
	}
}

// Len counts the rows that have ended.
func (b *TableBuilder) Len() int { return b.table.rows }

// Table gives the rows, or nil if there is none. It leaves the builder empty.
func (b *TableBuilder) Table() *Table {
	table, last := b.table, string(b.block)
	*b = TableBuilder{}
	if table.rows == 0 {
		return nil
	}
	table.blocks = append(table.blocks, last)
	return &table
}

// MarshalJSON writes a Table as rows.
func (s Sweep) MarshalJSON() ([]byte, error) {
	type fields Sweep
	if s.Table != nil {
		s.Rows = s.Table.Unpack()
	}
	return json.Marshal(fields(s))
}
