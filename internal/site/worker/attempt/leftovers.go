package attempt

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// startupTime lets a process that was just forked open its files, or become a daemon.
	startupTime = 200 * time.Millisecond
	// idleTime is how long leftovers may do next to nothing before they are killed.
	idleTime = 2 * time.Second
	// busyTime is how long busy leftovers may go on with no result open, as a daemon that is starting does.
	busyTime = 5 * time.Second
	// Busy leftovers with a result open get as long as the command ran, and at least
	// leastWritingTime. A sort at the end of a pipe does most of its work only now.
	leastWritingTime = time.Minute
	// Leftovers are busy when they use more than one part in busyDivisor of a core.
	busyDivisor = 8
)

// awaitLeftovers gives the processes that a command left running the time to finish. It
// gives the names of those that remain, and says what they had not finished, if anything.
//
// Nothing tells a daemon from a slow writer for certain. So whatever is seen to work, or
// to hold a result open, fails the task, and only what does neither is killed without a failure.
func (a *Attempt) awaitLeftovers(child *process.Child, streams *streams, ran time.Duration) (names, unfinished string) {
	if len(child.Leftovers()) == 0 {
		return "", ""
	}
	exited := a.runner.clock()
	before := a.observe(child, streams)
	for period := startupTime; a.leftoversRunAfter(child, streams, period); period = idleTime {
		after := a.observe(child, streams)
		if len(after.leftovers) == 0 {
			break
		}
		busy := (after.cpu - before.cpu).Abs() > period/busyDivisor
		unfinished = after.unfinishedSince(before)
		if unfinished == "" && busy {
			unfinished = "still working"
		}
		patience := busyTime
		if len(after.open) > 0 {
			patience = max(ran, leastWritingTime)
		}
		switch {
		case busy && a.runner.clock()-exited < patience:
		case period == startupTime && (unfinished != "" || !after.onlyDaemons()):
		case !busy && a.runner.program.Batch != nil:
			// Batch scripts leave monitors for their manager to kill, and those hold the job's output file open.
			return after.names(), ""
		default:
			return after.names(), unfinished
		}
		before = after
	}
	return "", ""
}

// leftoversRunAfter keeps reading the streams, and reports whether leftovers still run after a time.
func (a *Attempt) leftoversRunAfter(child *process.Child, streams *streams, period time.Duration) bool {
	clock := a.runner.clock
	end := clock() + period
	for pause := time.Millisecond; clock() < end; pause = min(2*pause, exitCheck) {
		for next := time.Now().Add(pause); !streams.broken() && time.Now().Before(next); {
			streams.read(pause)
		}
		if streams.broken() || a.isHalted() || len(child.Leftovers()) == 0 {
			return false
		}
	}
	return true
}

func (a *Attempt) isHalted() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.halted
}

// observation is the state of a task's leftovers and results at one moment.
type observation struct {
	leftovers []process.Leftover
	cpu       time.Duration
	printed   units.Bytes
	// results holds the files that must be whole, by their path in the task's folder.
	results map[string]fileVersion
	// open holds those of them that a leftover has open for writing.
	open []string
}

type fileVersion struct{ size, modified int64 }

func (a *Attempt) observe(child *process.Child, streams *streams) observation {
	o := observation{leftovers: child.Leftovers(), printed: streams.stdout.size, results: map[string]fileVersion{}}
	var writing []string
	for _, leftover := range o.leftovers {
		o.cpu += leftover.CPU
		writing = append(writing, leftover.Writing...)
	}
	add := func(name, file string, info fs.FileInfo) {
		o.results[name] = fileVersion{info.Size(), info.ModTime().UnixNano()}
		if slices.Contains(writing, file) {
			o.open = append(o.open, name)
		}
	}
	// What cannot be read here is reported when the outputs are collected.
	folder, _ := filepath.EvalSymlinks(a.workingFolder())
	mustBeWhole := a.wholeFiles()
	visit := func(file string, info fs.FileInfo, err error) error {
		if name, inside := strings.CutPrefix(file, folder+"/"); inside && err == nil && info.Mode().IsRegular() && mustBeWhole(name) {
			add(name, file, info)
		}
		return nil
	}
	if a.runner.inPlace() {
		// A workdir may be vast, and other tasks write there too.
		for _, file := range writing {
			info, err := os.Lstat(file)
			_ = visit(file, info, err)
		}
	} else {
		_ = filepath.Walk(folder, visit)
	}
	resultFile, _ := filepath.EvalSymlinks(a.resultPath())
	if info, err := os.Stat(resultFile); err == nil {
		add("$GRIDBROKER_RESULT", resultFile, info)
	}
	return o
}

// wholeFiles gives the test for the files that are the task's results: those that its outputs
// name or, if it names none, all but logs. A daemon's log has no end to wait for.
func (a *Attempt) wholeFiles() func(name string) bool {
	patterns := a.patterns()
	return func(name string) bool {
		if a.runner.program.Outputs == nil {
			return !logName.MatchString(name)
		}
		for ; name != "."; name = path.Dir(name) {
			if slices.ContainsFunc(patterns, func(p pattern) bool { return p.matches(name) }) {
				return true
			}
		}
		return false
	}
}

// logName matches "log", "server.log", "logs/today" and what nohup writes.
var logName = regexp.MustCompile(`(^|[/._-])log$|(^|/)(logs?/|nohup\.out$)`)

// unfinishedSince says which result the leftovers have not finished, if any.
func (o observation) unfinishedSince(before observation) string {
	if len(o.open) > 0 {
		return fmt.Sprintf("still writing %q", o.open[0])
	}
	for _, name := range slices.Sorted(maps.Keys(o.results)) {
		if o.results[name] != before.results[name] {
			return fmt.Sprintf("still writing %q", name)
		}
	}
	if o.printed != before.printed {
		return "still writing to stdout"
	}
	return ""
}

func (o observation) onlyDaemons() bool {
	return !slices.ContainsFunc(o.leftovers, func(leftover process.Leftover) bool { return !leftover.Detached })
}

func (o observation) names() string {
	var names []string
	for _, leftover := range o.leftovers {
		if leftover.Name != "" {
			names = append(names, leftover.Name)
		}
	}
	slices.Sort(names)
	return fmt.Sprintf("%.200s", strings.ToValidUTF8(strings.Join(slices.Compact(names), ", "), "?"))
}
