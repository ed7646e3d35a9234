package web

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"net/http"
	"path"
	"slices"
	"strconv"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/transport/results"
)

const maxFiles = 200

type taskPage struct {
	api.Task
	Application api.Status
	Path        string
	// Previous and Next are the numbers of the tasks beside it, or zero.
	Previous, Next int
	// Problem says why a button did not work.
	Problem             string
	Parameters, Results []namedValue
	History             []api.Attempt
	// Live is set while the task runs.
	Live      *liveOutput
	Logs      []taskLog
	Previews  previews
	MoreFiles int
}

type namedValue struct{ Name, Value string }

func showTask(v *pageRequest) error { return v.showTask(http.StatusOK, "") }

func (v *pageRequest) showTask(httpStatus int, problem string) error {
	status, err := v.broker.Status(v.Context(), v.PathValue("id"))
	if err != nil {
		return err
	}
	task, columns, err := v.task()
	if err != nil {
		return err
	}
	number := v.taskNumber()
	page := taskPage{Task: task, Application: status, Path: fmt.Sprint(applicationPath(status.ID), "/tasks/", number), Previous: number - 1, Problem: problem}
	if number < status.Tasks.Total {
		page.Next = number + 1
	}
	for i, column := range columns {
		page.Parameters = append(page.Parameters, namedValue{column, task.Values[i]})
	}
	if page.History, err = v.broker.Attempts(v.Context(), status.ID, number); err != nil {
		return err
	}
	if task.State == api.TaskRunning {
		// What an earlier attempt left would pass for this one's.
		page.Files, page.Result = nil, nil
		page.Live = new(v.dashboard.liveLogs.read(v.Context(), v.dashboard.Options, followedAttempt{v.session.token, status.ID, number, task.Attempts + 1}))
		page.Logs = page.Live.Logs
	} else {
		page.Logs = v.storedLogs(task)
	}
	for _, key := range slices.Sorted(maps.Keys(page.Result)) {
		page.Results = append(page.Results, namedValue{key, results.Text(task.Result[key])})
	}
	page.Previews = choosePreviews(page.Files, func(file api.File) ([]byte, error) { return v.readEnd(file, file.Size) })
	page.MoreFiles = max(len(page.Files)-maxFiles, 0)
	page.Files = page.Files[:len(page.Files)-page.MoreFiles]
	return v.showAs(httpStatus, "task", "applications", "Task "+taskName(task)+" of "+status.Name, page)
}

// taskNumber gives the number in the URL, which counts through all the stages. It is zero if there is none.
func (v *pageRequest) taskNumber() int {
	number, err := strconv.Atoi(v.PathValue("task"))
	if err != nil || number < 1 || number > math.MaxInt32 {
		return 0
	}
	return number
}

// task gives the task that the URL names, and the names of its parameters.
func (v *pageRequest) task() (api.Task, []string, error) {
	if v.taskNumber() == 0 {
		return api.Task{}, nil, notFound("task")
	}
	page, err := v.broker.Tasks(v.Context(), v.PathValue("id"), client.TaskQuery{After: v.taskNumber() - 1, Limit: 1})
	if err != nil || len(page.Tasks) == 0 {
		return api.Task{}, nil, cmp.Or(err, notFound("task"))
	}
	return page.Tasks[0], page.Columns, nil
}

// taskName gives "3", or "STAGE/3".
func taskName(task api.Task) string { return path.Join(task.Stage, strconv.Itoa(task.Index)) }

// Badge is the state as users think of it: a task that was cancelled alone counts as failed only in the totals.
func (p taskPage) Badge() string {
	switch {
	case p.Cancelled && p.State == api.TaskRunning:
		return "stopping"
	case p.Cancelled:
		return string(api.TaskCancelled)
	}
	return string(p.State)
}

// stoppedShort reports whether the application failed with tasks left that could have run.
func (p taskPage) stoppedShort() bool {
	return p.Application.State == api.Failed && p.Application.StoppedEarly
}

func (p taskPage) CanCancel() bool {
	return !p.Cancelled && (p.State == api.TaskRunning || p.State == api.TaskWaiting && !p.stoppedShort())
}

func (p taskPage) CanRetry() bool {
	unfinished := p.State == api.TaskFailed || p.State == api.TaskCancelled || p.State == api.TaskWaiting && p.stoppedShort()
	return unfinished && !p.Application.Cleaned && p.Application.Interactive == nil
}

// Stalled reports whether the task waits in an application for which nothing is being bought.
func (p taskPage) Stalled() bool {
	return p.State == api.TaskWaiting && (p.Application.Paused || p.Application.State.Ended())
}

// MoreBudget is the advice without which the task would not run, or nil.
func (p taskPage) MoreBudget() *api.Advice {
	if advice := p.Application.Advice; len(advice) > 0 && advice[0].Action == api.ActionResume && advice[0].BudgetText() != "" &&
		p.Application.State == api.OutOfBudget && (p.CanRetry() || p.Stalled()) {
		return &advice[0]
	}
	return nil
}

// MoreRoom is the advice for tasks that ran out of memory or time, or nil.
func (p taskPage) MoreRoom() *api.Advice {
	if advice := p.Application.Advice; len(advice) > 0 && (advice[0].Memory > 0 || advice[0].Walltime > 0) && p.Application.AtRest() && !p.Cancelled {
		return &advice[0]
	}
	return nil
}
