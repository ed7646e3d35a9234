package slurm

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/lazy"
	"github.com/gridbroker/gridbroker/oar/topology"
	"github.com/gridbroker/gridbroker/units"
)

// record is the Key=Value words of one line of scontrol.
type record map[string]string

// records reads the lines that start with this key. The first value of a key
// stands, because free text, such as the reason for a drain, comes last.
func records(output, key string) []record {
	var found []record
	for line := range strings.Lines(output) {
		if !strings.HasPrefix(line, key+"=") {
			continue
		}
		r := record{}
		for word := range strings.FieldsSeq(line) {
			name, value, _ := strings.Cut(word, "=")
			r[name] = cmp.Or(r[name], value)
		}
		found = append(found, r)
	}
	return found
}

// count reads a whole number. UNLIMITED and the other placeholders give zero.
func count(text string) int {
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0
	}
	return int(n)
}

func mebibytes(text string) units.Bytes { return units.Bytes(count(text)) * units.MiB }

// table reads the rows of squeue, whose first column is the job's id, such as 14 or 14_3. Only its
// header tells an empty queue from an answer that is not squeue's.
func table(output string, columns int) ([][]string, error) {
	var rows [][]string
	headed := false
	for line := range strings.Lines(output) {
		row := strings.SplitN(strings.TrimSpace(line), "|", columns)
		switch job, _, _ := strings.Cut(row[0], "_"); {
		case row[0] == "JOBID":
			headed = true
		case !headed || count(job) == 0:
		case len(row) < columns:
			return nil, fmt.Errorf("squeue printed a line that is cut short: %.80q", line)
		default:
			rows = append(rows, row)
		}
	}
	if !headed {
		return nil, fmt.Errorf("squeue printed no list of jobs, but %.80q", output)
	}
	return rows, nil
}

var durationForm = lazy.Regexp(`^(?:(?:(\d{1,4})-)?(\d{1,2}):)?(\d{1,2}):(\d\d)$`)

// duration reads [[D-]H:]M:SS, and no placeholder.
func duration(text string) (time.Duration, bool) {
	parts := durationForm().FindStringSubmatch(text)
	if parts == nil {
		return 0, false
	}
	var sum time.Duration
	for i, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second} {
		sum += time.Duration(count(parts[i+1])) * unit
	}
	return sum, true
}

// maxHosts is far above the largest machine. It keeps a garbled list from filling the memory.
const maxHosts = 1 << 18

// hosts expands a list such as "login,r[1-2]n[01,03-05]".
func hosts(list string) ([]string, error) {
	if list == "(null)" || list == "None assigned" {
		return nil, nil
	}
	return topology.ExpandHostlist(list, maxHosts)
}

// tresAmounts reads a list such as "cpu=8,mem=2G,billing=12".
func tresAmounts(list string) record {
	amounts := record{}
	for item := range strings.SplitSeq(list, ",") {
		name, amount, _ := strings.Cut(item, "=")
		amounts[name] = amount
	}
	return amounts
}

// words reads a list of flags, in upper case.
func words(list string) []string { return strings.Split(strings.ToUpper(list), ",") }
