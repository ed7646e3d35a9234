package application

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
)

// Reused tells, by stage and then by index from 0, whether a task is reused.
type Reused map[string][]bool

// ReusedIn reads the ranges of an application that passes Check.
func ReusedIn(app *api.Application) Reused {
	reused := Reused{}
	for _, stage := range app.AllStages() {
		reused[stage.Name] = make([]bool, sweep.Len(stage.Sweep))
	}
	for _, batch := range app.Reused {
		for index := range BatchTasks(batch) {
			reused[batch.Stage][index-1] = true
		}
	}
	return reused
}

// BatchTasks yields the indexes of a batch's tasks.
func BatchTasks(batch api.ReusedBatch) iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, span := range batch.Tasks {
			for index := span[0]; index <= span[1]; index++ {
				if !yield(index) {
					return
				}
			}
		}
	}
}

// Read gives a test of whether a task that runs will read the outputs of a stage's task.
func (r Reused) Read(app *api.Application, stage string) func(index int) bool {
	var followers [][]bool
	for _, reader := range app.Stages {
		if slices.Contains(reader.After, stage) && slices.Contains(r[reader.Name], false) {
			return func(int) bool { return true }
		}
		if reader.Each == stage {
			followers = append(followers, r[reader.Name])
		}
	}
	return func(index int) bool {
		return slices.ContainsFunc(followers, func(reused []bool) bool { return !reused[index-1] })
	}
}

// NeededInputs yields the inputs of the tasks that are not reused, some more than once.
func NeededInputs(app *api.Application) iter.Seq[api.Input] {
	return func(yield func(api.Input) bool) {
		reused := ReusedIn(app)
		for _, stage := range app.AllStages() {
			if !slices.Contains(reused[stage.Name], false) {
				continue
			}
			needed := slices.Concat(stage.Inputs, stage.Container.Files())
			for i, own := range stage.TaskInputs {
				if !reused[stage.Name][i] {
					needed = append(needed, own...)
				}
			}
			for _, input := range needed {
				if !yield(input) {
					return
				}
			}
		}
	}
}

// CheckReused finds what is wrong with the reused tasks of an application that passes Check.
func CheckReused(app *api.Application) error {
	if len(app.Reused) == 0 {
		return nil
	}
	last, total := map[string]int{}, map[string]int{}
	for _, stage := range app.AllStages() {
		total[stage.Name] = sweep.Len(stage.Sweep)
	}
	for _, batch := range app.Reused {
		if len(batch.Tasks) == 0 {
			return errors.New("reused: a batch has no tasks")
		}
		for _, span := range batch.Tasks {
			if span[0] <= last[batch.Stage] || span[1] < span[0] || span[1] > total[batch.Stage] {
				return fmt.Errorf("reused: the range %d-%d is out of order, or is not among the %d tasks of the stage %.64q", span[0], span[1], total[batch.Stage], batch.Stage)
			}
			last[batch.Stage] = span[1]
		}
	}
	reused := ReusedIn(app)
	for _, stage := range app.Stages {
		waits := slices.ContainsFunc(stage.After, func(name string) bool { return slices.Contains(reused[name], false) })
		for i, isReused := range reused[stage.Name] {
			if isReused && (waits || stage.Each != "" && !reused[stage.Each][i]) {
				return fmt.Errorf("reused: task %s/%d reads a task that is not reused, so it must run too", stage.Name, i+1)
			}
		}
	}
	return nil
}
