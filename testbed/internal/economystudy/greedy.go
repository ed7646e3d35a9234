package economystudy

import (
	"errors"
	"fmt"
	"time"

	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/testbed/internal/world"
	"github.com/gridbroker/gridbroker/testbed/metrics"
	"github.com/gridbroker/gridbroker/units"
)

// The terms of the greedy account. It comes before all others, with money for anything.
const (
	greedyAccount   market.Account = "greedy"
	greedyCampaigns                = 40
	greedyCredits                  = 1e9 * units.Credit
	// greedyDeadline is that of every other campaign, in multiples of the time of the arrivals. It is far enough to earn promises.
	greedyDeadline = 10
)

// campaigns draws the greedy account's work, which could fill all of the grid for as long as the others arrive.
func (g generator) campaigns(cores int) (all []application) {
	longest := bounds[time.Duration]{g.taskTime.most, g.taskTime.most}
	tasks := max(scale(cores, float64(g.arrivals)/float64(longest.most)/greedyCampaigns), 1)
	for i := range greedyCampaigns {
		all = append(all, application{kind: sweep, deadline: time.Duration(i%2*greedyDeadline) * g.arrivals, stages: []stage{g.stage(tasks, longest)}})
	}
	return all
}

// submitCampaigns submits the greedy account's work. What is refused is left out.
func (sim *simulation) submitCampaigns() {
	sim.failed = errors.Join(sim.failed, sim.Broker.Grant(greedyAccount, greedyCredits))
	for i, app := range sim.campaigns {
		sim.After(time.Duration(i)*time.Second, func() {
			st := app.stages[0]
			s := world.Submission{
				Account: greedyAccount, Algorithm: sim.algorithm, Tasks: len(st.runtimes),
				Program: func(task, _, _ int) (time.Duration, int) { return st.runtimes[task-1], 0 },
			}
			s.Name, s.Estimate, s.Deadline.After = fmt.Sprint("campaign-", i+1), units.Seconds(st.estimate), units.Seconds(app.deadline)
			if id, err := sim.Broker.Submit(s); err == nil {
				sim.campaignIDs = append(sim.campaignIDs, id)
			}
		})
	}
}

// greedFigures gives what a greedy account got, and what that cost the others. alone is the same run without it, or nil.
func (r *result) greedFigures(alone *result) metrics.Summary {
	var lost, submitted float64
	if alone != nil {
		lost, submitted = alone.count(outcome.inTime)-r.count(outcome.inTime), float64(len(r.outcomes))
	}
	return metrics.Summary{
		metrics.Quotient("greedy_share", "The greedy account's part of the core time", metrics.Fraction, r.greedyHours, r.greedyHours+r.billedHours),
		metrics.Quotient("in_time_lost", "Fall in the others' share in time", metrics.Fraction, lost, submitted),
	}
}
