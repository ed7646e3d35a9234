package engine

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/search"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	"github.com/gridbroker/gridbroker/units"
)

// mostResultColumns is how many keys of results an index keeps, so that a few users can sort by different ones.
const mostResultColumns = 3

// taskIndex remembers what searches have read of an application's tasks, as the store takes seconds to give a million.
// It holds only what some search has needed, and forgets a task when that may have changed. Tasks count through all the stages.
type taskIndex struct {
	// inUse is the lock on all the rest. It is a channel, so that a caller who has left can stop waiting.
	inUse chan struct{}
	// app is the record that the tasks were described by.
	app       core.Application
	summaries []taskSummary
	texts     textPool
	results   []*resultColumn
	// unsuccessful has the tasks with an attempt that did not succeed. It is nil until it is needed.
	unsuccessful *taskset.Set
	// commands has a row for each of the first tasks of an open application.
	commands [][]string
}

// taskSummary is a task as its stored attempts leave it. It has no pointers, so the garbage collector skips it.
type taskSummary struct {
	runtime      units.Seconds
	site, reason textID
	attempts     int32
	state        stateRank
	// stopping says that it still runs although it was cancelled.
	stopping, known bool
}

// stateRank is a task's state, as its place in the order that tasks are sorted in.
type stateRank uint8

const (
	rankFailed stateRank = iota
	rankRunning
	rankWaiting
	rankCancelled
	rankDone
)

func rankOf(state api.TaskState) stateRank {
	return stateRank(slices.Index([]api.TaskState{api.TaskFailed, api.TaskRunning, api.TaskWaiting, api.TaskCancelled, api.TaskDone}, state))
}

// resultColumn has one value of each task's result.
type resultColumn struct {
	key    string
	known  []bool
	values []search.Key
}

// textID stands for a text of a textPool. Zero is the empty text.
type textID int32

type textPool struct {
	ids   map[string]textID
	texts []string
}

func (p *textPool) id(text string) textID {
	if text == "" {
		return 0
	}
	if p.ids == nil {
		p.ids, p.texts = map[string]textID{}, []string{""}
	}
	id, known := p.ids[text]
	if !known {
		id = textID(len(p.texts))
		p.ids[text], p.texts = id, append(p.texts, text)
	}
	return id
}

func (p *textPool) text(id textID) string {
	if id == 0 {
		return ""
	}
	return p.texts[id]
}

// update forgets the tasks that new attempts, or a new record of the application, may have changed.
func (x *taskIndex) update(app core.Application, stored []storedAttempt) {
	if app.Round != x.app.Round || len(x.app.Stages) == 0 {
		x.summaries, x.results, x.texts, x.app = nil, nil, textPool{}, app
	}
	x.summaries = grown(x.summaries, app.Total+1)
	for _, column := range x.results {
		column.known, column.values = grown(column.known, app.Total+1), grown(column.values, app.Total+1)
	}
	var failed []int
	for _, attempt := range stored {
		x.forget(attempt.task)
		if !attempt.succeeded {
			failed = append(failed, attempt.task)
		}
	}
	if x.unsuccessful != nil {
		x.unsuccessful.Include(setOf(failed))
	}
	for i, stage := range app.Stages {
		for index := range changedByCommands(x.app.Stages[i], stage).All() {
			x.forget(stage.Offset + index)
		}
	}
	x.app = app
}

// changedByCommands gives the tasks that a cancellation or a retry may have changed between two records of a stage.
func changedByCommands(before, after core.Stage) taskset.Set {
	changed := before.Cancelled.Union(after.Cancelled).Without(before.Cancelled.Intersect(after.Cancelled))
	if !reflect.DeepEqual(before.Requeued, after.Requeued) {
		for _, requeued := range slices.Concat(before.Requeued, after.Requeued) {
			changed.Include(requeued.Tasks)
		}
	}
	if !reflect.DeepEqual(before.Outdatings, after.Outdatings) {
		for _, outdating := range after.Outdatings {
			changed.Include(outdating.Tasks)
		}
	}
	return changed
}

func (x *taskIndex) forget(task int) {
	// An open application may have got a task, and run it, since its record was taken.
	if task >= len(x.summaries) {
		return
	}
	x.summaries[task].known = false
	for _, column := range x.results {
		column.known[task] = false
	}
}

// column gives the column of a key of the results, which is empty if it is new.
func (x *taskIndex) column(key string) *resultColumn {
	if at := slices.IndexFunc(x.results, func(column *resultColumn) bool { return column.key == key }); at >= 0 {
		return x.results[at]
	}
	column := &resultColumn{key, make([]bool, len(x.summaries)), make([]search.Key, len(x.summaries))}
	x.results = slices.Insert(x.results[:min(len(x.results), mostResultColumns-1)], 0, column)
	return column
}

// remember keeps a task that was described as if it did not run, and a value of its result unless column is nil.
func (x *taskIndex) remember(number int, task *api.Task, column *resultColumn) {
	summary := x.summarize(task)
	// That the whole application is cancelled can change with no change to the task.
	if summary.state == rankCancelled {
		summary.state = rankWaiting
	}
	x.summaries[number] = summary
	if column != nil {
		column.known[number], column.values[number] = true, resultKey(task.Result[column.key])
	}
}

func (x *taskIndex) summarize(task *api.Task) taskSummary {
	return taskSummary{task.Runtime, x.texts.id(task.Site), x.texts.id(task.Reason), int32(task.Attempts), rankOf(task.State), false, true}
}

func resultKey(value json.RawMessage) search.Key {
	text := string(value)
	if text == "null" {
		return search.Key{}
	}
	if len(value) > 0 && value[0] == '"' {
		_ = json.Unmarshal(value, &text) // It has been read as JSON.
	}
	// The start of a long text is enough to sort by.
	const longest = 100
	if len(text) > longest {
		text = strings.Clone(text[:longest])
	}
	return search.Text(text)
}

func grown[T any](items []T, length int) []T {
	return append(items, make([]T, max(length-len(items), 0))...)
}

// setOf gives the set of some tasks, which it sorts.
func setOf(tasks []int) (set taskset.Set) {
	slices.Sort(tasks)
	for _, task := range tasks {
		set.Add(task)
	}
	return set
}
