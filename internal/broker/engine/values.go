package engine

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/store"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/internal/transport/results"
	"github.com/gridbroker/gridbroker/units"
)

// Together these bound the size of a page of values.
const tasksPerValuePage, longestValue = 10_000, 200

// Values gives some columns of the tasks that are done, among the next tasks of one stage.
func (e *Engine) Values(ctx context.Context, app core.Application, after int, columns []api.Column) (api.ValuePage, error) {
	definition, err := e.definition(app.Definition)
	if err != nil {
		return api.ValuePage{}, err
	}
	after = min(after, app.Total)
	number := app.StageOf(after + 1)
	stage, page := app.Stages[number], api.ValuePage{Tasks: []int{}}
	last := min(after+tasksPerValuePage, stage.Offset+stage.Total)
	if last < app.Total {
		page.Next = last
	}
	query, parameters := store.AttemptQuery{Application: app.ID, After: after, Last: last}, definition.AllStages()[number].Sweep
	names, valuesOf := sweep.Columns(parameters), func(index int) []string { return sweep.Values(parameters, index) }
	if app.Open {
		commands, err := (&taskListing{store: e.Store}).commandsOf(ctx, query)
		if err != nil {
			return api.ValuePage{}, err
		}
		names, valuesOf = []string{commandColumn}, func(index int) []string { return []string{commands[index]} }
	}
	var readers []func(*api.Task) string
	for _, column := range columns {
		read, err := columnReader(column, names, valuesOf)
		if err != nil {
			return api.ValuePage{}, invalid(err)
		}
		readers, page.Values = append(readers, read), append(page.Values, []string{})
	}
	add := func(task *api.Task) {
		page.Tasks = append(page.Tasks, stage.Offset+task.Index)
		for i, read := range readers {
			page.Values[i] = append(page.Values[i], cutValue(read(task)))
		}
	}
	reuse := e.listReused(&app, definition, stage)
	for number := range reuse.tasks.Intersect(taskset.Range(after+1, last)).All() {
		task, _, err := reuse.describe(number, false)
		if err != nil {
			return api.ValuePage{}, err
		}
		task.Index = number - stage.Offset
		add(&task)
	}
	var task api.Task
	for attempt, err := range e.Store.Successes(ctx, query) {
		if err != nil {
			return api.ValuePage{}, err
		}
		if index := attempt.Task - stage.Offset; index != task.Index && !stage.Outdated(index, attempt.Lease) && !stage.Cancelled.Has(index) {
			task = api.Task{Index: index, Runtime: units.Seconds(attempt.From.Runtime + attempt.Runtime), Result: attempt.Result}
			add(&task)
		}
	}
	return page, nil
}

// columnReader gives the function that reads a column from a task's Index, Runtime and Result.
func columnReader(column api.Column, parameters []string, valuesOf func(index int) []string) (func(*api.Task) string, error) {
	known := []string{string(api.IndexColumn), string(api.RuntimeColumn)}
	for _, name := range parameters {
		known = append(known, string(api.ParameterColumn(name)))
	}
	key, isResult := strings.CutPrefix(string(column), string(api.ResultColumn("")))
	switch at := slices.Index(known, string(column)); {
	case isResult:
		return func(task *api.Task) string { return results.Text(task.Result[key]) }, nil
	case column == api.IndexColumn:
		return func(task *api.Task) string { return strconv.Itoa(task.Index) }, nil
	case column == api.RuntimeColumn:
		return func(task *api.Task) string { return strconv.FormatFloat(task.Runtime.Duration().Seconds(), 'f', 6, 64) }, nil
	case at >= 0:
		return func(task *api.Task) string { return valuesOf(task.Index)[at-2] }, nil
	}
	return nil, fmt.Errorf("these tasks have no column %q; choose from %s and result.KEY", column, strings.Join(known, ", "))
}

func cutValue(text string) string {
	if len(text) > longestValue {
		if short := fmt.Sprintf("%.*s", longestValue, text); short != text {
			return short + "…"
		}
	}
	return text
}
