package selection

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/spelling"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
)

// Where has, by the folded name of a parameter, the values that it may have. A task must have one of them for every name.
type Where map[string][]string

// ParseWhere reads conditions of the form NAME=VALUE. Each NAME must be a parameter of some stage.
func ParseWhere(stages []api.NamedStage, conditions ...string) (Where, error) {
	var known []string
	for _, stage := range stages {
		for _, name := range sweep.Columns(stage.Sweep) {
			if !slices.Contains(known, name) {
				known = append(known, name)
			}
		}
	}
	where := Where{}
	for _, condition := range conditions {
		name, value, hasValue := strings.Cut(condition, "=")
		switch {
		case !hasValue:
			return nil, fmt.Errorf("%.64q is not of the form NAME=VALUE", condition)
		case len(known) == 0:
			return nil, fmt.Errorf("there is no parameter %.64q: the application has no sweep", name)
		case columnOf(known, spelling.Fold(name)) < 0:
			return nil, fmt.Errorf("there is no parameter %.64q; %s", name, spelling.Suggest(name, known, "%q"))
		}
		where[spelling.Fold(name)] = append(where[spelling.Fold(name)], value)
	}
	return where, nil
}

func columnOf(columns []string, folded string) int {
	return slices.IndexFunc(columns, func(column string) bool { return spelling.Fold(column) == folded })
}

// In gives the test for the tasks of one stage, by their index. A task that lacks a parameter does not pass.
func (w Where) In(parameters api.Sweep) func(index int) bool {
	var tests []func(index int) bool
	for name, values := range w {
		column := columnOf(sweep.Columns(parameters), name)
		if column < 0 {
			return func(int) bool { return false }
		}
		tests = append(tests, sweep.HasValue(parameters, column, values))
	}
	return func(index int) bool {
		return !slices.ContainsFunc(tests, func(passes func(int) bool) bool { return !passes(index) })
	}
}
