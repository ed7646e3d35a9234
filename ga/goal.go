package ga

import (
	"errors"
	"fmt"
	"math"

	"github.com/gridbroker/gridbroker/ga/internal/ranking"
)

// An Objective is what a plan minimises. The empty one means Cost.
//
// Start-ups count in a plan's cost and against the budget. But Cost and
// Balanced compare plans by their running cost, which leaves start-ups out:
// otherwise the cheapest plan would always run its tasks one after another.
type Objective string

const (
	// Cost is the least running cost, with ties to the earlier end.
	Cost Objective = "cost"
	// Time is the earliest end, with ties to the lower cost.
	Time Objective = "time"
	// Balanced is the least product of running cost and end, so it pays twice
	// as much only to end in under half the time. A twentieth of the MCT plan's
	// running cost is added to every plan's, so that a free pool does not win
	// however slow it is.
	Balanced Objective = "balanced"
)

// A Goal is an objective and its limits. +Inf is no limit; zero is a limit.
//
// When no plan keeps both limits, Cost and Balanced give the cheapest plan
// that keeps the deadline, or else the earliest. Time gives the earliest plan
// that keeps the budget, or else the cheapest.
type Goal struct {
	Objective        Objective
	Deadline, Budget float64
}

func (g Goal) validate() error {
	if math.IsNaN(g.Deadline) || math.IsNaN(g.Budget) {
		return errors.New("the deadline or the budget is NaN; give +Inf for no limit")
	}
	switch g.Objective {
	case "", Cost, Time, Balanced:
		return nil
	}
	return fmt.Errorf("unknown objective %q; use cost, time or balanced", g.Objective)
}

// An outcome is what a goal sees of a plan, or of one pool's part in it.
type outcome struct {
	end     float64
	running float64 // the cost without start-ups
	cost    float64
}

func (g Goal) inTime(o outcome) bool   { return ranking.Within(o.end, g.Deadline) }
func (g Goal) inBudget(o outcome) bool { return ranking.Within(o.cost, g.Budget) }
func (g Goal) keptBy(o outcome) bool   { return g.inTime(o) && g.inBudget(o) }

// fitness ranks an outcome; less is better. Balanced adds the overhead to the running cost.
func (g Goal) fitness(o outcome, overhead float64) float64 {
	switch {
	case g.Objective == Time && !g.inBudget(o):
		return ranking.Fitness(1, o.running, o.end)
	case g.Objective == Time:
		return ranking.Fitness(0, o.end, o.cost)
	case !g.inTime(o):
		return ranking.Fitness(2, o.end, o.running)
	case !g.inBudget(o):
		return ranking.Fitness(1, o.running, o.end)
	case g.Objective == Balanced:
		return ranking.Fitness(0, (o.running+overhead)*o.end, o.end)
	}
	return ranking.Fitness(0, o.running, o.end)
}
