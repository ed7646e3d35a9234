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

// versionHeading names the column for the version of the inputs. If a parameter has the same name, this column
// gets a prefix, so that scripts which read the parameter keep working.
func versionHeading(parameters []string) string {
	heading := "inputs_version"
	for slices.ContainsFunc(parameters, func(name string) bool { return spelling.Fold(name) == heading }) {
		heading = "gridbroker." + heading
	}
	return heading
}
