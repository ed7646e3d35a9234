package cli

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/spelling"
)

// taskSpan is a run of tasks, by their positions among those of all stages, which count from 1.
type taskSpan struct {
	after, last int
	// single says that one task was asked for, rather than a stage that has one.
	single bool
}

// position gives the place of a task among those of all stages.
func position(status api.Status, task api.Task) int {
	stage, _ := findStage(status, task.Stage)
	return stage.Offset + task.Index
}

func findStage(status api.Status, name string) (stage api.StageStatus, found bool) {
	at := slices.IndexFunc(status.Stages, func(stage api.StageStatus) bool { return stage.Name == name })
	if at < 0 {
		return stage, false
	}
	return status.Stages[at], true
}

// pickTasks reads INDEX or, where there are stages, STAGE or STAGE/INDEX.
func pickTasks(status api.Status, typed string) (taskSpan, error) {
	if len(status.Stages) == 0 {
		return pickTask("application "+status.ID, api.StageStatus{Tasks: status.Tasks}, typed)
	}
	name, index, _ := strings.Cut(strings.TrimSuffix(typed, "/"), "/")
	stage, found := findStage(status, name)
	if _, notNumber := strconv.Atoi(typed); !found && notNumber == nil {
		return taskSpan{}, usagef("application %s has stages, so name that of the task, as in %s/%s", status.ID, status.Stages[0].Name, typed)
	}
	switch {
	case !found:
		var names []string
		for _, stage := range status.Stages {
			names = append(names, stage.Name)
		}
		return taskSpan{}, usagef("application %s has no stage %q; %s", status.ID, name, spelling.Suggest(name, names, "%q"))
	case index == "":
		return taskSpan{after: stage.Offset, last: stage.Offset + stage.Tasks.Total}, nil
	}
	return pickTask("the stage "+name, stage, index)
}

func pickTask(owner string, stage api.StageStatus, typed string) (taskSpan, error) {
	switch index, err := strconv.Atoi(typed); {
	case err != nil || index < 1:
		return taskSpan{}, usagef("%q is not the index of a task; they count from 1", typed)
	case index > stage.Tasks.Total:
		return taskSpan{}, usagef("%s has no task %d; its tasks go from 1 to %d", owner, index, stage.Tasks.Total)
	default:
		return taskSpan{after: stage.Offset + index - 1, last: stage.Offset + index, single: true}, nil
	}
}
