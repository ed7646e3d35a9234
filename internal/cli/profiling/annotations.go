package profiling

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/spelling"
	"github.com/gridbroker/gridbroker/internal/spec/yamlfile"
	"github.com/gridbroker/gridbroker/predict/hybrid"
)

// ReadAnnotations reads a YAML map from functions of a run to the parameters that matter to them:
// a list of names, or a map from names to their highest powers.
func ReadAnnotations(path string, run hybrid.Run) (hybrid.Annotations, error) {
	root, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	entries, err := root.Entries()
	if err != nil {
		return nil, err
	}
	functions := functionsByName(run)
	annotations := hybrid.Annotations{}
	for _, entry := range entries {
		named := functions[strings.TrimSpace(entry.Key())]
		if named == nil {
			return nil, entry.Errorf("the program has no such function; %s", spelling.Suggest(entry.Key(), slices.Sorted(maps.Keys(functions)), "%q"))
		}
		powers, err := readPowers(entry, slices.Sorted(maps.Keys(run.Values)))
		if err != nil {
			return nil, err
		}
		for function := range named {
			annotations[function] = powers
		}
	}
	return annotations, nil
}

// functionsByName lists functions under their whole names, and under those without arguments, which cover all overloads.
func functionsByName(run hybrid.Run) map[string]map[string]bool {
	functions := map[string]map[string]bool{hybrid.OtherFunctions: {hybrid.OtherFunctions: true}}
	for block := range run.Counts {
		for _, name := range []string{block.Function, ShortName(block.Function)} {
			if functions[name] == nil {
				functions[name] = map[string]bool{}
			}
			functions[name][block.Function] = true
		}
	}
	return functions
}

// ShortName gives a C++ function's name without its result, template arguments and parameters.
func ShortName(function string) string {
	if strings.HasPrefix(function, "(") && !strings.HasPrefix(function, "(anonymous") {
		return function
	}
	var name strings.Builder
	depth := 0
	function = strings.ReplaceAll(function, "(anonymous namespace)::", "")
	for i, r := range function {
		switch {
		case depth == 0 && strings.HasPrefix(function[i:], "::operator"):
			return name.String() + "::operator"
		case r == '(' && depth == 0:
			return name.String()
		case r == '<':
			depth++
		case r == '>':
			depth--
		case r == ' ' && depth == 0:
			name.Reset()
		case depth == 0:
			name.WriteRune(r)
		}
	}
	return name.String()
}

func readPowers(node *yamlfile.Node, parameters []string) (map[string]float64, error) {
	powers := map[string]float64{}
	set := func(at *yamlfile.Node, name string, power float64) error {
		i := slices.IndexFunc(parameters, func(known string) bool { return spelling.Fold(known) == spelling.Fold(name) })
		if i < 0 {
			return at.Errorf("the program is given no parameter %q; %s", name, spelling.Suggest(name, parameters, "%q"))
		}
		powers[parameters[i]] = power
		return nil
	}
	if !node.IsMap() {
		names, err := node.Texts()
		for _, name := range names {
			err = errors.Join(err, set(node, name, math.Inf(1)))
		}
		return powers, err
	}
	entries, err := node.Entries()
	for _, entry := range entries {
		var power float64
		err = errors.Join(err, yamlfile.Into(&power, parsePower)(entry))
		err = errors.Join(err, set(entry, entry.Key(), power))
	}
	return powers, err
}

func parsePower(text string) (float64, error) {
	if spelling.Fold(text) == "any" {
		return math.Inf(1), nil
	}
	power, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !(power >= 0) {
		return 0, errors.New(strconv.Quote(text) + " is not a power; write a number such as 2 or 1.5, or any")
	}
	return power, nil
}
