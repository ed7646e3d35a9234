package experiment

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/spelling"
	"github.com/gridbroker/gridbroker/internal/spec/yamlfile"
	"github.com/gridbroker/gridbroker/testbed/internal/bandwidthstudy"
	"github.com/gridbroker/gridbroker/testbed/internal/economystudy"
	"github.com/gridbroker/gridbroker/testbed/internal/policystudy"
	"github.com/gridbroker/gridbroker/testbed/internal/study"
	"github.com/gridbroker/gridbroker/testbed/internal/topologystudy"
)

const defaultKind = "policies"

// design is what a file says of one kind of experiment.
type design interface {
	// Readers fill the design from the keys of a file that lies in dir.
	Readers(dir string) map[string]yamlfile.Reader
	// Complete checks what no single key can tell, and fills in the defaults.
	Complete(file *yamlfile.Node) error
	Study(seeds study.Seeds) (study.Study, error)
}

// traceUser is a design that can replay a log instead of its own workloads.
type traceUser interface {
	UseTrace(path string, cores int)
}

// kinds has an empty design for each value of the key "kind".
func kinds() map[string]design {
	return map[string]design{
		"bandwidth": &bandwidthstudy.Design{},
		"economy":   &economystudy.Design{},
		defaultKind: &policystudy.Design{},
		"topology":  &topologystudy.Design{},
	}
}

func kindNames() []string { return slices.Sorted(maps.Keys(kinds())) }

// readKind reads the key "kind". It runs first, since the kind says which other keys there are.
func readKind(file *yamlfile.Node) (string, error) {
	if node := file.Find("kind"); node != file {
		var kind string
		err := yamlfile.Into(&kind, parseKind)(node)
		return kind, err
	}
	likeliest := slices.MaxFunc(kindNames(), func(a, b string) int { return keysOf(a, file) - keysOf(b, file) })
	if keysOf(likeliest, file) > keysOf(defaultKind, file)+1 { // One key may be a slip.
		return "", file.Errorf(`these are the keys of a %s experiment; add "kind: %[1]s"`, likeliest)
	}
	return defaultKind, nil
}

// keysOf counts the keys of a kind that a file has.
func keysOf(kind string, file *yamlfile.Node) (count int) {
	for key := range kinds()[kind].Readers("") {
		if file.Find(key) != file {
			count++
		}
	}
	return count
}

func parseKind(text string) (string, error) {
	if kind := spelling.Fold(text); kinds()[kind] != nil {
		return kind, nil
	}
	return "", fmt.Errorf("%q is not a kind of experiment; use one of %s", text, strings.Join(kindNames(), ", "))
}
