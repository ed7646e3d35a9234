package workload

import (
	"cmp"
	"io"

	"github.com/gridbroker/gridbroker/testbed/swf"
	"github.com/gridbroker/gridbroker/units"
)

// WriteSWF writes the jobs as a log, numbered from 1. Each note is a line of its header.
func (w Workload) WriteSWF(to io.Writer, notes ...string) error {
	return swf.Write(to, swf.Header{Jobs: len(w.Jobs), Cores: w.Cores, Notes: notes}, func(yield func(swf.Record) bool) {
		for i, job := range w.Jobs {
			r := swf.Blank()
			r.Number, r.Status = i+1, swf.Completed
			r.Submit, r.Run, r.RequestedTime = job.Submit, job.Run, job.Request
			r.Cores, r.RequestedCores = job.Cores, job.Cores
			r.RequestedMemory = cmp.Or(float64(job.Memory)/float64(units.KiB), swf.Unknown)
			r.User, r.Program, r.Queue = cmp.Or(job.User, swf.Unknown), cmp.Or(job.Program, swf.Unknown), cmp.Or(job.Queue, swf.Unknown)
			if !yield(r) {
				return
			}
		}
	})
}
