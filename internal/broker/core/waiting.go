package core

import (
	"slices"
	"time"
)

// After every event the broker looks for an application to plan, and for inputs to gather. Those far back in a
// line have neither, so they sleep: only a tick looks at them, and the work for an event does not grow with the line.

// sortSleepers puts the applications to sleep that only wait in line, and wakes those that have more to do.
func (c *Core) sortSleepers(now time.Time) {
	c.awake = slices.DeleteFunc(slices.Clone(c.active), func(app *application) bool {
		app.asleep = app.plan.parked && app.plan.next().Sub(now) > time.Minute && !slices.ContainsFunc(app.stages, (*stage).awaitsGathering)
		return app.asleep
	})
}

// wake has an application looked at without waiting for the next tick.
func (c *Core) wake(app *application) {
	if app.asleep {
		app.asleep, c.awake = false, append(c.awake, app)
	}
}

// retryGap is how much longer an application that can buy nothing waits for its next try, for each of its account's that are before it.
const retryGap = 2 * time.Second

// spaceOutRetries puts off the next plan of an application that has found no cluster or no money. The first of
// an account's keep trying, and the end of any lease or the return of a site has all the others planned again.
func (c *Core) spaceOutRetries(now time.Time, app *application) {
	app.plan.stuck = true
	var pause time.Duration
	for _, other := range c.awake {
		if other.ID < app.ID && other.Account == app.Account && other.plan.stuck && other.buying() {
			pause += retryGap
		}
	}
	if !app.Deadline.IsZero() {
		pause = min(pause, app.Deadline.Sub(now).Abs()/16)
	}
	if due := now.Add(min(pause, maxReplanInterval)); due.After(app.plan.due) {
		app.plan.due = due
	}
}
