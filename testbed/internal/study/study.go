package study

import (
	"context"
	"fmt"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/gridbroker/gridbroker/internal/base/outfile"
	"github.com/gridbroker/gridbroker/testbed/internal/plots"
	"github.com/gridbroker/gridbroker/testbed/metrics"
)

// Study is what a kind of experiment makes of its file.
type Study struct {
	Name, Description string
	// Configurations all have the same keys of settings, and give the same metrics.
	Configurations []Configuration
	// Headline has the keys of the metrics that a reader sees first.
	Headline []string
	// Sections, if set, is called after all the runs, for what the report shows besides their means.
	Sections func() []Section
	// Trends, if set, draws the means themselves. Its sections come first.
	Trends func(rows []Row) []Section
	// Files, if set, is called after all the runs, for more files to write beside the report. Their paths are plain names.
	Files func() []outfile.File
}

// Configuration is one row of the summary.
type Configuration struct {
	Settings []Setting
	// Seeds has one for each run.
	Seeds Seeds
	// Run depends on its seed alone, and is called from many goroutines at once.
	Run func(seed uint64) (metrics.Summary, error)
	// LongRun, if set, takes the place of Run. It tells how many percent of it are done, and returns when the context ends.
	LongRun func(ctx context.Context, seed uint64, advance func(percent int)) (metrics.Summary, error)
}

func (c Configuration) run(ctx context.Context, seed uint64, advance func(percent int)) (metrics.Summary, error) {
	if c.LongRun != nil {
		return c.LongRun(ctx, seed, advance)
	}
	return c.Run(seed)
}

// Seeds are Count numbers in a row, from First up.
type Seeds struct {
	First uint64
	Count int
}

// At gives the seed of a run, where runs count from zero.
func (s Seeds) At(run int) uint64 { return s.First + uint64(run) }

// Setting is one thing that sets a configuration apart.
type Setting struct {
	Key string
	// Value is a string, an int, a float64, or nil where the setting does not apply.
	Value any
}

// String is empty for a setting that does not apply.
func (s Setting) String() string {
	if s.Value == nil {
		return ""
	}
	return fmt.Sprint(s.Value)
}

// OnOrOff gives the value of a setting that is a switch.
func OnOrOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

// Section is a part of the report.
type Section struct {
	Title, Text string
	Pictures    []Picture
	// Table starts with its header.
	Table [][]string
	// Folded sections show only their title, until they are opened.
	Folded bool
}

// Picture is a plot, with the plain word that the name of its file ends in.
type Picture struct {
	Kind string
	plots.Plot
}

// Row is a configuration and what came of it.
type Row struct {
	Settings []Setting
	Seeds    Seeds
	// Runs are in the order of their seeds.
	Runs  []metrics.Summary
	Means []Mean
}

// Run runs every configuration with each of its seeds, on all the threads of
// the process. It calls progress, one call at a time, at the start and at each change.
func (s Study) Run(ctx context.Context, progress func(Progress)) ([]Row, error) {
	rows, total := make([]Row, len(s.Configurations)), 0
	for i, c := range s.Configurations {
		rows[i] = Row{Settings: c.Settings, Seeds: c.Seeds, Runs: make([]metrics.Summary, c.Seeds.Count)}
		total += c.Seeds.Count
	}
	tracked := tracker{report: progress, latest: Progress{Total: total}}
	progress(tracked.latest)
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, c := range s.Configurations {
		for run := range c.Seeds.Count {
			group.Go(func() (err error) {
				if err := running.Err(); err != nil {
					return err
				}
				advance, end := tracked.follow()
				if rows[i].Runs[run], err = c.run(running, c.Seeds.At(run), advance); err != nil {
					return fmt.Errorf("%s, seed %d: %w", describe(c.Settings), c.Seeds.At(run), err)
				}
				end()
				return nil
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i := range rows {
		rows[i].Means = means(rows[i].Runs)
	}
	return rows, nil
}

func describe(settings []Setting) string {
	var parts []string
	for _, setting := range settings {
		if setting.Value != nil {
			parts = append(parts, setting.Key+" "+setting.String())
		}
	}
	return strings.Join(parts, ", ")
}
