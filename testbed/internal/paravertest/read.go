package paravertest

import (
	"bytes"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/outfile"
)

// Trace is the three files, read back.
type Trace struct {
	Length time.Duration
	// Rows are the threads, by the name of their application.
	Rows map[string][]*Row

	t testing.TB
	// threads is by application, task and thread, and nodeOf by CPU. All count from 1.
	threads map[[3]int64]*Row
	nodeOf  map[int64]int64
	// states and types name the numbers in records, and values does so for each type of event.
	states, types map[int64]string
	values        map[int64]map[int64]string
}

// Row is a thread and its records.
type Row struct {
	Name   string
	Node   int64
	States []State
	Events []Event
}

// State is a state record. Job is the name of the last value of the row's event Job.
type State struct {
	Name, Job  string
	Begin, End time.Duration
}

// Event is an event record. Label is the name of its value, if it has one.
type Event struct {
	Type, Label string
	At          time.Duration
	Value       int64
}

// Read fails the test on anything that Paraver would refuse or draw wrongly.
func Read(t testing.TB, files []outfile.File) *Trace {
	t.Helper()
	lines := map[string][]string{}
	for _, file := range files {
		var text bytes.Buffer
		if err := file.Write(&text); err != nil {
			t.Fatal(err)
		}
		lines[filepath.Ext(file.Path)] = strings.Split(strings.TrimSuffix(text.String(), "\n"), "\n")
	}
	trace := &Trace{t: t, Rows: map[string][]*Row{}, threads: map[[3]int64]*Row{}, nodeOf: map[int64]int64{}}
	trace.readConfiguration(lines[".pcf"])
	trace.readHeader(lines[".prv"][0], trace.readRowNames(lines[".row"]))
	trace.readRecords(lines[".prv"][1:])
	return trace
}

func (tr *Trace) numbers(text, separator string) (all []int64) {
	for word := range strings.SplitSeq(text, separator) {
		n, err := strconv.ParseUint(word, 10, 63)
		if err != nil {
			tr.t.Fatalf("%q: %v", text, err)
		}
		all = append(all, int64(n))
	}
	return all
}

func (tr *Trace) readConfiguration(lines []string) {
	tr.states, tr.types, tr.values = map[int64]string{}, map[int64]string{}, map[int64]map[int64]string{}
	var section string
	var eventType int64
	for _, line := range lines {
		first, rest, isEntry := strings.Cut(line, " ")
		switch {
		case !isEntry:
			section = line
		case section == "STATES":
			tr.states[tr.numbers(first, " ")[0]] = rest
		case section == "EVENT_TYPE":
			number, name, _ := strings.Cut(rest, " ")
			eventType = tr.numbers(number, " ")[0]
			tr.types[eventType], tr.values[eventType] = name, map[int64]string{}
		case section == "VALUES":
			tr.values[eventType][tr.numbers(first, " ")[0]] = rest
		}
	}
}

var levelLine = regexp.MustCompile(`^LEVEL (CPU|NODE|APPL|TASK|THREAD) SIZE (\d+)$`)

func (tr *Trace) readRowNames(lines []string) map[string][]string {
	names := map[string][]string{}
	for ; len(lines) > 0; lines = lines[1:] {
		if level := levelLine.FindStringSubmatch(lines[0]); level != nil {
			size := tr.numbers(level[2], " ")[0]
			names[level[1]], lines = lines[1:1+size], lines[size:]
		} else if lines[0] != "" {
			tr.t.Fatalf("%q is in no level", lines[0])
		}
	}
	return names
}

var (
	headerLine  = regexp.MustCompile(`^#Paraver \(\d\d/\d\d/\d{4} at \d\d:\d\d\):(\d+)_ns:(\d+)\(([\d,]+)\):(\d+)((?::\d+\([\d:,]+\))+)$`)
	application = regexp.MustCompile(`:(\d+)\(([\d:,]+)\)`)
)

func (tr *Trace) readHeader(line string, names map[string][]string) {
	header := headerLine.FindStringSubmatch(line)
	if header == nil {
		tr.t.Fatalf("the header is %q", line)
	}
	count := func(what, stated string, found int) {
		if found == 0 || stated != strconv.Itoa(found) {
			tr.t.Fatalf("there are %d %s, not %s", found, what, stated)
		}
	}
	tr.Length = time.Duration(tr.numbers(header[1], " ")[0])
	nodes := tr.numbers(header[3], ",")
	count("nodes", header[2], len(nodes))
	for node, cpus := range nodes {
		for range cpus {
			tr.nodeOf[int64(len(tr.nodeOf)+1)] = int64(node + 1)
		}
	}
	applications, allTasks := application.FindAllStringSubmatch(header[5], -1), 0
	count("applications", header[4], len(applications))
	for a, match := range applications {
		tasks := strings.Split(match[2], ",")
		count("tasks", match[1], len(tasks))
		allTasks += len(tasks)
		for task, text := range tasks {
			size := tr.numbers(text, ":")
			if size[0] == 0 || size[1] == 0 || size[1] > int64(len(nodes)) {
				tr.t.Fatalf("a task is %s", text)
			}
			for thread := range size[0] {
				row := &Row{Name: names["THREAD"][len(tr.threads)], Node: size[1]}
				tr.threads[[3]int64{int64(a + 1), int64(task + 1), thread + 1}] = row
				tr.Rows[names["APPL"][a]] = append(tr.Rows[names["APPL"][a]], row)
			}
		}
	}
	for level, size := range map[string]int{"CPU": len(tr.nodeOf), "NODE": len(nodes), "APPL": len(applications), "TASK": allTasks, "THREAD": len(tr.threads)} {
		count("names of "+level, strconv.Itoa(size), len(names[level]))
	}
}

func (tr *Trace) readRecords(lines []string) {
	if len(lines) == 0 {
		tr.t.Fatal("Paraver refuses a trace with no record")
	}
	var last time.Duration
	lastKind, cpuFreeAt := int64(2), map[int64]time.Duration{}
	for _, line := range lines {
		f := tr.numbers(line, ":")
		if len(f) != 8 {
			tr.t.Fatalf("%s has not 8 fields", line)
		}
		kind, cpu, row, at := f[0], f[1], tr.threads[[3]int64(f[2:5])], time.Duration(f[5])
		switch end := time.Duration(f[6]); {
		case row == nil || cpu != 0 && tr.nodeOf[cpu] != row.Node:
			tr.t.Fatalf("%s names no thread, or a CPU of another node", line)
		case at < last || at == last && kind > lastKind || at > tr.Length:
			tr.t.Fatalf("%s is out of order", line)
		case kind == 2 && tr.types[f[6]] != "":
			row.Events = append(row.Events, Event{tr.types[f[6]], tr.values[f[6]][f[7]], at, f[7]})
		case kind != 1 || tr.states[f[7]] == "":
			tr.t.Fatalf("%s has a number with no name", line)
		case end <= at || end > tr.Length:
			tr.t.Fatalf("%s takes no time, or passes the end", line)
		case len(row.States) > 0 && at < row.States[len(row.States)-1].End || cpu != 0 && at < cpuFreeAt[cpu]:
			tr.t.Fatalf("%s overlaps another state", line)
		case len(row.Events) == 0:
			tr.t.Fatalf("%s belongs to no job", line)
		default:
			row.States, cpuFreeAt[cpu] = append(row.States, State{tr.states[f[7]], row.Events[len(row.Events)-1].Label, at, end}), end
		}
		last, lastKind = at, kind
	}
}
