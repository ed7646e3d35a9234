package topologystudy

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gridbroker/gridbroker/internal/present/wording"
	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/testbed/internal/study"
)

// swap is two selectors that the models put in opposite orders.
type swap struct {
	// contest has the selector that flows prefer, and rival is the one that packets prefer.
	contest configuration
	rival   oar.Selector
	// byFlows and byPackets are how much each model's choice shortens the turnaround, on the same jobs.
	byFlows, byPackets study.Mean
}

// certain says that each model's preference is beyond its confidence interval.
func (s swap) certain() bool { return beyondInterval(s.byFlows) && beyondInterval(s.byPackets) }

func beyondInterval(m study.Mean) bool { return m.Margin != nil && math.Abs(*m.Value) > *m.Margin }

func (s swap) verdict() string {
	switch {
	case s.byFlows.Margin == nil:
		return "unknown with one seed"
	case s.certain():
		return "under both"
	case beyondInterval(s.byFlows):
		return "only under flows"
	case beyondInterval(s.byPackets):
		return "only under packets"
	}
	return "under neither"
}

// contests has a configuration for each policy and load on a platform, with no selector or model yet.
func (f findings) contests(p *platform) (all []configuration) {
	for _, policy := range f.policies {
		for _, load := range f.loads {
			all = append(all, configuration{platform: p, policy: policy, load: load})
		}
	}
	return all
}

func (f findings) row(t configuration, selector oar.Selector, model networkModel) study.Row {
	t.selector, t.model = selector, model
	return f.rows[t]
}

// rank counts from 1 for the least mean turnaround. Equal selectors share a rank.
func (f findings) rank(t configuration, selector oar.Selector, model networkModel) int {
	rank := 1
	for _, other := range t.selectors {
		if *f.row(t, other, model).Mean(turnaround).Value < *f.row(t, selector, model).Mean(turnaround).Value {
			rank++
		}
	}
	return rank
}

func (f findings) best(t configuration, model networkModel) string {
	var names []string
	for _, selector := range t.selectors {
		if f.rank(t, selector, model) == 1 {
			names = append(names, string(selector))
		}
	}
	return strings.Join(names, ", ")
}

func (f findings) swaps(t configuration) (all []swap) {
	for _, t.selector = range t.selectors {
		for _, rival := range t.selectors {
			if f.rank(t, t.selector, flows) < f.rank(t, rival, flows) && f.rank(t, rival, packets) < f.rank(t, t.selector, packets) {
				all = append(all, swap{
					contest: t, rival: rival,
					byFlows:   f.row(t, rival, flows).Difference(turnaround, f.row(t, t.selector, flows)),
					byPackets: f.row(t, t.selector, packets).Difference(turnaround, f.row(t, rival, packets)),
				})
			}
		}
	}
	return all
}

// rankings says where the two models rank the selectors differently.
func (f findings) rankings() []study.Section {
	table := [][]string{{"Platform", "Policy", "Load", "Best under flows", "Best under packets", "Pairs in opposite order", "Beyond both intervals"}}
	var certain, doubtful []swap
	pairs := 0
	for _, p := range f.platforms {
		for _, t := range f.contests(p) {
			swaps, before := f.swaps(t), len(certain)
			for _, s := range swaps {
				if s.certain() {
					certain = append(certain, s)
				} else {
					doubtful = append(doubtful, s)
				}
			}
			pairs += len(p.selectors) * (len(p.selectors) - 1) / 2
			table = append(table, append(t.place(), f.best(t, flows), f.best(t, packets), strconv.Itoa(len(swaps)), strconv.Itoa(len(certain)-before)))
		}
	}
	summary := study.Section{Title: "Where flows and packets rank the selectors differently", Table: table,
		Text: "Both models ran the same streams of jobs, and rank the selectors by mean turnaround. "}
	swaps := slices.Concat(certain, doubtful)
	if len(swaps) == 0 {
		summary.Text += "They put no pair of selectors in opposite order."
		return []study.Section{summary}
	}
	summary.Text += fmt.Sprintf("They put %d of %s of selectors in opposite order. ", len(swaps), wording.Count(pairs, "pair"))
	switch {
	case swaps[0].byFlows.Margin == nil:
		summary.Text += "One seed gives no confidence interval, so this may be chance: run more seeds."
	case len(certain) == 0:
		summary.Text += "In each, at least one model's preference is within its 95% confidence interval, so all may be chance."
	default:
		summary.Text += fmt.Sprintf("For %d of them, both models' preferences are beyond their 95%% confidence intervals. Any other may be chance.", len(certain))
	}
	return []study.Section{summary, swapSection(swaps, len(certain) == 0)}
}

func swapSection(swaps []swap, folded bool) study.Section {
	table := [][]string{{"Platform", "Policy", "Load", "Flows prefer", "By", "Packets prefer", "By", "Beyond the interval"}}
	for _, s := range swaps {
		table = append(table, append(s.contest.place(), string(s.contest.selector), s.byFlows.WithMargin(), string(s.rival), s.byPackets.WithMargin(), s.verdict()))
	}
	return study.Section{
		Title: "The pairs in opposite order", Table: table, Folded: folded,
		Text: "Each line says how much shorter the mean turnaround is with the selector that a model prefers. The pairs that are beyond both intervals come first.",
	}
}

func (f findings) sideBySide(p *platform) study.Section {
	table := [][]string{{"Policy", "Load", "Selector", "Flows", "Packets", "Packets against flows", "Rank under flows", "Rank under packets"}}
	for _, t := range f.contests(p) {
		for _, selector := range p.selectors {
			byFlows, byPackets := f.row(t, selector, flows), f.row(t, selector, packets)
			table = append(table, []string{
				string(t.policy), fmt.Sprint(t.load), string(selector),
				byFlows.Mean(turnaround).WithMargin(), byPackets.Mean(turnaround).WithMargin(), byPackets.Change(turnaround, byFlows).WithMargin(),
				strconv.Itoa(f.rank(t, selector, flows)), strconv.Itoa(f.rank(t, selector, packets)),
			})
		}
	}
	return study.Section{Title: p.title() + ": flows and packets side by side", Text: "The mean turnaround under each model, on the same streams of jobs.", Table: table}
}

func (t configuration) place() []string {
	return []string{t.title(), string(t.policy), fmt.Sprint(t.load)}
}
