package workload

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/textfile"
)

const (
	sacctCommand = "SLURM_TIME_FORMAT=%s sacct --allusers --allocations --duplicates --parsable2 -S 2026-01-01 -E now" +
		" -o JobIDRaw,User,Partition,Submit,Start,End,ElapsedRaw,TimelimitRaw,NNodes,NCPUS,ReqMem,State,JobName"
	sacctAdvice = "make the dump with\n  " + sacctCommand
)

// isSacctRemark reports whether a line among the rows is blank, or comes from sacct's stderr.
func isSacctRemark(line string) bool {
	return strings.Trim(line, "| \t\r\n") == "" || strings.HasPrefix(line, "sacct: ")
}

func (s source) isSacct() bool {
	for line := range bytes.Lines(s.opening) {
		if !isSacctRemark(string(line)) {
			return line[0] != ';' && bytes.ContainsRune(line, '|')
		}
	}
	return bytes.HasPrefix(s.opening, []byte("sacct: "))
}

// sacctTable gathers the jobs of a dump, line by line.
type sacctTable struct {
	header  string
	columns sacctColumns
	jobs    []pastJob
	leftOut map[string]int
	// seen finds the jobs that dumps of adjoining periods both list. A requeued job has one id and several starts.
	seen map[sacctRun]bool
}

type sacctRun struct {
	id    string
	start int64
}

func readSacct(s source, h *History) ([]pastJob, error) {
	table := sacctTable{leftOut: h.LeftOut, seen: map[sacctRun]bool{}}
	lines := bufio.NewScanner(s.text)
	lines.Buffer(make([]byte, 64<<10), int(maxLine)+1)
	number := 1
	for ; lines.Scan(); number++ {
		if err := table.read(lines.Text()); err != nil {
			if !lines.Scan() && lines.Err() != nil {
				break // A broken source cuts its last line short, and is the real cause.
			}
			return nil, textfile.Errorf(s.path, number, "%w; %s", err, sacctAdvice)
		}
	}
	switch err := lines.Err(); {
	case err != nil:
		return nil, textfile.Errorf(s.path, number, "%w", err)
	case table.header == "":
		return nil, s.errorf("there are only messages of sacct, and no header; %s", sacctAdvice)
	}
	return table.jobs, nil
}

func (t *sacctTable) read(line string) (err error) {
	switch {
	case strings.Contains(line, "\r"):
		return errors.New("a carriage return stands inside the line, whose end must be LF or CRLF")
	case isSacctRemark(line) || line == t.header:
		return nil
	case t.header == "":
		t.header = line
		t.columns, err = newSacctColumns(strings.Split(line, "|"))
		return err
	}
	entry, err := t.entry(strings.Split(line, "|"))
	switch run := (sacctRun{entry.id, entry.job.start}); {
	case err != nil:
		return err
	case entry.leftOut != "":
		t.leftOut[entry.leftOut]++
	case t.seen[run]:
		t.leftOut[repeated]++
	default:
		t.seen[run] = true
		t.jobs = append(t.jobs, entry.job)
	}
	return nil
}

// entry reads a row. sacct does not escape a | in free text, so a row may have too many cells. entry tries
// the extra cells in each free-text column in turn, and all the readings that make sense must agree.
func (t *sacctTable) entry(cells []string) (sacctEntry, error) {
	spare := len(cells) - t.columns.count
	if spare == 0 {
		return t.columns.read(cells)
	}
	mismatch := fmt.Errorf("this line has %d columns, and the header has %d", len(cells), t.columns.count)
	if spare < 0 {
		return sacctEntry{}, mismatch
	}
	var readings []sacctEntry
	for _, at := range t.columns.freeText {
		end := at + spare + 1
		entry, err := t.columns.read(slices.Concat(cells[:at], []string{strings.Join(cells[at:end], "|")}, cells[end:]))
		if err == nil && !slices.Contains(readings, entry) {
			readings = append(readings, entry)
		}
	}
	if len(readings) != 1 {
		return sacctEntry{}, mismatch
	}
	return readings[0], nil
}
