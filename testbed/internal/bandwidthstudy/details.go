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
func detailSections(m mix, simulations []*simulation) []study.Section {
	first := simulations[0]
	lead := study.Section{
		Title: m.name + ": the first seed",
		Text:  fmt.Sprintf("Every rule accepts %d of the %d jobs.", len(first.played), len(first.drawn)),
	}
	var length time.Duration
	for _, t := range simulations {
		for _, r := range t.results {
			length = max(length, r.End)
		}
	}
	if length > 0 {
		lead.Pictures = []study.Picture{
			{Kind: "baseline", Plot: first.jobStates(length)}, {Kind: "lessconsume", Plot: simulations[len(simulations)-1].jobStates(length)},
		}
	}
	sections := []study.Section{lead}
	for _, t := range simulations {
		section := study.Section{Title: m.name + " under " + t.rule.String(), Folded: true}
		if len(t.refusals) > 0 {
			section.Text = fmt.Sprintf("Refused: %d. The first was told that %v.", len(t.refusals), t.refusals[0])
		}
		if length > 0 {
			section.Pictures = []study.Picture{
				{Kind: "states", Plot: t.jobStates(length)}, {Kind: "nodes", Plot: t.nodeBandwidth(length)},
				{Kind: "bandwidth", Plot: t.systemBandwidth(length)}, {Kind: "cores", Plot: t.coreUse(length)},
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
		running: {Name: "running", Tone: plots.Plain}, waiting: {Name: "waiting", Tone: plots.Warning},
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
	return plots.Layers("States of the jobs under "+sim.rule.String(), "jobs", keys, steps, length, 0)
}

func (sim *simulation) nodeBandwidth(length time.Duration) plots.Plot {
	keys := []plots.Key{
		{Name: "up to 50%", Tone: plots.Light}, {Name: "up to 100%", Tone: plots.Plain},
		{Name: "up to 120%", Tone: plots.Warning}, {Name: "over 120%", Tone: plots.Bad},
	}
	bounds, history := []float64{0.5, 1, 1.2}, sim.buses.history
	var bars []plots.Bar
	for node := range sim.nodes {
		for i, now := range history[:len(history)-1] {
			if now.demand[node] == 0 {
				continue
			}
			key, _ := slices.BinarySearch(bounds, float64(now.demand[node])/float64(sim.node.Bandwidth))
			if last := len(bars) - 1; last >= 0 && bars[last].From == node && bars[last].End == now.at && bars[last].Key == key {
				bars[last].End = history[i+1].at
			} else {
				bars = append(bars, plots.Bar{From: node, To: node + 1, Start: now.at, End: history[i+1].at, Key: key})
			}
		}
	}
	return plots.Lanes("Demand on each node's "+sim.node.Bandwidth.String(), "node", keys, bars, length, sim.nodes)
}

func (sim *simulation) systemBandwidth(length time.Duration) plots.Plot {
	const gigabytes = float64(1000 * units.MBps)
	keys := []plots.Key{{Name: "met", Tone: plots.Plain}, {Name: "unmet", Tone: plots.Bad}}
	var steps []plots.Step
	for _, now := range sim.buses.history {
		var met, unmet units.Bandwidth
		for _, demand := range now.demand {
			met, unmet = met+min(demand, sim.node.Bandwidth), unmet+max(demand-sim.node.Bandwidth, 0)
		}
		steps = append(steps, plots.Step{At: now.at, Values: []float64{float64(met) / gigabytes, float64(unmet) / gigabytes}})
	}
	whole := sim.node.Bandwidth * units.Bandwidth(sim.nodes)
	return plots.Layers("Demand on the system's "+whole.String(), "GB/s", keys, steps, length, float64(whole)/gigabytes)
}

func (sim *simulation) coreUse(length time.Duration) plots.Plot {
	const killed = int(classes)
	keys := []plots.Key{
		low: {Name: "low bandwidth", Tone: plots.Light}, medium: {Name: "medium bandwidth", Tone: plots.Good},
		high: {Name: "high bandwidth", Tone: plots.Plain}, killed: {Name: "killed in the end", Tone: plots.Bad},
	}
	var bars []plots.Bar
	for i, r := range sim.results {
		key := int(sim.played[i].class)
		if r.Killed {
			key = killed
		}
		for _, span := range r.Cores {
			bars = append(bars, plots.Bar{From: span.From, To: span.To, Start: r.Start, End: r.End, Key: key})
		}
	}
	return plots.Lanes("Use of each core", "core", keys, bars, length, sim.cores())
}
