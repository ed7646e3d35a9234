package wording

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// Count gives "1 task" or "1,200 tasks".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Number gives a count with its commas.
func Number(n int) string { return humanize.Comma(int64(n)) }

// Rough gives an amount that is still a forecast, to three digits or a hundredth.
func Rough(amount units.Credits) string {
	step := units.MicroCredit
	for step < units.Credit/100 && amount/step >= 1000 {
		step *= 10
	}
	if amount > math.MaxInt64-step {
		return amount.String()
	}
	return ((amount + step/2) / step * step).String()
}

// Fixed gives an amount with all six decimals, so that those in a column line up.
func Fixed(amount units.Credits) string {
	whole, decimals, _ := strings.Cut(amount.String(), ".")
	return whole + "." + decimals + strings.Repeat("0", 6-len(decimals))
}

// CostRange gives the two ends of a forecast of credits.
func CostRange(lower, upper units.Credits) string { return Rough(lower) + " to " + Rough(upper) }

// TimeRange gives the two ends of a forecast of time.
func TimeRange(lower, upper units.Seconds) string {
	return units.FormatDuration(lower.Duration()) + " to " + units.FormatDuration(upper.Duration())
}

// State gives the state of an application, or "paused" if nothing runs it.
func State(status api.Status) string {
	if status.Paused && !status.State.Ended() {
		return "paused"
	}
	return string(status.State)
}

// Percent gives a probability. It rounds down, and never claims certainty.
func Percent(share float64) string { return fmt.Sprintf("%d%%", min(int(100*share), 99)) }

// Chance gives the probability of keeping both limits, and says so.
func Chance(share float64) string { return Percent(share) + " of ending in time, within the budget" }

// ClassAndAdmission describes an application's class, and what the broker has promised it. It is empty for the deadline
// class with no admission decision, as in a run without a shared broker.
func ClassAndAdmission(class market.Class, admission api.Admission) string {
	if class != market.Deadline {
		return string(class)
	}
	return map[api.Admission]string{
		api.Admitted:   "deadline, promised: applications that come later give way to it",
		api.OnTrial:    "deadline, not promised yet: the broker decides once some tasks have been measured",
		api.Unpromised: "deadline, with no promise: it runs as well as it can",
		api.Refused:    "deadline, refused after a sample",
	}[admission]
}

// TaskCounts gives "3 of 9 done, 1 failed".
func TaskCounts(tasks api.TaskCounts) string {
	parts := []string{fmt.Sprintf("%s of %s done", Number(tasks.Done), Number(tasks.Total))}
	if tasks.Reused > 0 {
		parts[0] += " (" + Number(tasks.Reused) + " reused)"
	}
	if tasks.Failed > 0 {
		parts = append(parts, Number(tasks.Failed)+" failed")
	}
	if tasks.Running > 0 {
		parts = append(parts, Number(tasks.Running)+" running")
	}
	if tasks.Checkpointed > 0 {
		parts = append(parts, Number(tasks.Checkpointed)+" with a checkpoint")
	}
	return strings.Join(parts, ", ")
}

// ExpectsEnd reports whether the expected end is worth showing.
func ExpectsEnd(status api.Status) bool {
	return !status.ExpectedEnd.IsZero() && !status.State.Ended() && !status.Paused
}

// ExpectedLateness is how far the expected end lies past the deadline.
func ExpectedLateness(status api.Status) time.Duration {
	if !ExpectsEnd(status) || status.Deadline.IsZero() {
		return 0
	}
	return max(status.ExpectedEnd.Sub(status.Deadline), 0)
}

// DeadlineVerdict gives the words to append to a deadline, such as ", met".
func DeadlineVerdict(status api.Status) string {
	switch {
	case status.DeadlineMet == nil && ExpectedLateness(status) > 0:
		return ", in danger"
	case status.DeadlineMet == nil:
		return ""
	case *status.DeadlineMet:
		return ", met"
	case status.State == api.Done && status.Ended.After(status.Deadline):
		return ", missed: it ended " + units.FormatDuration(status.Ended.Sub(status.Deadline)) + " late"
	case status.State == api.Failed && status.Tasks.Failed > 0 && !status.StoppedEarly:
		return ", not met: " + Count(status.Tasks.Failed, "task") + " failed"
	case status.State.Ended() && status.Ended.Before(status.Deadline):
		return ", not met: it stopped early"
	}
	return ", missed"
}

// Moment gives a time in the zone of now, with that zone, and how far off it is.
func Moment(at, now time.Time) string {
	distance := "in " + units.FormatDuration(at.Sub(now))
	if at.Before(now) {
		distance = units.FormatDuration(now.Sub(at)) + " ago"
	}
	return fmt.Sprintf("%s (%s)", at.In(now.Location()).Format("Mon 2006-01-02 15:04:05 MST"), distance)
}
