package cli

import (
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/selection"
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

// pickTasks reads the name of one task, of a range or of a stage.
func pickTasks(status api.Status, typed string) (taskSpan, error) {
	spans, err := selection.StagesOf(status).Parse(typed)
	if err != nil {
		return taskSpan{}, badInput(err)
	}
	if len(spans) > 1 {
		return taskSpan{}, usagef("%s is a list; name one task, or one range", typed)
	}
	_, wholeStage := findStage(status, strings.TrimSuffix(typed, "/"))
	return taskSpan{after: spans[0].First - 1, last: spans[0].Last, single: spans[0].First == spans[0].Last && !wholeStage}, nil
}
