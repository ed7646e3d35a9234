package results

import (
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/spelling"
)

// parameterHeadings names the parameters' columns. A name that the table
// has for a column of its own gets "param." before it, so that both are kept.
func parameterHeadings(parameters []string) []string {
	taken := make(map[string]bool, len(parameters))
	for _, name := range parameters {
		taken[spelling.Fold(name)] = true
	}
	headings := slices.Clone(parameters)
	for i, name := range parameters {
		folded := spelling.Fold(name)
		if folded != "stage" && !slices.Contains(ownColumns(), folded) && !strings.HasPrefix(folded, "result.") {
			continue
		}
		for taken[spelling.Fold(headings[i])] {
			headings[i] = "param." + headings[i]
		}
	}
	return headings
}

// lastHeadings names lastColumns. If a parameter has the name of one, that column
// gets a prefix, so that scripts which read the parameter keep working.
func lastHeadings(parameters []string) []string {
	headings := lastColumns()
	for i := range headings {
		for slices.ContainsFunc(parameters, func(name string) bool { return spelling.Fold(name) == headings[i] }) {
			headings[i] = "gridbroker." + headings[i]
		}
	}
	return headings
}
