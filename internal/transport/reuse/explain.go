package reuse

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/command"
	"github.com/gridbroker/gridbroker/internal/spec/identity"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/internal/transport/results"
)

// cause is why a task runs although it has not changed.
type cause uint8

const (
	noCause cause = iota
	rerunAsked
	deleted
	edited
	indexChanged
	sourceRuns
	notKept
	inPlace
)

func causeOf(condition results.Condition) cause {
	return [...]cause{results.Intact: noCause, results.Deleted: deleted, results.Edited: edited}[condition]
}

func (c cause) String() string {
	return [...]string{
		rerunAsked:   "picked by --rerun",
		deleted:      "the result, or a file of it, was deleted",
		edited:       "a file of the result was edited",
		indexChanged: "the index changed, and the task uses it",
		sourceRuns:   "an earlier stage's task runs first",
		notKept:      "the outputs are needed, but were not kept",
		inPlace:      "it runs in place, where a change cannot be seen",
	}[c]
}

// Explain adds to a quote why tasks are not reused, and what may have changed unseen.
func (p *Plan) Explain(quote *api.Quote) {
	const mostExamples = 5
	for _, s := range p.stages {
		if !s.runsAny() {
			continue
		}
		predecessors, at := p.predecessors(s), map[string]int{}
		for i, t := range s.tasks {
			if t.reused() {
				continue
			}
			reason := p.reason(t, predecessors[identity.Parameters.Of(t.identity)])
			if _, listed := at[reason]; !listed {
				at[reason], quote.NotReused = len(quote.NotReused), append(quote.NotReused, api.NotReused{Stage: s.Name, Reason: reason})
			}
			group := &quote.NotReused[at[reason]]
			group.Tasks++
			if len(group.Examples) < mostExamples {
				group.Examples = append(group.Examples, i+1)
			}
		}
	}
	if slices.ContainsFunc(p.stages, func(s *stage) bool { return slices.ContainsFunc(s.tasks, func(t task) bool { return t.reused() }) }) {
		quote.Unseen = p.unseen()
	}
}

// predecessors gives, by the hash of their parameters, the latest records of a stage that serve no task.
func (p *Plan) predecessors(s *stage) map[string]*results.Record {
	latest := map[string]*results.Record{}
	for _, r := range p.earlier.Records() {
		key := identity.Parameters.Of(r.Task.Identity)
		if other := latest[key]; r.Task.Stage == s.Name && !p.taken[r] && (other == nil || other.Aside != 0) {
			latest[key] = r
		}
	}
	return latest
}

// reason says why a task runs. before is the record with its parameters, or nil. A change to the task itself is named first.
func (p *Plan) reason(t task, before *results.Record) string {
	switch {
	case t.cause != noCause && t.cause != sourceRuns, t.result != nil:
		return t.cause.String()
	case before == nil, before.Task.State != api.TaskDone && before.Task.State != api.TaskFailed:
		return "new, or without a result so far"
	case before.Task.Identity != t.identity:
		return changes(before.Task.Identity, t.identity)
	case before.Task.State != api.TaskDone:
		return "failed last time"
	case t.cause == sourceRuns:
		return t.cause.String()
	}
	return "the results of an earlier stage changed, or their order"
}

func changes(before, now string) string {
	var changed []string
	for part, name := range [...]string{
		identity.Program: "command, script or container", identity.Inputs: "inputs", identity.Env: "env", identity.Setup: "setup", identity.Outputs: "outputs",
	} {
		if name != "" && identity.Part(part).Of(before) != identity.Part(part).Of(now) {
			changed = append(changed, name)
		}
	}
	if len(changed) == 0 {
		return "the task changed" // The short hashes of the part are equal by chance.
	}
	return "the " + strings.Join(changed, " and the ") + " changed"
}

// unseen names what reused tasks depend on beyond their identity.
func (p *Plan) unseen() string {
	var sets []string
	for _, s := range p.stages {
		sets = append(sets, command.DataSets(s.Command, s.Env, sweep.Columns(s.Sweep))...)
	}
	slices.Sort(sets)
	data := "data sets"
	if sets = slices.Compact(sets); len(sets) > 0 {
		data = fmt.Sprintf("data sets (%s)", strings.Join(sets, ", "))
	}
	return "A change to what is not among the inputs cannot be seen, such as the sites' software and " + data +
		". After one, pass --rerun all, --rerun 3,7-9 or --rerun NAME=VALUE."
}
