package command

import (
	"maps"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/spelling"
)

// dataPrefix starts a {{name}} that stands for the path of a site's data set.
const dataPrefix = "data."

// DataSets names, sorted, the data sets that the command and the variables of a stage ask for.
func DataSets(words []string, env map[string]string, parameters []string) (sets []string) {
	for _, name := range UnknownNames(parameters, Names(slices.AppendSeq(slices.Clone(words), maps.Values(env)))) {
		if set, found := strings.CutPrefix(spelling.Fold(name), dataPrefix); found {
			sets = append(sets, set)
		}
	}
	slices.Sort(sets)
	return slices.Compact(sets)
}

// WithData gives the parameters to compile with, where the paths of data sets follow a task's values.
func WithData(parameters, sets []string) []string {
	all := slices.Clone(parameters)
	for _, set := range sets {
		all = append(all, dataPrefix+set)
	}
	return all
}
