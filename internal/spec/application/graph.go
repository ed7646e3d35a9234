package application

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/spelling"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/sites"
)

const maxStages = 200

var (
	errTooManyStages = fmt.Errorf("there are more than the limit of %d stages; make like stages one, with a sweep", maxStages)
	errTooManyTasks  = errors.New("the stages together have more than the limit of 10,000,000 tasks; give each task more of the work")
)

// graphError is an error about one key of the stage at a position.
type graphError struct {
	stage int
	keyError
}

// checkGraph checks what concerns several stages: their number, names and order.
func checkGraph(stages []api.NamedStage) *graphError {
	if len(stages) > maxStages {
		return &graphError{maxStages, keyError{"name", errTooManyStages}}
	}
	var names []string
	tasks := 0
	for i, stage := range stages {
		if err := checkStageName(stage.Name, names); err != nil {
			return &graphError{i, keyError{"name", err}}
		}
		tasks += sweep.Len(stage.Sweep)
		if tasks > sweep.MaxTasks {
			return &graphError{i, keyError{"sweep", errTooManyTasks}}
		}
		names = append(names, stage.Name)
	}
	for i, stage := range stages {
		if err := checkAfter(stage.After, names); err != nil {
			return &graphError{i, keyError{"after", err}}
		}
		if err := checkEach(stage, stages, names); err != nil {
			return &graphError{i, keyError{"each", err}}
		}
	}
	if cycle := findCycle(stages, names); cycle != nil {
		err := fmt.Errorf("the stages wait for each other in a cycle: %s; remove one of these waits", strings.Join(cycle, " -> "))
		return &graphError{slices.Index(names, cycle[0]), keyError{"after", err}}
	}
	return nil
}

// checkStageName ignores case, as a name becomes a folder and some file systems do.
func checkStageName(name string, taken []string) error {
	if earlier := slices.IndexFunc(taken, func(other string) bool { return strings.EqualFold(other, name) }); earlier >= 0 {
		return fmt.Errorf("stage number %d is named %q too; rename one", earlier+1, taken[earlier])
	}
	return sites.CheckName(name)
}

func checkAfter(after, names []string) error {
	for i, name := range after {
		switch {
		case strings.ContainsAny(name, ", "):
			return fmt.Errorf("%.64q is not one stage; write a list like [map, sort]", name)
		case !slices.Contains(names, name):
			return fmt.Errorf("there is no stage %.64q; %s", name, spelling.Suggest(name, names, "%q"))
		case slices.Contains(after[:i], name):
			return fmt.Errorf("%q is there twice; remove one", name)
		}
	}
	return nil
}

func checkEach(stage api.NamedStage, stages []api.NamedStage, names []string) error {
	if stage.Each == "" {
		return nil
	}
	if err := checkAfter(stage.Sources(), names); err != nil {
		return err
	}
	if own, theirs := sweep.Len(stage.Sweep), sweep.Len(stages[slices.Index(names, stage.Each)].Sweep); own != theirs {
		return fmt.Errorf("it has %d tasks, and %s has %d; give it the same sweep", own, stage.Each, theirs)
	}
	return nil
}

// findCycle gives names of which each waits for the next, and the last is the first; or nil.
func findCycle(stages []api.NamedStage, names []string) []string {
	cleared := map[string]bool{}
	var visit func(path, next []string) []string
	visit = func(path, next []string) []string {
		for _, name := range next {
			if cleared[name] {
				continue
			}
			if start := slices.Index(path, name); start >= 0 {
				return append(path[start:], name)
			}
			if cycle := visit(append(path, name), stages[slices.Index(names, name)].Sources()); cycle != nil {
				return cycle
			}
			cleared[name] = true
		}
		return nil
	}
	return visit(nil, names)
}

// checkRoomForOutputs refuses inputs that lie where the outputs of these earlier stages will.
func checkRoomForOutputs(work api.Stage, after []string) error {
	for input := range AllInputs(&api.Application{Stage: work}) {
		first, rest, _ := strings.Cut(input.Path, "/")
		second, _, _ := strings.Cut(rest, "/")
		for _, stage := range after {
			if first == "inputs" && (second == stage || rest == "" && !input.Mode.IsDir()) {
				return fmt.Errorf("%q is in the way of inputs/%s, where tasks find the outputs of that stage; rename one", input.Path, stage)
			}
		}
	}
	return nil
}
