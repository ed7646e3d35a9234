package economystudy

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/internal/spec/yamlfile"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/testbed/internal/study"
	"github.com/gridbroker/gridbroker/units"
)

const (
	maxPerHour, maxApplications = 1000, 10_000
	maxSweep, maxRanks          = 100_000, 100_000
	maxTasks                    = 100_000_000
	maxPeriod, maxTaskTime      = 31 * 24 * time.Hour, 24 * time.Hour
)

// Design is what an experiment file says of this kind of study.
type Design struct {
	grid   sites.Grid
	loads  []float64
	warmUp time.Duration

	arrivals                  time.Duration
	perHour                   int
	sweepTasks, parallelRanks bounds[int]
	taskTime, parallelTime    bounds[time.Duration]

	questions  []question
	algorithms []ga.Algorithm
	studyLoad  float64
}

// bounds are the least and the greatest of a size.
type bounds[T int | time.Duration] struct{ least, most T }

// Readers fill the design from the keys of a file that lies in dir.
func (d *Design) Readers(dir string) map[string]yamlfile.Reader {
	readLoad := func(n *yamlfile.Node) (load float64, err error) {
		err = yamlfile.Into(&load, study.ParseLoad)(n)
		return load, err
	}
	return map[string]yamlfile.Reader{
		"grid":           yamlfile.Into(&d.grid, func(path string) (sites.Grid, error) { return loadGrid(dir, path) }),
		"loads":          study.List(&d.loads, readLoad, func(load float64) string { return fmt.Sprint(load) }),
		"warm_up":        yamlfile.Into(&d.warmUp, durationBetween(0, maxPeriod)),
		"arrivals":       yamlfile.Into(&d.arrivals, durationBetween(time.Minute, maxPeriod)),
		"per_hour":       yamlfile.Into(&d.perHour, yamlfile.Between(1, maxPerHour)),
		"sweep_tasks":    d.sweepTasks.reader(yamlfile.Between(chainStages, maxSweep)),
		"task_time":      d.taskTime.reader(durationBetween(time.Second, maxTaskTime)),
		"parallel_ranks": d.parallelRanks.reader(yamlfile.Between(2, maxRanks)),
		"parallel_time":  d.parallelTime.reader(durationBetween(time.Second, maxTaskTime)),
		"studies":        study.Words(&d.questions, parseQuestion),
		"algorithms":     study.Words(&d.algorithms, ga.ParseAlgorithm),
		"study_load":     yamlfile.Into(&d.studyLoad, study.ParseLoad),
	}
}

// Complete checks what no single key can tell.
func (d *Design) Complete(file *yamlfile.Node) error {
	required := []string{"grid", "loads", "warm_up", "arrivals", "per_hour", "sweep_tasks", "task_time", "parallel_ranks", "parallel_time", "studies", "algorithms"}
	if slices.ContainsFunc(d.questions, func(q question) bool { return q != algorithmsStudy }) {
		required = append(required, "study_load")
	}
	for _, key := range required {
		if file.Find(key) == file {
			return file.Errorf("%q is missing; add it", key)
		}
	}
	slices.Sort(d.loads)
	widest := 0
	for _, cluster := range clustersOf(d.grid) {
		widest = max(widest, coresOf(cluster.Cluster))
	}
	switch expected := d.arrivals.Hours() * float64(d.perHour); {
	case d.parallelRanks.most > widest:
		return file.Find("parallel_ranks").Errorf("no cluster of the grid has %d cores; give at most %d ranks", d.parallelRanks.most, widest)
	case expected > maxApplications:
		return file.Find("per_hour").Errorf("about %.0f applications would arrive, above the limit of %d; lower this or arrivals", expected, maxApplications)
	case expected*float64(d.sweepTasks.most) > maxTasks:
		return file.Find("sweep_tasks").Errorf("%.0f such applications could pass the limit of %d tasks; give smaller sweeps, or fewer", expected, maxTasks)
	}
	return nil
}

func loadGrid(dir, path string) (sites.Grid, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	grid, err := sites.LoadGrid(path)
	if err != nil {
		return grid, err
	}
	for _, site := range grid.Sites {
		if site.Manager != sites.Builtin {
			return grid, fmt.Errorf("site %s has the manager %s, which cannot be simulated; make it builtin", site.Name, site.Manager)
		}
	}
	return grid, nil
}

func (b *bounds[T]) reader(parse func(string) (T, error)) yamlfile.Reader {
	return func(n *yamlfile.Node) error {
		if len(n.Items()) != 2 {
			return n.Errorf("give two bounds, as [least, most]")
		}
		for i, bound := range []*T{&b.least, &b.most} {
			if err := yamlfile.Into(bound, parse)(n.Items()[i]); err != nil {
				return err
			}
		}
		if b.least > b.most {
			return n.Errorf("%v is above %v; give the least first", b.least, b.most)
		}
		return nil
	}
}

func durationBetween(least, most time.Duration) func(string) (time.Duration, error) {
	return func(text string) (time.Duration, error) {
		duration, err := units.ParseDuration(text)
		if err == nil && (duration < least || duration > most) {
			err = fmt.Errorf("%q is out of range; give from %s to %s", strings.TrimSpace(text), units.FormatDuration(least), units.FormatDuration(most))
		}
		return duration, err
	}
}
