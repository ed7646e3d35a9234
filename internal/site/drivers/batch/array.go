package batch

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/lazy"
	"github.com/gridbroker/gridbroker/sites/agent"
)

const (
	// arraySpan is how many tags in a row share the name of an array. It is part of the names
	// of queued jobs, so an agent with another span would not find them.
	arraySpan = 100
	// arrayPause is how long jobs go one by one after an array has failed.
	arrayPause = 10 * time.Minute
)

var (
	// numberedTag leaves room for the suffix in OAR's 100 characters.
	numberedTag = lazy.Regexp(`^([a-z0-9][a-z0-9-]{0,73}-)(0|[1-9][0-9]{0,17})$`)
	arrayName   = lazy.Regexp(`^(.+-)([0-9]{1,18})\.array$`)
)

// Element is a job's place in a job array. The jobs of an array share one name, so the tag is split between
// name and index: gb-x-1207 is the element 7 of gb-x-1200.array. Thus a tag alone finds its job after a crash.
type Element struct {
	Array string
	Index int
}

// ElementOf gives the place that a tag has in any array. One that ends in no number has none.
func ElementOf(tag string) (Element, bool) {
	parts := numberedTag().FindStringSubmatch(tag)
	if parts == nil {
		return Element{}, false
	}
	number, _ := strconv.Atoi(parts[2])
	index := number % arraySpan
	return Element{Array: fmt.Sprint(parts[1], number-index, ".array"), Index: index}, true
}

// Tag is the inverse of ElementOf. It is empty for an element that is not ours.
func (e Element) Tag() string {
	parts := arrayName().FindStringSubmatch(e.Array)
	if parts == nil {
		return ""
	}
	first, _ := strconv.Atoi(parts[2])
	tag := fmt.Sprint(parts[1], first+e.Index)
	if back, _ := ElementOf(tag); back != e {
		return ""
	}
	return tag
}

// Indexes gives, by the name of each array that may hold some of these tags, their indexes in it.
func Indexes(tags []string) map[string][]int {
	indexes := map[string][]int{}
	for _, tag := range tags {
		if element, numbered := ElementOf(tag); numbered {
			indexes[element.Array] = append(indexes[element.Array], element.Index)
		}
	}
	return indexes
}

// Arrays decides which jobs go to the manager as one array. The zero value is ready.
type Arrays struct{ pausedUntil time.Time }

// Submit does the work of [agent.ArrayDriver.SubmitArray]. fits reports whether the manager can have
// a job in an array. submit queues one job as a plain job, and several as an array.
func (a *Arrays) Submit(jobs []agent.Job, fits func(agent.Job, Element) bool, submit func([]agent.Job) error) (int, error) {
	first, _ := ElementOf(jobs[0].Tag)
	count := slices.IndexFunc(jobs, func(job agent.Job) bool {
		element, numbered := ElementOf(job.Tag)
		return !numbered || element.Array != first.Array || !fits(job, element)
	})
	if count < 0 {
		count = len(jobs)
	}
	if count > 1 && time.Now().After(a.pausedUntil) {
		err := submit(jobs[:count])
		// A site may refuse arrays in words of its own, so any failure counts against them.
		if err != nil {
			a.pausedUntil = time.Now().Add(arrayPause)
		}
		if !errors.Is(err, agent.ErrRefused) {
			return count, err
		}
	}
	return 1, submit(jobs[:1])
}

// NoSpoolStatus is the exit status of EnterFolder on a node that cannot write to the job's folder.
const NoSpoolStatus = 97

// EnterFolder is shell text that takes a job's folder and output file off its arguments, and sets them up.
// A manager has one folder and one output for all of an array, and no lease's folder outlasts the others.
var EnterFolder = fmt.Sprintf(`cd "$1" && true >>"$2" || exit %d; exec >>"$2" 2>&1; shift 2; `, NoSpoolStatus)

// Arguments gives what EnterFolder takes, and then the job's command.
func Arguments(job agent.Job) []string {
	return append([]string{job.Folder, job.Output}, job.Command...)
}
