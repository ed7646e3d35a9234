package workload

import (
	"cmp"
	"io"
	"strconv"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/textfile"
	"github.com/gridbroker/gridbroker/testbed/swf"
)

// Finished is the jobs of a log or a dump that ran and ended, under their real names.
type Finished struct {
	// Format is "swf", "sacct" or "oarstat".
	Format string
	Jobs   []FinishedJob
	// LeftOut counts, by reason, the entries that give no runtime.
	LeftOut map[string]int
}

// FinishedJob is a job that ran and ended. Zero fields are unknown.
type FinishedJob struct {
	// Program is the job's name for sacct, and its command line for oarstat. SWF has numbers for names.
	User, Program, Queue string
	// Submit counts from 1970 for SWF.
	Submit       time.Time
	Run, Request time.Duration
	Cores        int
	// Killed says that it failed, was cancelled or ran out of time.
	Killed bool
}

// ReadFinished reads SWF, or the output of `oarstat -J` or `sacct --parsable2`, plain or gzip.
func ReadFinished(path string) (Finished, error) { return readFile(path, readFinished) }

func readFinished(s source) (Finished, error) {
	format, read := "swf", readPastSWF
	if s.isJSON() {
		format, read = "oarstat", readOarstat
	} else if s.isSacct() {
		format, read = "sacct", readSacct
	}
	history := History{LeftOut: map[string]int{}}
	jobs, err := read(s, &history)
	finished := Finished{Format: format, LeftOut: history.LeftOut}
	for _, job := range jobs {
		if job.run <= 0 {
			finished.LeftOut[noRunTime]++
			continue
		}
		outOfTime := job.status != swf.Completed && job.request > 0 && job.run >= job.request
		finished.Jobs = append(finished.Jobs, FinishedJob{
			User: job.user, Program: job.program, Queue: job.queue, Submit: time.Unix(job.submit, 0).UTC(), Run: job.run,
			Request: job.request, Cores: job.cores, Killed: outOfTime || job.status == swf.Failed || job.status == swf.Cancelled,
		})
	}
	return finished, err
}

func readPastSWF(s source, h *History) (jobs []pastJob, _ error) {
	name := func(number int) string {
		if number < 0 {
			return ""
		}
		return strconv.Itoa(number)
	}
	for log := swf.NewReader(s.text); ; {
		r, err := log.Read()
		switch cores := cmp.Or(max(r.RequestedCores, 0), r.Cores); {
		case err == io.EOF:
			return jobs, nil
		case err != nil:
			return nil, textfile.Errorf(s.path, log.Line(), "%w", err)
		case r.Submit < 0:
			h.LeftOut[noSubmitTime]++
		case cores <= 0:
			h.LeftOut[noCores]++
		default:
			jobs = append(jobs, pastJob{
				submit: int64(r.Submit / time.Second), run: r.Run, request: max(r.RequestedTime, 0), cores: cores,
				status: r.Status, user: name(r.User), program: name(r.Program), queue: name(r.Queue),
			})
		}
	}
}
