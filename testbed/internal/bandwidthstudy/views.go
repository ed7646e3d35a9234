package bandwidthstudy

import (
	"slices"
	"strconv"
	"time"

	"github.com/gridbroker/gridbroker/testbed/internal/plots"
	"github.com/gridbroker/gridbroker/testbed/timeline"
)

var stateTones = [timeline.States]plots.Tone{
	timeline.Waiting: plots.Pending, timeline.Running: plots.Plain, timeline.Slowed: plots.Warning,
	timeline.Stopped: plots.Paused, timeline.Killed: plots.Bad, timeline.Unused: plots.Light,
}

func stateKeys(states []timeline.State) (keys []plots.Key) {
	for _, state := range states {
		keys = append(keys, plots.Key{Name: state.String(), Tone: stateTones[state]})
	}
	return keys
}

func (sim *simulation) jobView(length time.Duration) plots.Plot {
	states := []timeline.State{timeline.Waiting, timeline.Running, timeline.Slowed, timeline.Killed, timeline.Unused}
	var bars []plots.Bar
	for now := range sim.timeline.Instants() {
		for _, phase := range now.Phases {
			if phase.State == timeline.Idle {
				continue
			}
			if !slices.Contains(states, phase.State) {
				states = append(states, phase.State)
			}
			bars = append(bars, plots.Bar{From: phase.Job, To: phase.Job + 1, Start: now.At, End: phase.End, Key: slices.Index(states, phase.State)})
		}
	}
	var names []string
	for _, j := range sim.played {
		names = append(names, j.ID)
	}
	return plots.Lanes("State of each job under "+sim.rule.String(), "job", stateKeys(states), bars, length, names)
}

func (sim *simulation) nodeView(length time.Duration) plots.Plot {
	keys := []plots.Key{
		{Name: "up to 50%", Tone: plots.Light}, {Name: "up to 100%", Tone: plots.Plain},
		{Name: "up to 120%", Tone: plots.Warning}, {Name: "over 120%", Tone: plots.Bad},
	}
	return plots.Lanes("Bandwidth assigned on each node, of its "+sim.node.Bandwidth.String(), "node", keys, sim.nodeBars(0.5, 1, 1.2), length, numbers(sim.nodes))
}

// nodeBars have as their key the first of the bounds that a node's demand is within, as a share of its bandwidth.
func (sim *simulation) nodeBars(bounds ...float64) (bars []plots.Bar) {
	const idle = -1
	open := slices.Repeat([]plots.Bar{{Key: idle}}, sim.nodes)
	for now := range sim.timeline.Instants() {
		for _, demand := range now.Demands {
			key, bar := idle, &open[demand.Node]
			if demand.Bandwidth > 0 {
				key, _ = slices.BinarySearch(bounds, float64(demand.Bandwidth)/float64(sim.node.Bandwidth))
			}
			if key == bar.Key {
				continue
			}
			if bar.Key != idle {
				bar.End = now.At
				bars = append(bars, *bar)
			}
			*bar = plots.Bar{From: demand.Node, To: demand.Node + 1, Start: now.At, Key: key}
		}
	}
	return bars
}

func (sim *simulation) coreView(length time.Duration) plots.Plot {
	states := []timeline.State{timeline.Running, timeline.Slowed}
	bars := sim.coreBars(func(phase timeline.Phase) int { return slices.Index(states, phase.State) })
	return plots.Lanes("Use of each core", "core", stateKeys(states), bars, length, numbers(sim.cores()))
}

func (sim *simulation) coresByClass(length time.Duration) plots.Plot {
	const killed = int(classes)
	keys := []plots.Key{
		low: {Name: "low bandwidth", Tone: plots.Light}, medium: {Name: "medium bandwidth", Tone: plots.Good},
		high: {Name: "high bandwidth", Tone: plots.Plain}, killed: {Name: "killed in the end", Tone: plots.Bad},
	}
	bars := sim.coreBars(func(phase timeline.Phase) int {
		if sim.results[phase.Job].Killed {
			return killed
		}
		return int(sim.played[phase.Job].class)
	})
	return plots.Lanes("The kind of job on each core", "core", keys, bars, length, numbers(sim.cores()))
}

// coreBars has a bar for each run of neighbouring cores in each phase.
func (sim *simulation) coreBars(key func(timeline.Phase) int) (bars []plots.Bar) {
	for now := range sim.timeline.Instants() {
		for _, phase := range now.Phases {
			for i, core := range phase.Cores {
				if i > 0 && phase.Cores[i-1] == core-1 {
					bars[len(bars)-1].To++
				} else {
					bars = append(bars, plots.Bar{From: core, To: core + 1, Start: now.At, End: phase.End, Key: key(phase)})
				}
			}
		}
	}
	return bars
}

func numbers(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = strconv.Itoa(i)
	}
	return names
}
