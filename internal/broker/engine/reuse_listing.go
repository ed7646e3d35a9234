package engine

import (
	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
)

// reuseListing describes the reused tasks of one stage, for a page. It counts tasks through all the stages, and is quickest in their order.
type reuseListing struct {
	engine *Engine
	app    *core.Application
	// definition is nil if it is damaged. No task is then known to be reused.
	definition *api.Application
	stage      core.Stage
	tasks      taskset.Set
	// results has some of the results, by their index in the stage.
	results map[int]*api.Task
	// count is how many tasks are reused up to the task counted.
	counted, count int
}

func (e *Engine) listReused(app *core.Application, definition *api.Application, stage core.Stage) *reuseListing {
	l := &reuseListing{engine: e, app: app, definition: definition, stage: stage}
	if definition != nil {
		l.tasks = stage.ReusedTasks(definition).Shift(stage.Offset)
	}
	return l
}

// describe gives a task if it is reused. With brief, it leaves out its files and its result.
func (l *reuseListing) describe(task int, brief bool) (_ api.Task, reused bool, err error) {
	if !l.tasks.Has(task) {
		return api.Task{}, false, nil
	}
	if task == l.counted+1 {
		l.counted, l.count = task, l.count+1
	}
	index := task - l.stage.Offset
	if l.results[index] == nil {
		if l.results, err = l.engine.reusedResults(l.definition, l.stage, index, index+resultsPerStep-1); err != nil {
			return api.Task{}, false, err
		}
	}
	described := l.stage.DescribeReused(*l.results[index])
	if brief {
		described.Files, described.Result = nil, nil
	}
	return described, true, nil
}

// countBefore counts the reused tasks before one that is not reused.
func (l *reuseListing) countBefore(task int) int {
	if task != l.counted+1 && l.definition != nil {
		l.count = l.app.ReusedUpTo(l.definition, task)
	}
	l.counted = task
	return l.count
}
