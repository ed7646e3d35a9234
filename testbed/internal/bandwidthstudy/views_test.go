package bandwidthstudy

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/testbed/internal/paravertest"
	"github.com/gridbroker/gridbroker/testbed/internal/plots"
	"github.com/gridbroker/gridbroker/testbed/paraver"
	"github.com/gridbroker/gridbroker/testbed/timeline"
	"github.com/gridbroker/gridbroker/units"
)

func readBack(t *testing.T, sim *simulation) *paravertest.Trace {
	t.Helper()
	trace := paravertest.Read(t, paraver.New(sim.timeline).Files("t"))
	trace.Check(sim.results, sim.measure())
	return trace
}

func TestTheTraceOfTwoJobsOnOneBus(t *testing.T) {
	for r, want := range map[rule]string{
		{selector: oar.Consumable}:    "Slowed 1300, Killed 1433; 0 at 0, 3000 at 0, 0 at 1300",
		{oar.LessConsume, 1.5, false}: "Waiting 1000, Running 2000, Unused request 2500; 0 at 0, 1500 at 0, 0 at 2000",
		{oar.LessConsume, 1.5, true}:  "Slowed 1500; 0 at 0, 3000 at 0, 0 at 1500",
	} {
		d, m := pair()
		sim, _ := figures(t, d, m, r)
		trace, got := readBack(t, sim), ""
		for _, state := range trace.Rows["Jobs"][1].States {
			got += fmt.Sprintf("%s %.0f, ", state.Name, state.End.Seconds())
		}
		got = got[:len(got)-2] + "; "
		for _, event := range trace.Rows["Nodes"][0].Events {
			got += fmt.Sprintf("%d at %.0f, ", event.Value, event.At.Seconds())
		}
		if got != want+", " {
			t.Errorf("%s: got %s, want %s", r, got, want)
		}
	}
}

func TestTracesAndPlotsAgreeWithTheSchedule(t *testing.T) {
	d, m := pair()
	d.nodes, d.jobs, d.meanGap, d.penalty = 3, 30, 3*time.Minute, []bool{false, true}
	d.applications[high] = append(d.applications[high], application{"b", 3, 700 * time.Second, 800 * units.MBps}, application{"c", 6, 200 * time.Second, 300 * units.MBps})
	for _, d.policy = range []oar.Policy{oar.FCFS, oar.EASY, oar.Conservative, oar.MPFS, oar.Gang} {
		for _, r := range d.rules() {
			t.Run(fmt.Sprint(d.policy, " ", r), func(t *testing.T) {
				sim, _ := figures(t, d, m, r)
				trace := readBack(t, sim)
				wantBandwidthOfTheCores(t, sim, trace)
				wantSlowedOnOverloadedNodes(t, sim, trace)
				var drawn, traced time.Duration
				for _, bar := range sim.coreBars(func(timeline.Phase) int { return 0 }) {
					drawn += time.Duration(bar.To-bar.From) * (bar.End - bar.Start)
				}
				for _, in := range trace.TimeIn("Cores") {
					traced += in["Running"] + in["Slowed"]
				}
				if drawn != traced {
					t.Errorf("the plot has %v of core time, and the trace %v", drawn, traced)
				}
			})
		}
	}
}

// wantBandwidthOfTheCores checks each event of a node against the jobs that the trace has on its cores, and the plot against both.
func wantBandwidthOfTheCores(t *testing.T, sim *simulation, trace *paravertest.Trace) {
	perCore := map[string]int64{}
	for _, j := range sim.played {
		perCore["job "+j.ID] = int64(j.bandwidth / units.MBps)
	}
	bars := sim.nodeBars(1)
	for node, row := range trace.Rows["Nodes"] {
		var states []paravertest.State
		for _, core := range trace.Rows["Cores"][node*sim.node.Cores:][:sim.node.Cores] {
			states = append(states, core.States...)
		}
		for _, changed := range states {
			for _, at := range []time.Duration{changed.Begin, changed.End} {
				var want int64
				for _, state := range states {
					if state.Begin <= at && at < state.End {
						want += perCore[state.Job]
					}
				}
				if got := valueAt(row, at); got != want {
					t.Fatalf("%s has %d MB/s at %v, want %d", row.Name, got, at, want)
				}
				bar := slices.IndexFunc(bars, func(b plots.Bar) bool { return b.From == node && b.Start <= at && at < b.End })
				if (bar >= 0) != (want > 0) || bar >= 0 && (bars[bar].Key == 1) != overloads(sim, want) {
					t.Fatalf("the plot of %s does not show %d MB/s at %v", row.Name, want, at)
				}
			}
		}
	}
}

func wantSlowedOnOverloadedNodes(t *testing.T, sim *simulation, trace *paravertest.Trace) {
	worst := map[paravertest.State]int64{}
	for _, core := range trace.Rows["Cores"] {
		for _, state := range core.States {
			worst[state] = max(worst[state], valueAt(trace.Rows["Nodes"][core.Node-1], state.Begin))
		}
	}
	for state, demand := range worst {
		if (state.Name == "Slowed") != overloads(sim, demand) {
			t.Fatalf("%+v begins with %d MB/s on its worst node", state, demand)
		}
	}
}

func overloads(sim *simulation, mbps int64) bool {
	return units.Bandwidth(mbps)*units.MBps > sim.node.Bandwidth
}

func valueAt(row *paravertest.Row, at time.Duration) int64 {
	value := int64(math.MinInt64)
	for _, event := range row.Events {
		if event.At <= at {
			value = event.Value
		}
	}
	return value
}
