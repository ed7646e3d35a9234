package web

import (
	"cmp"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/application"
	"github.com/gridbroker/gridbroker/units"
)

func (v *pageRequest) backToApplication(_ api.Status, err error) error {
	if err != nil {
		return err
	}
	return v.redirect(applicationPath(v.PathValue("id")))
}

// field parses a field of a form. An empty field gives the zero value.
func field[T any](v *pageRequest, name string, parse func(string) (T, error)) (value T, err error) {
	if text := strings.TrimSpace(v.PostFormValue(name)); text != "" {
		if value, err = parse(text); err != nil {
			return value, invalid("%s: %v", name, err)
		}
	}
	return value, nil
}

func cancel(v *pageRequest) error {
	return v.backToApplication(v.broker.Cancel(v.Context(), v.PathValue("id")))
}

func amend(v *pageRequest) error {
	change, badBudget := field(v, "budget", func(text string) (change api.Amendment, err error) {
		change.Budget, change.SiteBudgets, err = application.ParseBudget(text)
		return change, err
	})
	deadline, badDeadline := field(v, "deadline", func(text string) (units.Deadline, error) { return units.ParseDeadline(text, time.Now()) })
	if err := cmp.Or(badBudget, badDeadline); err != nil {
		return err
	}
	change.Deadline = deadline
	return v.backToApplication(v.broker.Amend(v.Context(), v.PathValue("id"), change))
}

func resume(v *pageRequest) error {
	if err := v.connect(true); err != nil {
		return err
	}
	return v.backToApplication(v.broker.Resume(v.Context(), v.PathValue("id"), api.Resumption{}))
}

func retry(v *pageRequest) error {
	memory, badMemory := field(v, "memory", units.ParseBytes)
	walltime, badWalltime := field(v, "walltime", units.ParseDuration)
	if err := cmp.Or(badMemory, badWalltime, v.connect(true)); err != nil {
		return err
	}
	revision := api.Revision{Memory: memory, Walltime: units.Seconds(walltime)}
	return v.backToApplication(v.broker.Retry(v.Context(), v.PathValue("id"), api.Resumption{Revision: revision}))
}
