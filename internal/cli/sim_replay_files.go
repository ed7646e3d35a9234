package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/outfile"
	"github.com/gridbroker/gridbroker/testbed/metrics/jobtable"
	"github.com/gridbroker/gridbroker/testbed/paraver"
	"github.com/gridbroker/gridbroker/testbed/timeline"
)

// replayOutputs are the files that a replay is asked to write. Empty is none.
type replayOutputs struct{ jobsCSV, paraver string }

// check refuses, before the replay, files that cannot be written or that would replace the log or each other.
func (o replayOutputs) check(log string) error {
	if o.jobsCSV != "" {
		if err := checkOutput("--jobs-csv", o.jobsCSV, log); err != nil {
			return err
		}
	}
	if o.paraver == "" {
		return nil
	}
	if filepath.Ext(o.paraver) != ".prv" || filepath.Base(o.paraver) == ".prv" {
		return fmt.Errorf("--paraver is %q, but Paraver needs a name that ends in .prv, such as replay.prv", o.paraver)
	}
	for _, path := range paraver.Paths(o.traceStem()) {
		if err := checkOutput("--paraver", path, log); err != nil {
			return err
		}
		if o.jobsCSV != "" && samePlace(path, o.jobsCSV) {
			return fmt.Errorf("--paraver and --jobs-csv would both write %s; name another file", path)
		}
	}
	return nil
}

func (o replayOutputs) traceStem() string { return strings.TrimSuffix(o.paraver, ".prv") }

func checkOutput(flag, path, input string) error {
	if err := refuseOverwrite(flag, path, input); err != nil {
		return err
	}
	if err := outfile.Check(path); err != nil {
		return fmt.Errorf("%s %w", flag, err)
	}
	return nil
}

// samePlace reports whether two paths name one file, which need not exist yet.
func samePlace(a, b string) bool {
	same := func(a, b string) bool {
		infoA, errA := os.Stat(a)
		infoB, errB := os.Stat(b)
		return cmp.Or(errA, errB) == nil && os.SameFile(infoA, infoB)
	}
	return same(a, b) || filepath.Base(a) == filepath.Base(b) && same(filepath.Dir(a), filepath.Dir(b))
}

func (c *cli) writeReplay(ctx context.Context, o replayOutputs, workloadName string, played *timeline.Timeline) error {
	var files []outfile.File
	if o.jobsCSV != "" {
		files = append(files, outfile.File{Path: o.jobsCSV, Write: func(w io.Writer) error { return jobtable.Write(w, workloadName, played.Results) }})
	}
	if o.paraver != "" {
		trace := paraver.New(played)
		if trace.Rows() > paraver.MaxRows {
			c.notef("The trace has %d rows. Paraver shows more than %d only if it was built with --enable-extended-objects.", trace.Rows(), paraver.MaxRows)
		} else if trace.SharesRows() {
			c.notef("Paraver shows at most %d rows, so jobs share rows in this trace. The event Job tells them apart.", paraver.MaxRows)
		}
		files = append(files, trace.Files(o.traceStem())...)
	}
	return outfile.Write(ctx, files...)
}
