package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/spelling"
	"github.com/gridbroker/gridbroker/internal/broker/search"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
)

const parameterPrefix, resultPrefix = "parameter.", "result."

// resolveOrder gives the column to sort by its full name, unless no stage has it.
func (s *taskSearch) resolveOrder(parameters []string) error {
	known := []string{"task", "state", "site", "runtime", "attempts"}
	if slices.Contains(known, s.order.Column) {
		return nil
	}
	for _, stage := range s.app.Stages {
		for _, key := range stage.ResultKeys {
			if resultPrefix+key == s.order.Column {
				return nil
			}
			known = append(known, resultPrefix+key)
		}
	}
	for _, name := range parameters {
		if spelling.Fold(name) == spelling.Fold(strings.TrimPrefix(s.order.Column, parameterPrefix)) {
			s.order.Column = parameterPrefix + name
			return nil
		}
	}
	known = append(known, parameters...)
	slices.Sort(known)
	return unknownColumn(s.order.Column, slices.Compact(known))
}

// sorted gives the tasks that have the places from first up to end, among some of the present stage.
func (s *taskSearch) sorted(ctx context.Context, tasks taskset.Set, first, end int) (page []int, err error) {
	keyOf, err := s.sortKeys(ctx, tasks)
	if err != nil {
		return nil, err
	}
	if keyOf != nil {
		err = s.engine.inTurn(ctx, func() error {
			page = s.order.Page(slices.AppendSeq(make([]int, 0, tasks.Len()), tasks.All()), keyOf, first, end)
			return nil
		})
		return page, err
	}
	backward := s.order == search.Order{Column: "task", Descending: true}
	if backward {
		first, end = tasks.Len()-end, tasks.Len()-first
	}
	page = slices.Collect(tasks.Intersect(taskset.Range(tasks.Nth(first), tasks.Nth(end-1))).All())
	if backward {
		slices.Reverse(page)
	}
	return page, nil
}

// sortKeys gives what some tasks of the present stage are sorted by, or nil if that is their index. It is that too if the stage lacks the column.
func (s *taskSearch) sortKeys(ctx context.Context, tasks taskset.Set) (func(task int) search.Key, error) {
	if key, isResult := strings.CutPrefix(s.order.Column, resultPrefix); isResult {
		if !slices.Contains(s.stage.ResultKeys, key) {
			return nil, nil
		}
		column := s.index.column(key)
		return func(task int) search.Key { return column.values[task] }, s.read(ctx, tasks, column)
	}
	if name, isParameter := strings.CutPrefix(s.order.Column, parameterPrefix); isParameter {
		parameters, err := s.searchedParameters(ctx)
		column := slices.Index(sweep.Columns(parameters), name)
		if err != nil || column < 0 {
			return nil, err
		}
		keyOf := sweep.Column(parameters, column, search.Text)
		return func(task int) search.Key { return keyOf(task - s.stage.Offset) }, nil
	}
	if s.order.Column == "task" {
		return nil, nil
	}
	keyOf := map[string]func(taskSummary) search.Key{
		"state":    func(task taskSummary) search.Key { return search.Number(int(task.state)) },
		"site":     func(task taskSummary) search.Key { return search.Text(s.index.texts.text(task.site)) },
		"attempts": func(task taskSummary) search.Key { return search.Number(task.attempts) },
		"runtime": func(task taskSummary) search.Key {
			if task.site == 0 && task.state != rankDone {
				return search.Key{}
			}
			return search.Number(task.runtime)
		},
	}[s.order.Column]
	return func(task int) search.Key { return keyOf(s.summary(task)) }, s.read(ctx, tasks, nil)
}
