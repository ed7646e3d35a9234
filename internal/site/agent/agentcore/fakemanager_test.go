package agentcore

import (
	"fmt"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

// fakeJob is a job with its worker. The manager forgets one that ends, unless it was lost.
type fakeJob struct {
	Job
	id    string
	state agent.JobState
	start time.Time
	done  wire.Ticket
}

func (w *world) manage(action Action) Event {
	switch action := action.(type) {
	case Describe:
		return Described{Capacities: []agent.Capacity{{
			Cluster: "c", NodeSize: units.Resources{Cores: 8, Memory: 8 * units.GiB, Bandwidth: 800 * units.MBps}, Nodes: []market.Node{{Name: "n"}},
			MaxWalltime: 2 * time.Hour, MaxNodes: 4, CoresOnly: true,
		}}}
	case List:
		return w.list(action.Jobs)
	case Submit:
		w.submit(action.Job)
	case SubmitArray:
		tried := min(len(action.Jobs), w.arraySize)
		for _, job := range action.Jobs[:tried] {
			if first := action.Jobs[0]; job.Resources != first.Resources || job.Walltime != first.Walltime {
				w.t.Fatalf("%+v is in one array with %+v", job, first)
			}
			w.submit(job)
		}
		return ArraySubmitted{Jobs: action.Jobs, Tried: tried}
	case Cancel:
		w.jobs = slices.DeleteFunc(w.jobs, func(j *fakeJob) bool { return j.id == action.Job.ID && !w.sticky })
	}
	return Done{Action: action}
}

func (w *world) submit(job Job) {
	if f := w.folders[job.Tag]; f == nil || !f.attempted {
		w.t.Fatalf("lease %s is submitted with no trace of it in the spool", job.Tag)
	}
	for _, input := range w.deal(job.Tag).terms.Program.Inputs {
		if !w.cache[input.Checksum] {
			w.t.Fatalf("lease %s is submitted without its input %s", job.Tag, input.Path)
		}
	}
	id := fmt.Sprint(w.random.Uint64())
	w.jobs = append(w.jobs, &fakeJob{Job: job, id: id, state: agent.JobQueued, start: w.now.Add(w.queueWait)})
}

func (w *world) list(jobs []Job) Listed {
	var listed Listed
	w.jobs = slices.DeleteFunc(w.jobs, func(j *fakeJob) bool {
		asked := slices.ContainsFunc(jobs, func(job Job) bool { return job.Tag == j.Tag })
		if asked {
			listed.Jobs = append(listed.Jobs, agent.JobStatus{Tag: string(j.Tag), ID: j.id, State: j.state})
		}
		return asked && (j.state == agent.JobLost || j.state == agent.JobEnded)
	})
	return listed
}

func (w *world) runJobs() {
	w.jobs = slices.DeleteFunc(w.jobs, func(j *fakeJob) (leaves bool) {
		f := w.folders[j.Tag]
		switch {
		case j.state == agent.JobLost || w.now.Before(j.start):
			return false
		case f == nil:
			return true
		case j.state != agent.JobQueued:
			return w.work(j, f)
		case f.claim != claimOpen || w.now.After(f.contract.StartBy):
			return true
		}
		w.deal(j.Tag).claims++
		if w.deal(j.Tag).claims > 1 {
			w.t.Fatalf("lease %s runs twice", j.Tag)
		}
		f.claim, j.state = claimedByWorker, agent.JobRunning
		return false
	})
}

// work is one tick of a worker, which runs all that it has been fed.
func (w *world) work(j *fakeJob, f *fakeFolder) (leaves bool) {
	at, d := w.now.Sub(j.start), w.deal(j.Tag)
	switch {
	case f.fed.Stop && !w.deaf:
		f.entries = append(f.entries, record.Entry{At: at, End: &wire.End{Cause: wire.EndStopped}})
		return true
	case at >= f.contract.Terms.Paid:
		f.entries = append(f.entries, record.Entry{At: at, End: &wire.End{Cause: wire.EndPaidTime}})
		return true
	case at%time.Second == 0:
		f.entries = append(f.entries, record.Entry{At: at})
	}
	for j.done < f.fed.Ticket {
		j.done++
		outcome := wire.Event{Kind: wire.EventSucceeded, Ticket: j.done, At: at}
		if d.inline != nil {
			outcome.Files = append(outcome.Files, api.File{Path: "stdout", Content: d.inline})
		}
		if d.uploads {
			outcome.Files = append(outcome.Files, api.File{Path: "out", Checksum: fmt.Sprint("sum", j.done)})
		}
		if d.saves {
			outcome.Kind, outcome.Checkpoint.Checksum = wire.EventCut, fmt.Sprint("saved", j.done)
		}
		started := wire.Event{Kind: wire.EventStarted, Ticket: j.done, At: at}
		f.entries = append(f.entries, record.Entry{At: at, Event: &started}, record.Entry{At: at, Event: &outcome})
	}
	return false
}

func (w *world) checkLimits() {
	cores, jobs, queued := 0, 0, 0
	for _, j := range w.jobs {
		if j.state != agent.JobLost {
			jobs++
			cores += max(j.Nodes, 1) * j.Resources.Cores
		}
		if j.state == agent.JobQueued {
			queued++
		}
	}
	if limits := w.site.Limits; limits.Cores > 0 && cores > limits.Cores || jobs > w.site.MaxJobs() || limits.QueuedLeases > 0 && queued > limits.QueuedLeases {
		w.t.Fatalf("%d cores and %d jobs, %d of them queued, are past the limits %+v", cores, jobs, queued, limits)
	}
}
