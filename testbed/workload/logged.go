package workload

import (
	"cmp"
	"io"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/textfile"
	"github.com/gridbroker/gridbroker/testbed/swf"
)

// The reasons for which LoadLogged leaves out a job that Load keeps.
const (
	noRequest = "no request"
	noWait    = "no wait"
)

// LoggedJob is a job with the wait that it really had.
type LoggedJob struct {
	Job
	Wait time.Duration
}

// LoadLogged reads an SWF log, or a dump that Import takes, and gives in order of submission the
// jobs that Load would keep and whose request and wait are known. It counts the others by reason.
func LoadLogged(path string) (jobs []LoggedJob, leftOut map[string]int, err error) {
	h, err := readFile(path, readRecords)
	if err != nil {
		return nil, nil, err
	}
	jobs = make([]LoggedJob, 0, len(h.records))
	for _, record := range h.records {
		job := jobOf(record)
		switch reason := job.dropReason(); {
		case reason != "":
			h.LeftOut[reason]++
		case h.Cores > 0 && job.Cores > h.Cores:
			h.LeftOut[tooWide]++
		case job.Request <= 0:
			h.LeftOut[noRequest]++
		case record.Wait < 0:
			h.LeftOut[noWait]++
		default:
			jobs = append(jobs, LoggedJob{job, record.Wait})
		}
	}
	slices.SortStableFunc(jobs, func(a, b LoggedJob) int { return cmp.Compare(a.Submit, b.Submit) })
	return jobs, h.LeftOut, nil
}

func readRecords(s source) (History, error) {
	if s.isJSON() || s.isSacct() {
		return importHistory(s)
	}
	h := History{LeftOut: map[string]int{}}
	for log := swf.NewReader(s.text); ; {
		record, err := log.Read()
		switch {
		case err == io.EOF && len(h.records) == 0 && log.Cores() == 0:
			return History{}, s.errorf("the file holds no job")
		case err == io.EOF:
			h.Cores = log.Cores()
			return h, nil
		case err != nil:
			return History{}, textfile.Errorf(s.path, log.Line(), "%w", err)
		}
		h.records = append(h.records, record)
	}
}
