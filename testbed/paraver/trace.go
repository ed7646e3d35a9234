package paraver

import (
	"container/heap"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/outfile"
	"github.com/gridbroker/gridbroker/testbed/timeline"
)

// MaxRows is the most that Paraver can number, unless it was built with --enable-extended-objects.
const MaxRows = 1<<16 - 1

// The applications.
const (
	jobsApplication = 1 + iota
	coresApplication
	nodesApplication
)

// The types of events.
const (
	// jobEvent says which job has a job's row or a core from now on: its place in the order of submission, from 1, or 0 for none.
	jobEvent = 1000
	// bandwidthEvent gives the memory bandwidth assigned on a node from now on, in MB/s.
	bandwidthEvent = 2000
)

// Trace is a timeline that is laid out in rows.
type Trace struct {
	timeline *timeline.Timeline
	jobRows  int
	// sharedRow is each job's row, from 0. It is nil if each job has its own.
	sharedRow []int32
}

// New gives each job a row of its own if that stays within [MaxRows]. Otherwise jobs follow each other in as few rows as can be.
func New(t *timeline.Timeline) *Trace {
	// Paraver refuses an application with no thread.
	trace := &Trace{timeline: t, jobRows: max(len(t.Results), 1)}
	if trace.Rows() > MaxRows && len(t.Results) > 1 {
		trace.shareRows()
	}
	return trace
}

// Rows counts the rows of the jobs, the cores and the nodes.
func (t *Trace) Rows() int { return t.jobRows + t.timeline.Cores() + len(t.timeline.Nodes) }

// SharesRows reports whether there were too many jobs for a row each.
func (t *Trace) SharesRows() bool { return t.sharedRow != nil }

// File is one of the files of a trace: its Path, and Write, which streams its content.
type File = outfile.File

// Paths gives the files of the trace with this path, less its extension. The one that Paraver opens is last.
func Paths(stem string) []string { return []string{stem + ".pcf", stem + ".row", stem + ".prv"} }

// Files gives the files that [Paths] names.
func (t *Trace) Files(stem string) []File {
	paths := Paths(stem)
	return []File{{Path: paths[0], Write: t.writeConfiguration}, {Path: paths[1], Write: t.writeRowNames}, {Path: paths[2], Write: t.writeRecords}}
}

func (t *Trace) rowOf(job int) int {
	if t.SharesRows() {
		return int(t.sharedRow[job])
	}
	return job
}

func (t *Trace) shareRows() {
	t.sharedRow = make([]int32, len(t.timeline.Results))
	var rows rowsByEnd
	for job := range t.sharedRow {
		row := rowInUse{int32(len(rows)), t.timeline.IdleAt(job)}
		if len(rows) > 0 && rows[0].until < t.timeline.Results[job].Job.Submit {
			row.number = rows[0].number
			rows[0] = row
			heap.Fix(&rows, 0)
		} else {
			heap.Push(&rows, row)
		}
		t.sharedRow[job] = row.number
	}
	t.jobRows = len(rows)
}

type rowInUse struct {
	number int32
	until  time.Duration
}

// rowsByEnd is a heap that only grows.
type rowsByEnd []rowInUse

func (h rowsByEnd) Len() int           { return len(h) }
func (h rowsByEnd) Less(i, j int) bool { return h[i].until < h[j].until }
func (h rowsByEnd) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *rowsByEnd) Push(row any)      { *h = append(*h, row.(rowInUse)) }
func (h *rowsByEnd) Pop() any          { panic("a row is never removed") }
