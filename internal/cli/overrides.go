package cli

import (
	"cmp"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/application"
	"github.com/gridbroker/gridbroker/units"
)

// overrides replace keys of an application. They are text as typed; empty changes nothing.
type overrides struct {
	budget, sampleBudget, deadline, optimize, estimate, class string
}

// parseDeadline gives zero for none.
func (o overrides) parseDeadline(now time.Time) (units.Deadline, error) {
	if o.deadline == "" {
		return units.Deadline{}, nil
	}
	deadline, err := units.ParseDeadline(o.deadline, now)
	if err != nil {
		return deadline, usagef("--deadline: %w", err)
	}
	return deadline, nil
}

func (o overrides) apply(app *api.Application, now time.Time) error {
	if o.budget != "" {
		total, bySite, err := application.ParseBudget(o.budget)
		if err != nil {
			return usagef("--budget: %w", err)
		}
		// A plain amount limits the total, and leaves the caps by site in force.
		app.Budget = total
		if bySite != nil {
			app.SiteBudgets = bySite
		}
	}
	deadline, err := o.parseDeadline(now)
	if err != nil {
		return err
	}
	app.Deadline = cmp.Or(deadline, app.Deadline)
	if o.sampleBudget != "" {
		if app.SampleBudget, err = application.ParseSampleBudget(o.sampleBudget); err != nil {
			return usagef("--sample-budget: %w", err)
		}
	}
	if o.estimate != "" {
		estimate, err := units.ParseDuration(o.estimate)
		if err != nil {
			return usagef("--estimate: %w", err)
		}
		if estimate <= 0 {
			return usagef("--estimate must be above zero; leave it out to have a few tasks measured first")
		}
		application.SetEstimates(app, units.Seconds(estimate))
	}
	if o.class != "" {
		if app.Class, err = application.ParseClass(o.class); err != nil {
			return usagef("--class: %w", err)
		}
	}
	switch objective := api.Objective(o.optimize); objective {
	case "":
	case api.OptimizeCost, api.OptimizeTime, api.OptimizeBalanced:
		app.Optimize = objective
	default:
		return usagef("--optimize: %q is not cost, time or balanced", o.optimize)
	}
	return nil
}
