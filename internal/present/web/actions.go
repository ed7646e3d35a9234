package web

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/application"
	"github.com/gridbroker/gridbroker/units"
)

// act handles a form of an application's page. If that fails, it shows the page again with the form as it was sent.
// buy says that the action may start work.
func act(verb string, buy bool, do func(v *pageRequest, id string) error) func(*pageRequest) error {
	return func(v *pageRequest) (err error) {
		id := v.PathValue("id")
		if buy {
			err = v.connect(true)
		}
		if err == nil {
			err = do(v, id)
		}
		switch {
		case err == nil:
			return v.redirect(applicationPath(id))
		case statusOf(err) == http.StatusUnauthorized || v.connect(false) != nil:
			return err
		}
		return v.showApplication(&failedAction{verb, v.PostForm, err})
	}
}

// fieldError is text that cannot be read.
type fieldError struct {
	name string
	error
}

// field parses a field of a form. An empty field gives the zero value.
func field[T any](v *pageRequest, name string, parse func(string) (T, error)) (value T, err error) {
	if text := strings.TrimSpace(v.PostFormValue(name)); text != "" {
		if value, err = parse(text); err != nil {
			return value, fieldError{name, invalid("%v", err)}
		}
	}
	return value, nil
}

func (e fieldError) Unwrap() error { return e.error }

// typedLimits reads the fields for a budget and a deadline.
func (v *pageRequest) typedLimits() (api.Amendment, error) {
	change, badBudget := field(v, "budget", func(text string) (change api.Amendment, err error) {
		change.Budget, change.SiteBudgets, err = application.ParseBudget(text)
		return change, err
	})
	deadline, badDeadline := field(v, "deadline", func(text string) (units.Deadline, error) { return units.ParseDeadline(text, time.Now()) })
	change.Deadline = deadline
	return change, cmp.Or(badBudget, badDeadline)
}

// typedResumption also reads those for the memory and the walltime of a task.
func (v *pageRequest) typedResumption() (api.Resumption, error) {
	limits, badLimits := v.typedLimits()
	memory, badMemory := field(v, "memory", units.ParseBytes)
	walltime, badWalltime := field(v, "walltime", units.ParseDuration)
	return api.Resumption{Amendment: limits, Revision: api.Revision{Memory: memory, Walltime: units.Seconds(walltime)}}, cmp.Or(badLimits, badMemory, badWalltime)
}

func cancel(v *pageRequest, id string) error {
	_, err := v.broker.Cancel(v.Context(), id)
	return err
}

func closeApplication(v *pageRequest, id string) error {
	_, err := v.broker.Close(v.Context(), id)
	return err
}

func amend(v *pageRequest, id string) error {
	change, err := v.typedLimits()
	if err == nil {
		_, err = v.broker.Amend(v.Context(), id, change)
	}
	return err
}

func resume(v *pageRequest, id string) error {
	change, err := v.typedLimits()
	if err == nil {
		_, err = v.broker.Resume(v.Context(), id, api.Resumption{Amendment: change})
	}
	return err
}

func retry(v *pageRequest, id string) error {
	how, err := v.typedResumption()
	if err == nil {
		_, err = v.broker.Retry(v.Context(), id, how)
	}
	return err
}

// grantAndResume gives credits to an application's account, as only an admin may.
func grantAndResume(v *pageRequest, id string) error {
	amount, err := field(v, "credits", units.ParseCredits)
	if err != nil {
		return err
	}
	status, err := v.broker.Status(v.Context(), id)
	if err != nil {
		return err
	}
	// A form that is sent twice must not grant twice.
	if !status.State.Ended() && !status.Paused {
		return &api.Error{Code: api.CodeConflict, Message: "the application is running again, so nothing was granted"}
	}
	if _, err = v.broker.Grant(v.Context(), status.Account, api.Grant{Amount: amount}); err == nil {
		_, err = v.broker.Resume(v.Context(), id, api.Resumption{})
	}
	return err
}

// freeStorage cleans the ended applications of the caller's own account.
func freeStorage(v *pageRequest, _ string) error {
	if v.caller.Role == api.RoleAdmin {
		return invalid("for an admin this would remove the files of every account; raise the account's quota instead")
	}
	cleaned, err := v.broker.Clean(v.Context(), api.Cleaning{})
	if err == nil && cleaned.Freed == 0 {
		return &api.Error{Code: api.CodeConflict, Message: "no application that has ended takes any space; ask an admin for a larger storage quota"}
	}
	return err
}

func raiseStorageQuota(v *pageRequest, id string) error {
	storage, err := field(v, "storage", units.ParseBytes)
	if err != nil || storage == 0 {
		return cmp.Or[error](err, fieldError{"storage", invalid("give a size, such as 50G")})
	}
	status, err := v.broker.Status(v.Context(), id)
	if err == nil {
		_, err = v.broker.SetQuota(v.Context(), status.Account, api.QuotaChange{Storage: &storage})
	}
	return err
}
