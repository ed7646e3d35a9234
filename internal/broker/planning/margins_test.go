package planning

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/ga"
)

// exactTasks are known to take an hour on average, on a grid that keeps its word.
func exactTasks(count int, scatter float64, sites ...Site) Snapshot {
	s := application(guessedTasks(count, time.Hour), sites...)
	s.Policy.EstimateDoubt, s.Policy.UsualScatter, s.Policy.Quiet, s.Policy.Busy = 0.001, scatter, Upsets{}, Upsets{}
	return s
}

func TestTheEndAllowsForALongTaskOfAnEarlyRound(t *testing.T) {
	// The work takes 32 hours, but the longest of 256 such tasks may take 60.
	wantBetween(t, "the upper hours", chosenRow(t, exactTasks(256, 1.5, plainSite(1))).DurationUpper.Duration().Hours(), 60, 120)
}

func TestTheEndAllowsForHavingToBuyAgain(t *testing.T) {
	site := plainSite(1).changed(func(c *Cluster) { c.StartDelay = 10 * time.Minute })
	row := chosenRow(t, exactTasks(8, 0, site))
	wantBetween(t, "the minutes of margin", (row.DurationUpper - row.Duration).Duration().Minutes(), 8, 40)
}

func TestACautiousPlanLeavesTimeForWhatMayGoWrong(t *testing.T) {
	queued := idleSite("cheap", 1, 1, 1).changed(func(c *Cluster) { c.Queue = 4 * time.Hour })
	for risk, add := range map[string]func(*Policy){
		"a long last task": func(p *Policy) { p.UsualScatter = 0.5 },
		"a longer queue":   func(p *Policy) { p.Quiet.Wait = 0.5 },
		"a setback":        func(p *Policy) { p.Quiet.Setback = 0.2 },
	} {
		s := exactTasks(200, 0, queued, idleSite("dear", 16, 3, 1)).withDeadline(12 * time.Hour)
		add(&s.Policy)
		tasksOnCheap := func(caution float64) float64 {
			g := newGraph(s, 0)
			plans, err := g.plansFor(aim{objective: ga.Cost, limits: g.limits, caution: caution})
			if err != nil {
				t.Fatal(err)
			}
			return float64(plans[0].stages[0].loads[0].counts[0])
		}
		wantBetween(t, "the tasks on the cheap cores, allowing for "+risk, tasksOnCheap(0.95), 1, tasksOnCheap(0.5)-8)
	}
}
