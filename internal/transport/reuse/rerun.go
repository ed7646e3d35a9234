package reuse

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/selection"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
)

// Rerun picks the tasks that run although they have not changed. The zero value picks none.
type Rerun struct {
	all        bool
	spans      []selection.Span
	conditions []selection.Where
}

// ParseRerun reads texts such as all, 3,7-9, align/2 and seed=4. A task is picked if any of them picks it.
func ParseRerun(app *api.Application, texts []string) (rerun Rerun, err error) {
	var stages selection.Stages
	for _, stage := range app.AllStages() {
		stages = append(stages, selection.Stage{Name: stage.Name, Tasks: sweep.Len(stage.Sweep)})
	}
	var names []string
	for _, text := range texts {
		switch {
		case text == "all":
			rerun.all = true
		case strings.Contains(text, "="):
			where, err := selection.ParseWhere(app.AllStages(), text)
			if err != nil {
				return rerun, err
			}
			if !slices.ContainsFunc(app.AllStages(), func(stage api.NamedStage) bool { return picksAny(where, stage.Sweep) }) {
				return rerun, fmt.Errorf("no task has %.64q; write the value as it is in the sweep, and repeat the flag for several", text)
			}
			rerun.conditions = append(rerun.conditions, where)
		default:
			names = append(names, text)
		}
	}
	if rerun.spans, err = stages.Parse(names...); err != nil {
		return rerun, fmt.Errorf("%w. Give all, indexes such as 3,7-9, or NAME=VALUE", err)
	}
	return rerun, nil
}

func picksAny(where selection.Where, parameters api.Sweep) bool {
	picks := where.In(parameters)
	for i := range sweep.Len(parameters) {
		if picks(i + 1) {
			return true
		}
	}
	return false
}

// in gives the test for the tasks of one stage, by their index.
func (r Rerun) in(s *stage) func(index int) bool {
	var tests []func(index int) bool
	for _, where := range r.conditions {
		tests = append(tests, where.In(s.Sweep))
	}
	return func(index int) bool {
		at, _ := slices.BinarySearchFunc(r.spans, s.offset+index, func(span selection.Span, task int) int { return span.Last - task })
		return r.all || at < len(r.spans) && r.spans[at].First <= s.offset+index ||
			slices.ContainsFunc(tests, func(picks func(int) bool) bool { return picks(index) })
	}
}
