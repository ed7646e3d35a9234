package accuracy

import (
	"cmp"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/predict/instances"
	"github.com/gridbroker/gridbroker/testbed/internal/logjob"
	"github.com/gridbroker/gridbroker/testbed/workload"
)

// forecast has the predictions made for a job at its submission. A predictor that knew nothing gives the request.
type forecast struct{ typical, upper, lastTwo time.Duration }

type step int

const (
	submitted step = iota
	started
	ended
)

type event struct {
	at   time.Duration
	job  int
	step step
}

// timeline orders the events of a log. Within one instant a job sees the ends first, as they belong to earlier jobs.
func timeline(jobs []workload.LoggedJob) []event {
	events := make([]event, 0, 3*len(jobs))
	for i, job := range jobs {
		start := job.Submit + job.Wait
		events = append(events, event{job.Submit, i, submitted}, event{start, i, started}, event{start + min(job.Run, endOfTime-start), i, ended})
	}
	slices.SortFunc(events, func(a, b event) int {
		return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.job, b.job), cmp.Compare(a.step, b.step))
	})
	return events
}

// endOfTime keeps the sum of a log's three longest times from overflowing.
const endOfTime = time.Duration(1<<63 - 1)

func forecasts(jobs []workload.LoggedJob) []forecast {
	said := make([]forecast, len(jobs))
	tickets := make([]instances.Ticket, len(jobs))
	predictor, latest := instances.New(), map[int][]int{}
	for _, e := range timeline(jobs) {
		job := jobs[e.job]
		switch e.step {
		case submitted:
			f := forecast{job.Request, job.Request, job.Request}
			prediction, known := predictor.Submit(logjob.Describe(job.Job))
			if known {
				f.typical, f.upper = prediction.Typical, prediction.Upper
			}
			if two := latest[job.User]; len(two) == 2 {
				f.lastTwo = min((runtimeOf(jobs[two[0]])+runtimeOf(jobs[two[1]]))/2, job.Request)
			}
			said[e.job], tickets[e.job] = f, prediction.Ticket
		case started:
			predictor.Start(tickets[e.job], logjob.Date(e.at))
		case ended:
			predictor.Learn(logjob.Describe(job.Job), instances.Outcome{Runtime: runtimeOf(job), Killed: job.Run >= job.Request, End: logjob.Date(e.at), Ticket: tickets[e.job]})
			tickets[e.job] = instances.Ticket{}
			finished := append(latest[job.User], e.job)
			slices.Sort(finished)
			latest[job.User] = finished[max(len(finished)-2, 0):]
		}
	}
	return said
}
