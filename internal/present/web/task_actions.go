package web

import (
	"cmp"
	"net/http"
	"path"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/application"
)

func cancelTask(v *pageRequest) error {
	return v.changeTask("cancelled", func(name string) (api.TaskChange, error) {
		return v.broker.CancelTasks(v.Context(), v.PathValue("id"), name)
	})
}

// retryTask runs one task again. With a budget, it also gets an application going that had run out.
func retryTask(v *pageRequest) error {
	return v.changeTask("retried", func(name string) (api.TaskChange, error) {
		limits, badBudget := field(v, "budget", func(text string) (limits api.Amendment, err error) {
			limits.Budget, limits.SiteBudgets, err = application.ParseBudget(text)
			return limits, err
		})
		if err := cmp.Or(badBudget, v.connect(true)); err != nil {
			return api.TaskChange{}, err
		}
		retry := api.TaskRetry{TaskList: api.TaskList{Tasks: []string{name}}, Resumption: api.Resumption{Amendment: limits}}
		change, err := v.broker.RetryTasks(v.Context(), v.PathValue("id"), retry)
		if err == nil && change.Changed.Count > 0 && !limits.Empty() && change.Status.State == api.OutOfBudget {
			_, err = v.broker.Resume(v.Context(), v.PathValue("id"), api.Resumption{})
		}
		return change, err
	})
}

// changeTask applies a change to the task that the URL names, and goes back to the page that asked for it.
// A refusal is shown on the task's page.
func (v *pageRequest) changeTask(verb string, apply func(name string) (api.TaskChange, error)) error {
	task, _, err := v.task()
	if err != nil {
		return err
	}
	change, err := apply(taskName(task))
	for state := range change.Unchanged {
		err = &api.Error{Code: api.CodeConflict, Message: "its state is " + string(state)}
	}
	if status := statusOf(err); err != nil && status != http.StatusUnauthorized {
		return v.showTask(status, "The task was not "+verb+": "+err.Error()+".")
	} else if err != nil {
		return err
	}
	return v.redirect(cmp.Or(ownPath.FindString(v.PostFormValue("back")), path.Dir(v.URL.EscapedPath())))
}
