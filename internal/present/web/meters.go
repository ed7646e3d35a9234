package web

import (
	"cmp"
	"math"
	"strconv"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/present/wording"
	"github.com/gridbroker/gridbroker/units"
)

// percent is a place or a length in a chart, which stretches with the page.
type percent float64

func (p percent) String() string {
	return strconv.FormatFloat(math.Round(float64(p)*100)/100, 'f', -1, 64) + "%"
}

func share[N ~int | ~int64 | ~float64](part, whole N) percent {
	if whole <= 0 {
		return 0
	}
	return percent(100 * min(max(float64(part)/float64(whole), 0), 1))
}

// meter is a bar of parts laid end to end, with a mark if Mark is above zero.
type meter struct {
	Label string
	Parts []meterPart
	Mark  percent
}

type meterPart struct {
	Class    string
	X, Width percent
}

func (m meter) with(class string, width percent) meter {
	part := meterPart{Class: class, Width: width}
	for _, before := range m.Parts {
		part.X += before.Width
	}
	if width > 0 {
		m.Parts = append(m.Parts, part)
	}
	return m
}

func tasksMeter(tasks api.TaskCounts) meter {
	return meter{Label: wording.TaskCounts(tasks)}.
		with("good", share(tasks.Done, tasks.Total)).with("bad", share(tasks.Failed, tasks.Total)).with("busy", share(tasks.Running, tasks.Total))
}

// moneyMeter is as long as the budget, and marks the cost that is expected.
func moneyMeter(status api.Status) meter {
	expected := *cmp.Or(status.ExpectedCost, new(units.Credits))
	whole := *cmp.Or(status.Budget, new(max(status.Spent+status.Held, expected)))
	return meter{Label: "credits used and held", Mark: share(expected, whole)}.
		with("busy", share(status.Spent+status.Accrued, whole)).with("held", share(status.Held-status.Accrued, whole))
}

// timeMeter shows the time that has passed and that is expected, and marks the deadline.
func timeMeter(status api.Status) meter {
	since := func(at time.Time) time.Duration { return max(at.Sub(status.Submitted), 0) }
	passed, expected, class := since(cmp.Or(status.Ended, time.Now())), since(status.ExpectedEnd), "held"
	if wording.ExpectedLateness(status) > 0 {
		class = "bad"
	}
	whole := max(passed, expected, since(status.Deadline))
	return meter{Label: "time passed and expected", Mark: share(since(status.Deadline), whole)}.
		with("busy", share(passed, whole)).with(class, share(expected-passed, whole))
}
