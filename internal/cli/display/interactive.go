package display

import (
	"fmt"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

// LeaseOffer says what the lease of an interactive application costs, and how long it can last.
func LeaseOffer(status api.Status) string {
	lease := status.Interactive
	limit := "Its walltime is"
	if lease.EndsByMoney {
		limit = "The money lasts"
	}
	return fmt.Sprintf("Application %s has a lease on %s/%s, for %s an hour until you leave. %s %s.",
		status.ID, lease.Site, lease.Cluster, Credits(lease.CostPerHour), limit, wholeSeconds(lease.Used+lease.Left))
}

// LeaseBill says what an interactive application has cost. task is its only one.
func LeaseBill(status api.Status, task api.Task) string {
	if task.Attempts == 0 {
		return fmt.Sprintf("Application %s cost %s.", status.ID, Credits(status.Spent))
	}
	return fmt.Sprintf("Application %s lasted %s and cost %s.", status.ID, seconds(task.Runtime), Credits(status.Spent))
}

func wholeSeconds(s units.Seconds) string {
	return units.FormatDuration(s.Duration().Truncate(time.Second))
}

// Countdown warns a few times before an interactive application's time ends. The zero value has not warned yet.
type Countdown struct {
	// passed is the latest mark that it has warned at.
	passed time.Duration
}

// Warning gives the text to show now, if any.
func (c *Countdown) Warning(lease api.InteractiveStatus) string {
	whole, left := (lease.Used + lease.Left).Duration(), lease.Left.Duration()
	var mark time.Duration
	for _, each := range []time.Duration{10 * time.Minute, time.Minute, 10 * time.Second} {
		// A mark in the first half would only repeat the offer, but even the shortest lease gets one warning.
		if left <= each && (each <= whole/2 || each == 10*time.Second) {
			mark = each
		}
	}
	isNew := mark != 0 && mark != c.passed
	c.passed = mark
	if !isNew {
		return ""
	}
	what := "walltime"
	if lease.EndsByMoney {
		what = "money"
	}
	return fmt.Sprintf("the %s ends in %s, and the shell with it. Leave before then to keep its files.", what, wholeSeconds(lease.Left))
}
