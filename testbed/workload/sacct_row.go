package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/testbed/swf"
	"github.com/gridbroker/gridbroker/units"
)

// sacctColumns says where a dump has each value.
type sacctColumns struct {
	id, submit, start, end, cores                              sacctColumn
	elapsed, limit, state, nodes, memory, user, program, queue sacctColumn

	count    int
	freeText []int
}

// sacctColumn is one column. Its name is empty if the dump lacks it.
type sacctColumn struct {
	name  string
	index int
}

// sacctEntry is a row: a job, or else the reason to leave it out.
type sacctEntry struct {
	id      string
	job     pastJob
	leftOut string
}

func newSacctColumns(header []string) (sacctColumns, error) {
	find := func(names ...string) sacctColumn {
		for _, name := range names {
			if i := slices.IndexFunc(header, func(cell string) bool { return strings.EqualFold(strings.TrimSpace(cell), name) }); i >= 0 {
				return sacctColumn{name, i}
			}
		}
		return sacctColumn{}
	}
	var missing []string
	need := func(names ...string) sacctColumn {
		column := find(names...)
		if column.name == "" {
			missing = append(missing, names[0])
		}
		return column
	}
	c := sacctColumns{
		id: need("JobIDRaw", "JobID"), submit: need("Submit"), start: need("Start"), end: need("End"), cores: need("NCPUS", "AllocCPUS", "ReqCPUS"),
		elapsed: find("ElapsedRaw", "Elapsed"), limit: find("TimelimitRaw", "Timelimit"), state: find("State"), nodes: find("NNodes", "AllocNodes"),
		memory: find("ReqMem"), user: find("User", "UID"), program: find("JobName"), queue: find("Partition"), count: len(header),
	}
	if len(missing) > 0 {
		return c, fmt.Errorf("the header lacks %s", strings.Join(missing, ", "))
	}
	for _, name := range []string{"JobName", "Constraints", "SubmitLine", "Comment", "AdminComment", "SystemComment", "WorkDir", "Extra"} {
		if column := find(name); column.name != "" {
			c.freeText = append(c.freeText, column.index)
		}
	}
	return c, nil
}

func (c sacctColumns) read(cells []string) (sacctEntry, error) {
	row := sacctRow{cells: cells}
	id := row.text(c.id)
	if id == "" || id[0] < '0' || id[0] > '9' {
		row.refuse(c.id, "the id of a job")
	} else if strings.Contains(id, ".") {
		return sacctEntry{leftOut: jobStep}, nil
	}
	end := row.instant(c.end)
	job := pastJob{
		submit: row.instant(c.submit), start: row.instant(c.start), cores: row.count(c.cores), request: row.duration(c.limit, time.Minute),
		// A copy, so that a job does not keep its whole line in memory.
		user: strings.Clone(row.text(c.user)), program: strings.Clone(row.text(c.program)), queue: strings.Clone(row.text(c.queue)),
	}
	// Elapsed leaves out suspensions, and is not misled when the clocks change.
	job.run = time.Duration(max(end-job.start, 0)) * time.Second
	if row.text(c.elapsed) != "" {
		job.run = row.duration(c.elapsed, time.Second)
	}
	if job.submit == 0 {
		row.refuse(c.submit, "a time")
	}
	status, ended := slurmStatus(row.text(c.state))
	switch {
	case end == 0 || !ended:
		return sacctEntry{leftOut: unfinished}, row.err
	case job.start == 0 || job.cores == 0:
		return sacctEntry{leftOut: neverStarted}, row.err
	}
	job.status, job.memory = status, memoryPerCore(row.text(c.memory), row.count(c.nodes), job.cores)
	return sacctEntry{id: strings.Clone(id), job: job}, row.err
}

func slurmStatus(state string) (status swf.Status, ended bool) {
	switch word, _, _ := strings.Cut(strings.ToUpper(state), " "); word {
	case "PENDING", "RUNNING", "SUSPENDED":
		return swf.Unknown, false
	case "":
		return swf.Unknown, true
	case "COMPLETED":
		return swf.Completed, true
	case "CANCELLED":
		return swf.Cancelled, true
	}
	return swf.Failed, true
}

// memoryPerCore reads ReqMem, which is for the whole job unless it ends in c (a core) or n (a node).
// What is no size, such as "0?", is unknown.
func memoryPerCore(text string, nodes, cores int) units.Bytes {
	size, err := units.ParseBytes(strings.TrimRight(text, "cn"))
	switch {
	case err != nil:
		return 0
	case strings.HasSuffix(text, "c"):
		return size
	case strings.HasSuffix(text, "n"):
		return units.Bytes(float64(size) * float64(min(nodes, cores)) / float64(cores))
	}
	return size / units.Bytes(cores)
}

// sacctRow is the cells of a line, and the first error in reading them.
type sacctRow struct {
	cells []string
	err   error
}

func (r *sacctRow) text(column sacctColumn) string {
	if column.name == "" {
		return ""
	}
	return strings.TrimSpace(r.cells[column.index])
}

func (r *sacctRow) refuse(column sacctColumn, want string) {
	r.err = cmp.Or(r.err, fmt.Errorf("%s is %.40q, not %s", column.name, r.text(column), want))
}

// instant gives seconds since 1970, or 0 for none. A date has no zone, and is taken as UTC.
func (r *sacctRow) instant(column sacctColumn) int64 {
	text := r.text(column)
	if text == "" || text == "Unknown" || text == "None" {
		return 0
	}
	seconds, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		var date time.Time
		date, err = time.Parse(time.DateTime, strings.Replace(text, "T", " ", 1))
		seconds = date.Unix()
	}
	if err != nil || !isInstant(seconds) {
		r.refuse(column, "a time like 2026-01-31T09:00:00 or seconds since 1970")
	}
	return seconds
}

// count reads a number of cores or nodes, which sacct may shorten from 2048 to 2K.
func (r *sacctRow) count(column sacctColumn) int {
	text, factor := cmp.Or(r.text(column), "0"), 1.0
	if short, ok := strings.CutSuffix(text, "K"); ok {
		text, factor = short, 1024
	}
	value, err := strconv.ParseFloat(text, 64)
	value *= factor
	if err != nil || !(value >= 0 && value <= maxCores) || factor == 1 && strings.Contains(text, ".") {
		r.refuse(column, fmt.Sprintf("a whole number up to %d", maxCores))
		return 0
	}
	return int(value)
}

// duration reads [[D-]HH:]MM:SS, or a count of rawUnit in a raw column. No limit is 0.
func (r *sacctRow) duration(column sacctColumn, rawUnit time.Duration) time.Duration {
	text := r.text(column)
	switch strings.ToUpper(text) {
	case "", "UNLIMITED", "PARTITION_LIMIT", "INVALID":
		return 0
	}
	if strings.HasSuffix(column.name, "Raw") {
		count, err := strconv.ParseUint(text, 10, 64)
		if err != nil || count > uint64(swf.MaxTime/rawUnit) {
			r.refuse(column, "a whole number within 100 years")
		}
		return time.Duration(count) * rawUnit
	}
	if strings.Count(text, ":") == 1 && !strings.Contains(text, "-") {
		text = "0:" + text
	}
	duration, err := units.ParseDuration(text)
	if err != nil {
		r.refuse(column, "a duration like 1-02:30:00")
	}
	return duration
}
