package display

import (
	"fmt"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/present/wording"
)

// taskNames gives "task 3" or "tasks 3,7-9".
func taskNames(group api.TaskGroup) string {
	if group.Count == 1 {
		return "task " + Line(group.Names)
	}
	return "tasks " + shorten(Line(group.Names))
}

// unchanged has a line for each state in which a command left some tasks, that says why.
func unchanged(change api.TaskChange, heading string, why map[api.TaskState]string) (lines []string) {
	for _, state := range api.TaskStates() {
		if group, some := change.Unchanged[state]; some {
			lines = append(lines, fmt.Sprintf("%s %s: %s.", heading, taskNames(group), why[state]))
		}
	}
	return lines
}

// Cancellation says what became of the tasks that were named. awaited has those that were stopping, as they are now.
func Cancellation(change api.TaskChange, awaited []api.Task) string {
	var lines, late []string
	stopping := 0
	for _, task := range awaited {
		switch task.State {
		case api.TaskDone:
			late = append(late, TaskID(task))
		case api.TaskWaiting, api.TaskRunning:
			stopping++
		}
	}
	if change.Changed.Count > len(late) {
		lines = append(lines, fmt.Sprintf("Cancelled %s.", taskNames(change.Changed)))
	}
	if len(late) > 0 {
		lines = append(lines, fmt.Sprintf("Not cancelled: %s had finished already.", taskNames(api.TaskGroup{Count: len(late), Names: strings.Join(late, ",")})))
	}
	if stopping > 0 {
		lines = append(lines, fmt.Sprintf("The end of %s is not confirmed yet. The site will stop it as soon as it gets the request.", wording.Count(stopping, "task")))
	}
	return strings.Join(append(lines, unchanged(change, "Did not cancel", map[api.TaskState]string{
		api.TaskDone: "done already", api.TaskFailed: "failed already", api.TaskCancelled: "cancelled already, with the whole application",
	})...), "\n")
}

// TaskRetry says what a retry of named tasks runs, and what it leaves. before is the status before it.
func TaskRetry(change api.TaskChange, before api.Status, refreshed bool) string {
	var lines []string
	if status := change.Status; change.Changed.Count > 0 {
		retry := *status.Retried
		lines = append(lines, fmt.Sprintf("Queued %s again.", taskNames(change.Changed)))
		if retry.Dependent > 0 {
			lines = append(lines, fmt.Sprintf("%s of later stages went on without the results, and will run again too.", wording.Count(retry.Dependent, "task")))
		}
		if left := retry.StillFailed + retry.Failed - before.Tasks.Failed; change.Resumed && left > 0 {
			lines = append(lines, fmt.Sprintf("The application had stopped with %s more to run. Those now count as cancelled; `gridbroker retry %s` runs them.", wording.Count(left, "task"), status.ID))
		}
		if note := inputsNote(retry, status.InputsVersion, refreshed); note != "" {
			lines = append(lines, note)
		}
	}
	return strings.Join(append(lines, unchanged(change, "Did not retry", map[api.TaskState]string{
		api.TaskDone:    "done already; to make a result again, give `gridbroker run` the option --rerun",
		api.TaskRunning: "still running; to start a task over, cancel it first",
		api.TaskWaiting: "still waiting to run",
	})...), "\n")
}
