package policystudy

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/testbed/internal/plots"
	"github.com/gridbroker/gridbroker/testbed/internal/study"
	"github.com/gridbroker/gridbroker/testbed/metrics"
	"github.com/gridbroker/gridbroker/testbed/replay"
)

// detail is what the report keeps of one replay.
type detail struct {
	gantt, utilization plots.Plot
	turnaround         plots.Distribution
	// outcomes are kept only for an entry that is compared.
	outcomes []metrics.Outcome
}

func (e *entry) name() string {
	if e.Order == replay.Shortest {
		return string(e.Policy) + ", shortest first"
	}
	return string(e.Policy)
}

func (e *entry) keepDetail(results []replay.Result, cores int) *detail {
	turnarounds := make([]float64, len(results))
	for i, r := range results {
		turnarounds[i] = (r.End - r.Job.Submit).Seconds()
	}
	slices.Sort(turnarounds)
	p := &detail{
		gantt:       plots.Gantt(e.name()+": the first jobs", results, cores),
		utilization: plots.Utilization(e.name()+": the whole replay", results, cores),
		turnaround:  plots.NewDistribution(e.name(), turnarounds),
	}
	if e.compared {
		p.outcomes = metrics.Outcomes(results)
	}
	return p
}

func sections(scenarios []*scenario) (all []study.Section) {
	for _, s := range scenarios {
		title := fmt.Sprintf("%s on %s, with %s estimates", s.source.name, s.platform.name, s.estimates)
		if s.entries[0].detail == nil {
			all = append(all, study.Section{Title: title, Text: s.whyEmpty()})
			continue
		}
		all = append(all, s.jobByJob(title))
		for _, e := range s.entries {
			all = append(all, e.schedule())
		}
	}
	return all
}

func (s *scenario) whyEmpty() string {
	if len(s.log.Dropped) == 0 {
		return "The log has no job, so there is nothing to measure."
	}
	text := "Every job was dropped, so there is nothing to measure."
	for _, reason := range slices.Sorted(maps.Keys(s.log.Dropped)) {
		text += fmt.Sprintf(" %d: %s.", s.log.Dropped[reason], reason)
	}
	return text
}

func (s *scenario) jobByJob(title string) study.Section {
	var turnarounds []plots.Distribution
	var compared []*entry
	for _, e := range s.entries {
		turnarounds = append(turnarounds, e.detail.turnaround)
		if e.compared {
			compared = append(compared, e)
		}
	}
	section := study.Section{Title: title, Pictures: []study.Picture{{Kind: "turnaround", Plot: plots.CDF("Turnaround", "seconds", turnarounds...)}}}
	if s.source.file == "" {
		section.Text = "This section shows the first seed. "
	}
	if len(compared) < 2 {
		return section
	}
	a, b := compared[0].name(), compared[1].name()
	c, _ := metrics.Compare(compared[0].detail.outcomes, compared[1].detail.outcomes) // Both replayed one workload.
	section.Text += fmt.Sprintf("%.1f%% of the jobs fare exactly the same under %s and %s; %.1f%% end sooner under %[2]s, and %.1[5]f%% under %[3]s.",
		c.Percent(c.Equal), a, b, c.Percent(c.ABetter), c.Percent(c.BBetter))
	section.Pictures = append(section.Pictures, study.Picture{Kind: "relative", Plot: plots.RelativePerformance(c, a, b)})
	section.Table = [][]string{{"Class", "Jobs", "Better under " + a + ", %", "The same, %", "Better under " + b + ", %"}}
	for _, class := range slices.Concat([]metrics.Class{{Name: "all", Tally: c.Tally}}, c.ByWidth, c.ByLength) {
		percent := func(count int) string { return fmt.Sprintf("%.2f", class.Percent(count)) }
		section.Table = append(section.Table, []string{class.Name, strconv.Itoa(class.Jobs()), percent(class.ABetter), percent(class.Equal), percent(class.BBetter)})
	}
	return section
}

func (e *entry) schedule() study.Section {
	section := study.Section{Title: "Gantt chart and utilisation under " + e.name(), Folded: true, Pictures: []study.Picture{
		{Kind: "gantt", Plot: e.detail.gantt}, {Kind: "utilization", Plot: e.detail.utilization},
	}}
	if e.Policy == oar.Gang {
		section.Text = "Jobs that take turns on the same cores cover each other here. Each job's work is spread evenly from its start to its end, so the utilisation of a moment is approximate."
	}
	return section
}
