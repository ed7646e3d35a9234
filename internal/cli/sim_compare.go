package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/internal/base/textfile"
	"github.com/gridbroker/gridbroker/internal/cli/display"
	"github.com/gridbroker/gridbroker/internal/present/wording"
	"github.com/gridbroker/gridbroker/testbed/experiment"
	"github.com/gridbroker/gridbroker/testbed/metrics"
	"github.com/gridbroker/gridbroker/testbed/metrics/jobtable"
)

// comparisonDocument is the document of `sim compare --json`.
type comparisonDocument struct {
	tallyDocument
	ByWidth  []tallyDocument `json:"by_width"`
	ByLength []tallyDocument `json:"by_length"`
	CDF      []cdfPoint      `json:"cdf"`
}

// tallyDocument has shares in percent.
type tallyDocument struct {
	Class   string  `json:"class,omitempty"`
	Jobs    int     `json:"jobs"`
	ABetter float64 `json:"a_better"`
	BBetter float64 `json:"b_better"`
	Equal   float64 `json:"equal"`
}

// cdfPoint has the percentage of jobs whose turnaround in A is at most Ratio times that in B.
type cdfPoint struct {
	Ratio   float64 `json:"ratio"`
	Percent float64 `json:"percent"`
}

func (c *cli) simCompareCommand() *cobra.Command {
	var plotFile string
	cmd := &cobra.Command{
		Use:   "compare A.csv B.csv",
		Short: "Compare two schedules of the same jobs, job by job",
		Long: `Compare two schedules of the same jobs, job by job.

A job fares better in the schedule where its turnaround is shorter. The files are
those of "sim replay --jobs-csv", or Batsim's.`,
		Example: `  gridbroker sim compare easy.csv conservative.csv --plot relative.svg`,
		Args:    takes("A.csv", "B.csv"),
	}
	cmd.Flags().StringVar(&plotFile, "plot", "", "draw the CDF of relative performance in this `FILE`, .svg or .png")
	_ = cmd.MarkFlagFilename("plot", "svg", "png")
	cmd.RunE = c.action(func(ctx context.Context, args []string) error { return c.simCompare(ctx, args[0], args[1], plotFile) })
	return cmd
}

func (c *cli) simCompare(ctx context.Context, pathA, pathB, plotFile string) error {
	format := strings.TrimPrefix(strings.ToLower(filepath.Ext(plotFile)), ".")
	if plotFile != "" && format != "svg" && format != "png" {
		return usagef("--plot: %q ends in neither .svg nor .png; those are the formats", plotFile)
	}
	comparison, err := readInput(ctx, func() (metrics.Comparison, error) { return compareFiles(pathA, pathB, plotFile) })
	if err != nil {
		return err
	}
	if comparison.Jobs() == 0 {
		return usagef("%s and %s have no job, so there is nothing to compare", pathA, pathB)
	}
	if plotFile != "" {
		image, err := experiment.PlotComparison(comparison, display.Line(pathA), display.Line(pathB), format)
		if err != nil {
			return err
		}
		if err := os.WriteFile(plotFile, image, 0o666); err != nil {
			return usagef("--plot %w", textfile.PathError(plotFile, err))
		}
	}
	document := comparisonDocument{tallyOf("", comparison.Tally), talliesOf(comparison.ByWidth), talliesOf(comparison.ByLength), nil}
	for _, ratio := range []float64{0.01, 0.1, 0.5, 0.9, 1, 1.1, 2, 10, 100} {
		document.CDF = append(document.CDF, cdfPoint{ratio, 100 * comparison.ShareUpTo(ratio)})
	}
	return c.answer(document, document.text(pathA, pathB))
}

func compareFiles(pathA, pathB, plotFile string) (comparison metrics.Comparison, err error) {
	a, errA := jobtable.Read(pathA)
	b, errB := jobtable.Read(pathB)
	if err := cmp.Or(errA, errB, refuseOverwrite("--plot", plotFile, pathA, pathB)); err != nil {
		return comparison, err
	}
	if comparison, err = metrics.Compare(a, b); err != nil {
		err = fmt.Errorf("%s and %s do not hold the same jobs: %w; compare two replays of one log on one machine", pathA, pathB, err)
	}
	return comparison, err
}

func tallyOf(class string, t metrics.Tally) tallyDocument {
	return tallyDocument{class, t.Jobs(), t.Percent(t.ABetter), t.Percent(t.BBetter), t.Percent(t.Equal)}
}

func talliesOf(classes []metrics.Class) (tallies []tallyDocument) {
	for _, class := range classes {
		tallies = append(tallies, tallyOf(class.Name, class.Tally))
	}
	return tallies
}

func (d comparisonDocument) text(pathA, pathB string) string {
	shares := [][]string{
		withBar("The same in both", d.Equal), withBar("Better in A, "+pathA, d.ABetter), withBar("Better in B, "+pathB, d.BBetter),
	}
	var cdf [][]string
	for _, point := range d.CDF {
		if point.Ratio == 1 {
			cdf = append(cdf, withBar("below 1", d.ABetter))
		}
		cdf = append(cdf, withBar(fmt.Sprint("up to ", point.Ratio), point.Percent))
	}
	classes := [][]string{{"Width, length", "Jobs", "A better", "The same", "B better", "Favours"}}
	for _, t := range slices.Concat(d.ByWidth, d.ByLength) {
		favoured := [...]string{"B", "neither", "A"}[1+cmp.Compare(t.ABetter, t.BBetter)]
		classes = append(classes, []string{t.Class, humanize.Comma(int64(t.Jobs)), percent(t.ABetter), percent(t.Equal), percent(t.BBetter), favoured})
	}
	return fmt.Sprintf("The turnaround of %s\n%s\nJobs by their turnaround in A over that in B\n%s\n%s",
		wording.Count(d.Jobs, "job"), columns(shares), columns(cdf), columns(classes))
}

func percent(share float64) string { return fmt.Sprintf("%6.2f%%", share) }

func withBar(label string, share float64) []string {
	const percentPerMark = 2.5
	return []string{"  " + label, percent(share) + " |" + strings.Repeat("#", int(math.Round(share/percentPerMark)))}
}
