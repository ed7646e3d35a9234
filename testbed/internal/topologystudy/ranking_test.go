package topologystudy

import (
	"slices"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/testbed/internal/study"
	"github.com/gridbroker/gridbroker/testbed/metrics"
)

// rankingsOf takes each selector's turnaround in seconds, by seed: under flows, and then under packets.
func rankingsOf(t *testing.T, seeds int, turnarounds map[oar.Selector][2][]float64) []study.Section {
	p := &platform{cluster: cluster{name: "c"}, network: network{name: "n"}}
	d := &Design{platforms: []*platform{p}, policies: []oar.Policy{"easy"}, loads: []float64{0.5}, model: packets}
	var s study.Study
	var configurations []configuration
	for selector, values := range turnarounds {
		p.selectors = append(p.selectors, selector)
		for i, model := range d.models() {
			configurations = append(configurations, configuration{p, "easy", selector, 0.5, model})
			s.Configurations = append(s.Configurations, study.Configuration{Seeds: study.Seeds{Count: seeds}, Run: func(seed uint64) (metrics.Summary, error) {
				return metrics.Summary{{Key: turnaround, Value: &values[i][seed]}}, nil
			}})
		}
	}
	slices.Sort(p.selectors)
	rows, err := s.Run(t.Context(), func(study.Progress) {})
	if err != nil {
		t.Fatal(err)
	}
	return newFindings(d, configurations, rows).rankings()
}

func TestRankingsTellReversalsFromChance(t *testing.T) {
	turnarounds := map[oar.Selector][2][]float64{
		// The seeds differ by far more than the selectors do, so only a comparison seed by seed can tell.
		"a": {{100, 500, 900}, {120, 520, 920}},
		"b": {{110, 510, 910}, {100, 500, 900}},
		"c": {{2000, 2000, 2000}, {2000, 2000, 2000}},
		"d": {{2005, 2005, 2005}, {1900, 2000, 2097}},
		// Equal under flows, so neither order of packets is the opposite.
		"e": {{3000, 3000, 3000}, {3000, 3000, 3000}},
		"f": {{3000, 3000, 3000}, {2900, 2900, 2900}},
	}
	sections := rankingsOf(t, 3, turnarounds)
	if got, want := sections[0].Table[1], []string{"n, c", "easy", "0.5", "a", "b", "2", "1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if text := sections[0].Text; !strings.Contains(text, "2 of 15 pairs") || !strings.Contains(text, "For 1 of them") {
		t.Errorf("got %q", text)
	}
	for i, want := range [][]string{{"a", "10.00", "b", "20.00", "under both"}, {"c", "5.00", "d", "1.00 ± 244.70", "only under flows"}} {
		if got := sections[1].Table[1+i][3:]; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if text := rankingsOf(t, 1, turnarounds)[0].Text; !strings.Contains(text, "One seed gives no confidence interval") {
		t.Errorf("one seed gave %q", text)
	}
	delete(turnarounds, "a")
	if text := rankingsOf(t, 3, turnarounds)[0].Text; !strings.Contains(text, "all may be chance") {
		t.Errorf("got %q", text)
	}
	delete(turnarounds, "c")
	if sections := rankingsOf(t, 3, turnarounds); len(sections) != 1 || !strings.Contains(sections[0].Text, "no pair") {
		t.Errorf("got %v", sections)
	}
}
