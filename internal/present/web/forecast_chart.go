package web

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

// farthestLimit is how many times the rest of the chart a limit may be, and still be drawn. Beyond that it would flatten all else.
const farthestLimit = 4

// forecastChart draws credits against the time since submission: what was used, the range that is foreseen, and the limits.
type forecastChart struct {
	Across, Up []tick
	// Used, Band, Range and Expected are points in a square of side 100. Band leads from now to Range, where the end should fall.
	Used, Band, Range, Expected string
	// Now ends Used. End ends Expected, and is nil with no forecast.
	Now              spot
	End              *spot
	Budget, Deadline limitLine
}

type spot struct{ X, Y percent }

// limitLine is a limit's place on its axis. Beyond says that it is off the chart.
type limitLine struct {
	At            percent
	Drawn, Beyond bool
}

// Late says that its label has more room before the line than after it.
func (l limitLine) Late() bool { return l.At > 50 }

// fit gives the length of an axis that shows some extent, and a limit too unless that is far beyond.
func fit[N ~int64](extent, limit N, limited bool) (length float64, line limitLine) {
	const headroom = 1.12
	line.Beyond = limited && extent > 0 && float64(limit) > farthestLimit*float64(extent)
	if line.Drawn = limited && !line.Beyond; line.Drawn {
		extent = max(extent, limit)
	}
	length = headroom * float64(max(extent, 1))
	line.At = share(float64(limit), length)
	return length, line
}

// drawForecast gives nil if nothing is spent or foreseen.
func drawForecast(status api.Status, spending []api.SpendPoint, now time.Time) *forecastChart {
	used := status.Spent + status.Accrued
	if used == 0 && status.Forecast == nil {
		return nil
	}
	if status.State.Ended() && status.OpenLeases == 0 {
		now = status.Ended
	}
	since := func(at time.Time) time.Duration { return max(at.Sub(status.Submitted), 0) }
	passed, most := since(now), used
	for _, point := range spending {
		passed, most = max(passed, point.After.Duration()), max(most, point.Used)
	}
	longest, f := max(passed, time.Second), status.Forecast
	if f != nil {
		longest, most = max(longest, since(f.EndUpper)), max(most, f.CostUpper)
	}
	var budget units.Credits
	if status.Budget != nil {
		budget = *status.Budget
	}
	c := &forecastChart{}
	var width, height float64
	width, c.Deadline = fit(longest, since(status.Deadline), !status.Deadline.IsZero())
	height, c.Budget = fit(most, budget, status.Budget != nil)
	c.Budget.At = 100 - c.Budget.At
	place := func(after time.Duration, credits units.Credits) spot {
		return spot{share(float64(after), width), 100 - share(float64(credits), height)}
	}

	curve := []spot{place(0, 0)}
	for _, point := range spending {
		curve = append(curve, place(point.After.Duration(), point.Used))
	}
	c.Now = place(passed, used)
	c.Used = pointList(append(curve, c.Now)...)
	if f != nil {
		// A forecast ages between plans. What has already happened bounds it.
		ahead := func(end time.Time, cost units.Credits) spot { return place(max(since(end), passed), max(cost, used)) }
		corners := []spot{ahead(f.EndLower, f.CostUpper), ahead(f.EndUpper, f.CostUpper), ahead(f.EndUpper, f.CostLower), ahead(f.EndLower, f.CostLower)}
		c.End = new(ahead(f.End, f.Cost))
		c.Band, c.Range, c.Expected = pointList(slices.Concat([]spot{c.Now}, corners[:3])...), pointList(corners...), pointList(c.Now, *c.End)
	}
	for at, step := time.Duration(0), roundTime(time.Duration(width/4)); float64(at) < width; at += step {
		c.Across = append(c.Across, tick{place(at, 0).X, units.FormatDuration(at)})
	}
	for at, step := units.Credits(0), roundCredits(units.Credits(height/5)); float64(at) < height; at += step {
		c.Up = append(c.Up, tick{place(0, at).Y, at.String()})
	}
	return c
}

func pointList(spots ...spot) string {
	var texts []string
	for _, s := range spots {
		texts = append(texts, fmt.Sprintf("%.2f,%.2f", float64(s.X), float64(s.Y)))
	}
	return strings.Join(texts, " ")
}

// Grounds says how far the forecast can be trusted.
func (p applicationPage) Grounds() string {
	switch p.Forecast.Basis {
	case api.BasisMeasured:
		return "It rests on the tasks that have run so far."
	case api.BasisHistory:
		return "It rests on past runs of this program."
	case api.BasisProfile:
		return "It rests on the program's profile."
	}
	return "It rests on an estimate, so it may move far once tasks have ended."
}

// EndRange gives the soonest and the latest end that is foreseen, from now.
func (p applicationPage) EndRange() []units.Seconds {
	return []units.Seconds{timeUntil(p.Forecast.EndLower), timeUntil(p.Forecast.EndUpper)}
}

func timeUntil(at time.Time) units.Seconds { return units.Seconds(max(time.Until(at), 0)) }
