package web

import (
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

// front is the chart of plans, by time and cost. Both axes start at zero.
type front struct {
	Points []point
	// Chosen is the plan that a run would start with, or nil.
	Chosen *point
	// Across has the ticks of time, and Up those of cost, from the top.
	Across, Up []tick
}

type point struct {
	api.Plan
	Number int
	X, Y   percent
	// BeforeX and BeforeY are the previous point, from which a line leads to this one.
	BeforeX, BeforeY percent
}

func drawFront(plans []api.Plan) (f front) {
	const headroom = 1.1
	var longest, highestCost float64
	for _, plan := range plans {
		longest, highestCost = max(longest, headroom*float64(plan.Duration)), max(highestCost, headroom*float64(plan.Cost))
	}
	for i, plan := range plans {
		p := point{Plan: plan, Number: i + 1, X: share(float64(plan.Duration), longest), Y: 100 - share(float64(plan.Cost), highestCost)}
		p.BeforeX, p.BeforeY = p.X, p.Y
		if i > 0 {
			p.BeforeX, p.BeforeY = f.Points[i-1].X, f.Points[i-1].Y
		}
		f.Points = append(f.Points, p)
		if plan.Chosen {
			f.Chosen = &p
		}
	}
	timeStep, costStep := roundTime(time.Duration(longest/4)), roundCredits(units.Credits(highestCost/5))
	for at := time.Duration(0); float64(at) < longest; at += timeStep {
		f.Across = append(f.Across, tick{share(float64(at), longest), units.FormatDuration(at)})
	}
	for at := units.Credits(0); float64(at) < highestCost; at += costStep {
		f.Up = append(f.Up, tick{100 - share(float64(at), highestCost), at.String()})
	}
	return f
}
