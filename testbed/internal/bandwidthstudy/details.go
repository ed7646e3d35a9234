package bandwidthstudy

import (
	"fmt"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/testbed/internal/plots"
	"github.com/gridbroker/gridbroker/testbed/internal/study"
	"github.com/gridbroker/gridbroker/units"
)

// detailSections draws the simulations of one workload, all on the same time axis.
func detailSections(number int, m mix, simulations []*simulation) []study.Section {
	first := simulations[0]
	lead := study.Section{
		Title: m.name + ": the first seed",
		Text:  fmt.Sprintf("Every rule accepts %d of the %d jobs.", len(first.played), len(first.drawn)),
	}
	var length time.Duration
	for _, t := range simulations {
		length = max(length, t.timeline.End())
	}
	if length > 0 {
		lead.Pictures = []study.Picture{
			{Kind: "baseline", Plot: first.jobStates(length)}, {Kind: "lessconsume", Plot: simulations[len(simulations)-1].jobStates(length)},
		}
	}
	sections := []study.Section{lead}
	for _, t := range simulations {
		section := study.Section{Title: m.name + " under " + t.rule.String(), Folded: true}
		section.Text = fmt.Sprintf("The first three plots are the views of the Paraver trace %s.prv.", t.fileStem(number))
		if len(t.refusals) > 0 {
			section.Text += fmt.Sprintf(" Refused: %d. The first was told that %v.", len(t.refusals), t.refusals[0])
		}
		if length > 0 {
			section.Pictures = []study.Picture{
				{Kind: "jobs", Plot: t.jobView(length)}, {Kind: "nodes", Plot: t.nodeView(length)}, {Kind: "cores", Plot: t.coreView(length)},
				{Kind: "classes", Plot: t.coresByClass(length)},
				{Kind: "states", Plot: t.jobStates(length)}, {Kind: "bandwidth", Plot: t.systemBandwidth(length)},
			}
		}
		sections = append(sections, section)
	}
	return sections
}

func (sim *simulation) jobStates(length time.Duration) plots.Plot {
	const completed, killed, running, waiting = 0, 1, 2, 3
	keys := []plots.Key{
		completed: {Name: "completed", Tone: plots.Good}, killed: {Name: "killed", Tone: plots.Bad},
		running: {Name: "running", Tone: plots.Plain}, waiting: {Name: "waiting", Tone: plots.Pending},
	}
	var instants []time.Duration
	for _, r := range sim.results {
		instants = append(instants, r.Job.Submit, r.Start, r.End)
	}
	slices.Sort(instants)
	var steps []plots.Step
	for _, now := range slices.Compact(instants) {
		jobs := make([]float64, len(keys))
		for _, r := range sim.results {
			switch {
			case now >= r.End && r.Killed:
				jobs[killed]++
			case now >= r.End:
				jobs[completed]++
			case now >= r.Start:
				jobs[running]++
			case now >= r.Job.Submit:
				jobs[waiting]++
			}
		}
		steps = append(steps, plots.Step{At: now, Values: jobs})
	}
	return plots.Layers("Jobs in each state under "+sim.rule.String(), "jobs", keys, steps, length, 0)
}

func (sim *simulation) systemBandwidth(length time.Duration) plots.Plot {
	const gigabytes = float64(1000 * units.MBps)
	keys := []plots.Key{{Name: "met", Tone: plots.Plain}, {Name: "unmet", Tone: plots.Bad}}
	var steps []plots.Step
	demands := make([]units.Bandwidth, sim.nodes)
	for now := range sim.timeline.Instants() {
		if len(now.Demands) == 0 {
			continue
		}
		for _, demand := range now.Demands {
			demands[demand.Node] = demand.Bandwidth
		}
		var met, unmet units.Bandwidth
		for _, demand := range demands {
			met, unmet = met+min(demand, sim.node.Bandwidth), unmet+max(demand-sim.node.Bandwidth, 0)
		}
		steps = append(steps, plots.Step{At: now.At, Values: []float64{float64(met) / gigabytes, float64(unmet) / gigabytes}})
	}
	whole := sim.node.Bandwidth * units.Bandwidth(sim.nodes)
	return plots.Layers("Demand on the system's "+whole.String(), "GB/s", keys, steps, length, float64(whole)/gigabytes)
}
