package replay

import (
	"time"

	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/predict/instances"
	"github.com/gridbroker/gridbroker/testbed/internal/logjob"
	"github.com/gridbroker/gridbroker/testbed/workload"
)

const (
	// bookedQuantile is low, since a short job that waits costs more slowdown than an extension.
	bookedQuantile = 0.2
	// Extensions are large, since a job that outlives its prediction tends to do so by far.
	leastExtension  = time.Hour
	extensionFactor = 7
)

// predictions tells the manager how long jobs will run, from those that have ended in the replay.
type predictions struct {
	jobs      []workload.Job
	predictor *instances.Predictor
	// tickets has the predictor's ticket for each job that waits or runs.
	tickets map[int]instances.Ticket
}

func newPredictions(jobs []workload.Job) *predictions {
	return &predictions{jobs: jobs, predictor: instances.New(), tickets: map[int]instances.Ticket{}}
}

func (p *predictions) ask(job int) oar.Job {
	asked := oar.Job{Cores: p.jobs[job].Cores, Walltime: p.jobs[job].Request, Limit: p.jobs[job].Request}
	prediction, known := p.predictor.Submit(logjob.Describe(p.jobs[job]))
	p.tickets[job] = prediction.Ticket
	if known {
		// Logs count in whole seconds, so scheduling passes must fall on whole seconds too.
		asked.Walltime = min(max(prediction.Quantile(bookedQuantile).Round(time.Second), time.Second), asked.Walltime)
	}
	return asked
}

func (p *predictions) Started(now time.Duration, job int) {
	p.predictor.Start(p.tickets[job], logjob.Date(now))
}

// Extend goes in steps up to the job's request.
func (p *predictions) Extend(job int, ran time.Duration) time.Duration {
	left := p.jobs[job].Request - ran
	if ran > left/extensionFactor {
		return left
	}
	return min(max(extensionFactor*ran, leastExtension), left)
}

func (p *predictions) Ended(job int, r Result) {
	outcome := instances.Outcome{Runtime: min(r.Job.Run, r.Job.Request), Killed: r.Killed, End: logjob.Date(r.End), Ticket: p.tickets[job]}
	p.predictor.Learn(logjob.Describe(p.jobs[job]), outcome)
	delete(p.tickets, job)
}
