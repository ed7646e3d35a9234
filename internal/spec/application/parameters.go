package application

import (
	"maps"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/spelling"
	"github.com/gridbroker/gridbroker/internal/spec/command"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
)

// usedNames lists the parameters that a stage and its patterns of inputs ask for.
func usedNames(stage api.Stage, folder string, inputs []string) []string {
	inputs = slices.DeleteFunc(slices.Clone(inputs), func(pattern string) bool { return !strings.Contains(pattern, "{{") || exists(locate(folder, pattern)) })
	texts := slices.Concat(stage.Command, inputs, stage.Outputs, slices.Sorted(maps.Values(stage.Env)), slices.Sorted(maps.Values(stage.PerTask)))
	isData := func(name string) bool { return strings.HasPrefix(spelling.Fold(name), "data.") }
	return append(slices.DeleteFunc(command.Names(texts), isData), command.ScriptNames(stage.Script)...)
}

func (f *stageFile) usedNames() []string {
	var patterns []string
	for _, item := range f.inputs {
		// listInputs reports an item that is no text.
		if pattern, err := item.Text(); err == nil {
			patterns = append(patterns, pattern)
		}
	}
	return usedNames(f.Stage, f.folder, patterns)
}

// readTable reads the sweep of a stage, whose header has the names that the stage uses.
func readTable(stage *api.Stage, path string, used []string) (notes []string, err error) {
	stage.Sweep, notes, err = sweep.ReadCSV(path, used)
	stage.Sweep.Columns = command.Respell(stage.Sweep.Columns, stage.Script)
	return notes, err
}

// checkWords refuses a command that asks for a value in a way that nothing
// replaces. A stage that only follows the tasks of another may well need no value.
func checkWords(stage api.Stage, used []string, hasOwnSweep bool) error {
	parameters := sweep.Columns(stage.Sweep)
	if err := command.CheckBraces(stage.Command, parameters, used); err != nil || !hasOwnSweep {
		return err
	}
	return command.CheckPlaceholders(stage.Command, parameters, used)
}
