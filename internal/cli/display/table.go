package display

import (
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"
)

// table is rows of cells, set in columns with no rules between them.
type table struct {
	// alignment has an l or an r for each column.
	alignment string
	rows      [][]string
	// widths only grow, so that rows which are printed later line up with those before.
	widths []int
}

func newTable(alignment string, header ...string) *table {
	t := &table{alignment: alignment}
	if len(header) > 0 {
		t.add(header...)
	}
	return t
}

func (t *table) add(cells ...string) {
	row := make([]string, len(t.alignment))
	for i, cell := range cells {
		row[i] = Line(cell)
	}
	t.rows = append(t.rows, row)
}

func (t *table) dropColumn(at int) {
	t.alignment = t.alignment[:at] + t.alignment[at+1:]
	for i, row := range t.rows {
		t.rows[i] = slices.Delete(row, at, at+1)
	}
}

func (t *table) String() string {
	if len(t.widths) != len(t.alignment) {
		t.widths = make([]int, len(t.alignment))
	}
	widths := t.widths
	for _, row := range t.rows {
		for i, cell := range row {
			widths[i] = max(widths[i], text.StringWidth(cell))
		}
	}
	var out strings.Builder
	for _, row := range t.rows {
		line := ""
		for i, cell := range row {
			padding := strings.Repeat(" ", widths[i]-text.StringWidth(cell))
			if t.alignment[i] == 'r' {
				line += "  " + padding + cell
			} else {
				line += "  " + cell + padding
			}
		}
		out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return out.String()
}

// Step is a command that the user may want next, and what it would do.
type Step struct{ Command, Purpose string }

// Steps lists commands so that a whole line can be pasted into a shell.
func Steps(steps ...Step) string {
	t := newTable("ll")
	for _, step := range steps {
		t.add(step.Command, "# "+step.Purpose)
	}
	return t.String()
}
