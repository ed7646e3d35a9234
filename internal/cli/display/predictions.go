package display

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/present/wording"
	"github.com/gridbroker/gridbroker/units"
)

// Predictions gives what a task of each stage of an application would need, and why.
func Predictions(name string, predictions api.Predictions, now time.Time) string {
	var parts []string
	for _, p := range predictions.Stages {
		heading := fmt.Sprintf("%s: task %s of %s", cmp.Or(p.Stage, name), wording.Number(p.Task), wording.Number(p.Tasks))
		if len(p.Values) > 0 {
			heading += " (" + parameterPairs(p.Columns, p.Values) + ")"
		}
		parts = append(parts, Line(heading)+"\n"+estimate(p), clusterSpeeds(p.Speeds), pastRuns(p), similarJobs(p.Jobs, now))
	}
	return paragraphs(parts...)
}

func estimate(p api.Prediction) string {
	t, duration := newTable("ll"), "unknown"
	if p.Expected != nil && p.Upper != nil {
		duration = fmt.Sprintf("%s at speed 1; 9 in 10 take up to %s", seconds(*p.Expected), seconds(*p.Upper))
	}
	t.add("Time", duration)
	t.add("Memory", peak(p.Memory))
	t.add("Rests on", basisText(p))
	return t.String()
}

func basisText(p api.Prediction) string {
	switch {
	case p.Basis == api.BasisUnknown:
		return "nothing yet; a run measures its first tasks, and `gridbroker predict import` seeds the history"
	case p.Basis == api.BasisEstimate:
		return "your estimate"
	case p.Basis == api.BasisProfile:
		return "the program's profile"
	case p.Changed:
		return "runs from before the program or its inputs changed"
	case p.Basis == api.BasisSimilar:
		return "your other jobs of the same name"
	}
	return "past runs of this program"
}

func clusterSpeeds(speeds []api.ClusterSpeed) string {
	if len(speeds) == 0 {
		return ""
	}
	t := newTable("lrr", "CLUSTER", "CLAIMED SPEED", "LEARNED")
	for _, speed := range speeds {
		t.add(speed.Cluster, fmt.Sprintf("%.2f", speed.Claimed), fmt.Sprintf("%.2f", speed.Learned))
	}
	return t.String()
}

func pastRuns(p api.Prediction) string {
	if len(p.Runs) == 0 {
		return ""
	}
	t := newTable("rrll", "TOOK", "MEMORY", "CLUSTER", "PARAMETERS")
	for _, run := range p.Runs {
		t.add(took(run.Runtime, run.Killed), peak(run.Memory), run.Cluster, parameterPairs(p.Columns, run.Values))
	}
	if len(p.Columns) == 0 {
		t.dropColumn(3)
	}
	return "The nearest runs:\n" + t.String()
}

func similarJobs(jobs []api.SimilarJob, now time.Time) string {
	if len(jobs) == 0 {
		return ""
	}
	t := newTable("rrrlll", "TOOK", "WALLTIME", "CORES", "SITE", "SUBMITTED", "NAME")
	for _, job := range jobs {
		walltime := "none"
		if job.Request > 0 {
			walltime = seconds(job.Request)
		}
		t.add(took(job.Runtime, job.Killed), walltime, strconv.Itoa(job.Cores), job.Site, timestamp(job.Submit, now), job.Program)
	}
	return "The nearest jobs:\n" + t.String()
}

func took(runtime units.Seconds, killed bool) string {
	if killed {
		return "over " + seconds(runtime)
	}
	return seconds(runtime)
}

func peak(memory *units.Bytes) string {
	if memory == nil {
		return "unknown"
	}
	return memory.String()
}

func parameterPairs(columns, values []string) string {
	var pairs []string
	for i := range min(len(columns), len(values)) {
		pairs = append(pairs, columns[i]+"="+values[i])
	}
	return shorten(strings.Join(pairs, " "))
}
