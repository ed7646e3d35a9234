package application

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

// checkOpen refuses what makes no sense for an application whose tasks come one by one.
func checkOpen(app api.Application) error {
	if slices.ContainsFunc(app.Stages, func(s api.NamedStage) bool { return s.Open }) {
		return errors.New("this key is for a whole application, not for a stage; move it to the top level")
	}
	switch {
	case !app.Open:
		return nil
	case len(app.Command) > 0 || app.Script != "" || app.Batch != nil || app.Interactive:
		return errors.New("each task brings its own command, so it takes no command or script, and is not interactive")
	case !reflect.ValueOf(app.Sweep).IsZero() || len(app.TaskInputs)+len(app.PerTask)+len(app.Reused) > 0:
		return errors.New("it starts with no task, so it takes no sweep, task_inputs, per_task or reused")
	case app.Speculate || app.Checkpoint != nil || app.MaxFailures != nil:
		return errors.New("it takes no speculate, checkpoint or max_failures")
	case app.CoAllocate || app.Spread != (api.Spread{}):
		return errors.New("each task runs on a part of one node, so it takes no nodes, ranks, exclusive or co_allocate")
	}
	return nil
}

// CheckNewTasks finds whatever is wrong with tasks for the open application whose stage this is.
func CheckNewTasks(stage api.Stage, tasks []api.NewTask) error {
	if len(tasks) == 0 || len(tasks) > api.MaxBatch {
		return fmt.Errorf("tasks: there are %d; add from 1 to %d at a time", len(tasks), api.MaxBatch)
	}
	common := layoutOf(stage.Inputs)
	for i, task := range tasks {
		key, err := checkNewTask(stage, common, task)
		if err != nil && len(tasks) > 1 {
			return fmt.Errorf("tasks: number %d: %s: %w", i+1, key, err)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	return nil
}

func checkNewTask(stage api.Stage, common layout, task api.NewTask) (key string, err error) {
	if len(task.Command) == 0 || strings.TrimSpace(task.Command[0]) == "" {
		return "command", errors.New("there is nothing to run; its first word names the program")
	}
	if size := units.Bytes(len(task.Stdin)); size > api.MaxStdin {
		return "stdin", fmt.Errorf("%s is more than the limit of %s; put it in a file among the inputs", size, api.MaxStdin)
	}
	if task.Workdir != "" {
		stage.Workdir, stage.Here = map[string]string{api.AnySite: task.Workdir}, task.Here
	}
	// It is checked as one of several tasks that may share a workdir.
	stage.Inputs, stage.Sweep = slices.Concat(stage.Inputs, task.Inputs), api.Sweep{Rows: make([][]string, 2)}
	return firstError(
		keyError{"command", checkProgramText(strings.Join(task.Command, " "))},
		keyError{"env", checkPlainEnv(task.Env)},
		keyError{"inputs", cmp.Or(checkInputs(task.Inputs), common.checkNoClash(task.Inputs))},
		keyError{"cores", checkAmount(task.Cores, maxCores)},
		keyError{"memory", checkAmount(task.Memory, units.MaxBytes)},
		keyError{"gpus", checkAmount(task.GPUs, maxGPUs)},
		keyError{"estimate", checkDuration(task.Estimate)},
		keyError{"workdir", checkWorkdir(stage)},
		keyErrorOf(checkInPlace(stage)),
	)
}

func keyErrorOf(key string, err error) keyError { return keyError{key, err} }

// AddInputs gives a task the files of the current folder that match some patterns, and the program that it names
// there, as FromCommand does. It gives the local path of each, by checksum.
func AddInputs(task *api.NewTask, patterns []string) (sources map[string]string, err error) {
	inputs := scope{folder: "."}.newCollector()
	for _, pattern := range patterns {
		if err := inputs.add(pattern); err != nil {
			return nil, fmt.Errorf("--inputs: %w", err)
		}
	}
	if task.Command, err = addProgram(task.Command, inputs); err != nil {
		return nil, err
	}
	contents := newChecksumCache(nil)
	task.Inputs, err = inputs.freeze(contents)
	return contents.sources, err
}

// checkPlainEnv checks variables in whose values nothing is replaced.
func checkPlainEnv(env map[string]string) error {
	var all strings.Builder
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if err := checkVariable(name); err != nil {
			return fmt.Errorf("%.64s: %w", name, err)
		}
		all.WriteString(name + "=" + env[name])
	}
	return checkProgramText(all.String())
}
