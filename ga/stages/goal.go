package stages

import (
	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/ga/internal/ranking"
)

// An outcome is what a goal sees of a schedule, or of one stage's part in it.
type outcome struct {
	end     float64
	running float64 // the cost without start-ups
	cost    float64
}

// betterBy reports whether o is better than other for a stage with this due time.
func (o outcome) betterBy(due float64, other outcome) bool {
	if o.end != other.end && (max(o.end, other.end) > due || o.running == other.running) {
		return o.end < other.end
	}
	return o.running < other.running
}

// A ranker ranks outcomes as ga.Goal describes.
type ranker struct {
	ga.Goal
	// overhead is what ga.Balanced adds to every running cost.
	overhead float64
}

func keeps(goal ga.Goal, o outcome) bool {
	return ranking.Within(o.end, goal.Deadline) && ranking.Within(o.cost, goal.Budget)
}

// fitness is less for the better outcome.
func (j ranker) fitness(o outcome) float64 {
	tier, first, second := 0, o.running, o.end
	switch {
	case j.Objective != ga.Time && !ranking.Within(o.end, j.Deadline):
		tier, first, second = 2, o.end, o.running
	case !ranking.Within(o.cost, j.Budget):
		tier = 1
	case j.Objective == ga.Time:
		first, second = o.end, o.cost
	case j.Objective == ga.Balanced:
		first = (o.running + j.overhead) * o.end
	}
	return ranking.Fitness(tier, first, second)
}
