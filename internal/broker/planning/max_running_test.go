package planning

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

func TestPlansHaveNoMoreSlotsThanTasksMayRun(t *testing.T) {
	limited := func(sites ...Site) Snapshot {
		stage := measuredTasks(40, time.Hour, 0.01)
		stage.Stage.MaxRunning = 4
		return application(stage, sites...)
	}
	cheap, fast := idleSite("cheap", 4, 1, 1), idleSite("fast", 4, 4, 2)
	spent := cheap
	spent.Allocation = &Cap{}
	for name, c := range map[string]struct {
		Snapshot
		site  string
		slots int
		hours float64
	}{
		"for the least cost":             {limited(fast, cheap), "cheap", 4, 10},
		"for the least time":             {limited(cheap, fast).hurried(), "fast", 4, 5},
		"within a budget":                {limited(fast, cheap).hurried().withBudget(60), "cheap", 4, 10},
		"within a deadline":              {limited(cheap, fast).withDeadline(6 * time.Hour), "fast", 4, 5},
		"where an allocation is used up": {limited(spent, fast), "fast", 4, 5},
		"beside a running task":          {limited(cheap, fast).withRunningTask(time.Minute), "cheap", 3, 10},
	} {
		bought, hours := basketOf(proposalOf(t, c.Snapshot).Parts...), chosenRow(t, c.Snapshot).Duration.Duration().Hours()
		if bought.slots != c.slots || bought.slotsAt[c.site] != c.slots || hours < c.hours*0.95 || hours > c.hours*1.15 {
			t.Errorf("%s it buys %v and quotes %.1f h, want %d at %s and %v h", name, bought.slotsAt, hours, c.slots, c.site, c.hours)
		}
	}
}

func TestRanksSpreadByTheirGroupsAndTheirMemory(t *testing.T) {
	node := units.Resources{Cores: 8, Memory: 16 * units.GiB}
	for each, want := range map[api.RankSize][2]int{{}: {2, 6}, {Group: 3}: {2, 6}, {Group: 4}: {2, 8}, {Memory: 4 * units.GiB}: {3, 4}, {Group: 3, Memory: 4 * units.GiB}: {4, 3}} {
		shape := demand(&api.Stage{Spread: api.Spread{Ranks: 12, Each: each}}, node)
		if [2]int{shape.Nodes, shape.Resources.Cores} != want || shape.Resources.Memory != each.Memory*units.Bytes(want[1]) {
			t.Errorf("%+v gives %+v, want nodes and cores %v", each, shape, want)
		}
	}
}
