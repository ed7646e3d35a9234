package workload

import (
	"cmp"
	"io"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/testbed/swf"
	"github.com/gridbroker/gridbroker/units"
)

// The reasons of History.LeftOut.
const (
	jobStep      = "step of a job"
	unfinished   = "unfinished"
	neverStarted = "never started"
	repeated     = "listed twice"
)

// History is the finished jobs of a batch manager's dump.
type History struct {
	// Format is "sacct" or "oarstat".
	Format                string
	Jobs, Users, Programs int
	// Cores is the size of the machine.
	Cores int
	// CoresGuessed says that the dump does not give the size, so that Cores is the most that were in use at once.
	CoresGuessed bool
	// LeftOut counts, by reason, the entries that are not finished jobs.
	LeftOut map[string]int

	start   time.Time
	records []swf.Record
}

// pastJob is a finished job of Slurm or OAR. Zero fields are unknown.
type pastJob struct {
	// submit and start are seconds since 1970.
	submit, start        int64
	run, request         time.Duration
	cores                int
	memory               units.Bytes
	status               swf.Status
	user, program, queue string
}

// Import reads the output of `oarstat -J` or `sacct --parsable2`, plain or gzip, and tells which by its content.
func Import(path string) (History, error) { return readFile(path, importHistory) }

func importHistory(s source) (History, error) {
	h := History{LeftOut: map[string]int{}}
	var jobs []pastJob
	var err error
	switch {
	case s.isJSON():
		h.Format = "oarstat"
		jobs, err = readOarstat(s, &h)
	case s.isSacct():
		h.Format = "sacct"
		jobs, err = readSacct(s, &h)
	default:
		err = s.errorf("this is neither the JSON of oarstat nor the output of sacct with a header and | between columns; make it with\n  %s\nor\n  %s",
			oarstatCommand, sacctCommand)
	}
	if err != nil {
		return History{}, err
	}
	h.record(jobs)
	return h, nil
}

// record numbers jobs, users, programs and queues in order of submission.
func (h *History) record(jobs []pastJob) {
	slices.SortStableFunc(jobs, func(a, b pastJob) int { return cmp.Compare(a.submit, b.submit) })
	users, programs, queues := numbering{}, numbering{}, numbering{}
	h.records = make([]swf.Record, len(jobs))
	for i, job := range jobs {
		r := swf.Blank()
		r.Number, r.Status = i+1, job.status
		r.Submit = time.Duration(job.submit-jobs[0].submit) * time.Second
		r.Wait = time.Duration(max(job.start-job.submit, 0)) * time.Second
		r.Run, r.RequestedTime = job.run, cmp.Or(job.request, swf.UnknownTime)
		r.Cores, r.RequestedCores = job.cores, job.cores
		r.RequestedMemory = cmp.Or(float64(job.memory/units.KiB), swf.Unknown)
		r.User, r.Program, r.Queue = users.of(job.user), programs.of(job.program), queues.of(job.queue)
		h.records[i] = r
	}
	h.Jobs, h.Users, h.Programs = len(jobs), len(users), len(programs)
	if len(jobs) > 0 {
		h.start = time.Unix(jobs[0].submit, 0)
	}
	h.CoresGuessed = h.Cores == 0
	if h.CoresGuessed {
		h.Cores = peakCores(jobs)
	}
}

// peakCores is the most cores that were in use at once, and at least the size of the widest job.
func peakCores(jobs []pastJob) (peak int) {
	type change struct {
		at    int64
		cores int
	}
	changes := make([]change, 0, 2*len(jobs))
	for _, job := range jobs {
		peak = max(peak, job.cores)
		changes = append(changes, change{job.start, job.cores}, change{job.start + int64(job.run/time.Second), -job.cores})
	}
	slices.SortFunc(changes, func(a, b change) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.cores, b.cores)) })
	inUse := 0
	for _, change := range changes {
		inUse += change.cores
		peak = max(peak, inUse)
	}
	return peak
}

// WriteSWF writes the jobs as a log. It holds no name of a user, program or queue.
func (h History) WriteSWF(to io.Writer) error {
	header := swf.Header{Jobs: h.Jobs, Cores: h.Cores, Start: h.start, Notes: []string{"imported from " + h.Format + " by gridbroker"}}
	if h.CoresGuessed && h.Cores > 0 {
		header.Notes = append(header.Notes, "MaxProcs is the most cores that were in use at once; the machine may be larger")
	}
	return swf.Write(to, header, slices.Values(h.records))
}

// numbering gives names numbers from 1, in the order in which they are met.
type numbering map[string]int

func (n numbering) of(name string) int {
	if name == "" {
		return swf.Unknown
	}
	if n[name] == 0 {
		n[name] = len(n) + 1
	}
	return n[name]
}

// isInstant reports whether a log can hold this number of seconds since 1970.
func isInstant(seconds int64) bool { return seconds >= 0 && seconds <= int64(swf.MaxTime/time.Second) }
