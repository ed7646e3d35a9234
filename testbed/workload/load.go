package workload

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/gridbroker/gridbroker/internal/base/textfile"
	"github.com/gridbroker/gridbroker/testbed/swf"
	"github.com/gridbroker/gridbroker/units"
)

// The reasons of Workload.Dropped. A job is counted under the first that applies.
const (
	noSubmitTime = "no submit time"
	noRunTime    = "no run time"
	noCores      = "no cores"
	tooWide      = "wider than the machine"
)

// Options change how a log is read.
type Options struct {
	// Cores is the size of the machine. Zero takes the size from the log.
	Cores int
}

// Load reads an SWF log or a Batsim workload, plain or gzip. It drops and counts the jobs that
// cannot be replayed, which may be all, and sorts the others by submission.
func Load(path string, options Options) (Workload, error) {
	if options.Cores != 0 {
		if err := checkCores(options.Cores); err != nil {
			return Workload{}, err
		}
	}
	return readFile(path, func(s source) (Workload, error) { return load(s, options) })
}

func load(s source, options Options) (Workload, error) {
	read := readSWF
	if s.isJSON() {
		read = readBatsim
	} else if s.isSacct() {
		return Workload{}, s.errorf("this is the output of sacct; turn it into SWF with `gridbroker sim import`")
	}
	w := Workload{Dropped: map[string]int{}}
	if err := read(s, &w); err != nil {
		return Workload{}, err
	}
	if len(w.Jobs) == 0 && len(w.Dropped) == 0 && w.Cores == 0 {
		return Workload{}, s.errorf("the file holds no job")
	}
	w.fitTo(cmp.Or(options.Cores, w.Cores))
	if err := checkCores(w.Cores); err != nil {
		return Workload{}, s.errorf("%w; give another size with --cores", err)
	}
	bySubmit := func(a, b Job) int { return cmp.Compare(a.Submit, b.Submit) }
	if !slices.IsSortedFunc(w.Jobs, bySubmit) {
		slices.SortStableFunc(w.Jobs, bySubmit)
	}
	return w, nil
}

func checkCores(cores int) error {
	if cores < 1 || cores > maxCores {
		return fmt.Errorf("a machine has from 1 to %d cores, not %d", maxCores, cores)
	}
	return nil
}

// dropReason is why no machine could replay a job, or empty.
func (job Job) dropReason() string {
	switch {
	case job.Submit < 0:
		return noSubmitTime
	case job.Run <= 0:
		return noRunTime
	case job.Cores <= 0:
		return noCores
	}
	return ""
}

// add keeps a job or counts it as dropped. Its width is checked later, once the machine is known.
func (w *Workload) add(job Job) {
	if reason := job.dropReason(); reason != "" {
		w.Dropped[reason]++
		return
	}
	if job.Request <= 0 {
		job.Request = job.Run
	}
	if len(w.Jobs) == cap(w.Jobs) {
		// Append alone grows a long slice by a quarter, and so copies it five times over.
		w.Jobs = slices.Grow(w.Jobs, len(w.Jobs))
	}
	w.Jobs = append(w.Jobs, job)
}

// fitTo drops the jobs that are wider than the machine. With no cores, the widest job is the machine.
func (w *Workload) fitTo(cores int) {
	w.Cores, w.CoresGuessed = cores, cores == 0
	if w.CoresGuessed {
		w.Cores = 1
		for _, job := range w.Jobs {
			w.Cores = max(w.Cores, job.Cores)
		}
	}
	before := len(w.Jobs)
	w.Jobs = slices.DeleteFunc(w.Jobs, func(job Job) bool { return job.Cores > w.Cores })
	if len(w.Jobs) < before {
		w.Dropped[tooWide] = before - len(w.Jobs)
	}
}

func readSWF(s source, w *Workload) error {
	log := swf.NewReader(s.text)
	for {
		record, err := log.Read()
		if err == io.EOF {
			w.Cores = log.Cores()
			return nil
		}
		if err != nil {
			return textfile.Errorf(s.path, log.Line(), "%w", err)
		}
		w.add(jobOf(record))
	}
}

func jobOf(r swf.Record) Job {
	memory := min(cmp.Or(max(r.RequestedMemory, 0), max(r.Memory, 0))*float64(units.KiB), float64(units.MaxBytes))
	return Job{
		ID: strconv.Itoa(r.Number), Submit: r.Submit, Run: r.Run, Request: r.RequestedTime,
		Cores: cmp.Or(max(r.RequestedCores, 0), r.Cores), Memory: units.Bytes(memory),
		User: max(r.User, 0), Program: max(r.Program, 0), Queue: max(r.Queue, 0),
	}
}
