package web

import (
	"cmp"
	"net/http"
	"path"

	"github.com/gridbroker/gridbroker/broker/api"
)

// taskVerb completes "The task was not".
type taskVerb string

const taskCancelled, taskRetried taskVerb = "cancelled", "retried"

func cancelTask(v *pageRequest) error {
	return v.changeTask(taskCancelled, func(name string) (api.TaskChange, error) {
		return v.broker.CancelTasks(v.Context(), v.PathValue("id"), name)
	})
}

// retryTask runs one task again, with the limits that its button carries. A budget also gets an application going
// that has run out, for a task that only waits too.
func retryTask(v *pageRequest) error {
	return v.changeTask(taskRetried, func(name string) (api.TaskChange, error) {
		how, err := v.typedResumption()
		if err = cmp.Or(err, v.connect(true)); err != nil {
			return api.TaskChange{}, err
		}
		change, err := v.broker.RetryTasks(v.Context(), v.PathValue("id"), api.TaskRetry{TaskList: api.TaskList{Tasks: []string{name}}, Resumption: how})
		if err == nil && !how.Amendment.Empty() && change.Status.State == api.OutOfBudget {
			delete(change.Unchanged, api.TaskWaiting)
			if len(change.Unchanged) == 0 {
				change.Status, err = v.broker.Resume(v.Context(), v.PathValue("id"), api.Resumption{Amendment: how.Amendment})
			}
		}
		return change, err
	})
}

// changeTask applies a change to the task that the URL names, and goes back to the page that asked for it.
// A refusal is shown on the task's page.
func (v *pageRequest) changeTask(verb taskVerb, apply func(name string) (api.TaskChange, error)) error {
	task, _, err := v.task()
	if err != nil {
		return err
	}
	change, err := apply(taskName(task))
	for state := range change.Unchanged {
		err = &api.Error{Code: api.CodeConflict, Message: "its state is " + string(state)}
	}
	if status := statusOf(err); err != nil && status != http.StatusUnauthorized {
		return v.showTask(status, "The task was not "+string(verb)+": "+err.Error()+".")
	} else if err != nil {
		return err
	}
	back := ownPath.FindString(v.PostFormValue("back"))
	// Only the task's page says what a retried task still waits for.
	if stalled := change.Status.Paused || change.Status.State == api.OutOfBudget; back == "" || stalled && verb == taskRetried {
		back = path.Dir(v.URL.EscapedPath())
	}
	return v.redirect(back)
}
