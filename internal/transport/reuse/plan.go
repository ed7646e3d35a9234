package reuse

import (
	"context"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/parallel"
	"github.com/gridbroker/gridbroker/internal/spec/identity"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/internal/transport/results"
)

// Broker is the part of a client that reuse needs.
type Broker interface {
	ReuseOutputs(ctx context.Context, outputs api.OutputsToReuse) (missing []string, _ error)
	Upload(ctx context.Context, sources map[string]string) error
}

// Request is a new application, with what its user has said.
type Request struct {
	Application *api.Application
	// Sources gives the local path of each input, by checksum.
	Sources map[string]string
	Rerun   Rerun
}

// Plan says which result serves each task, and why the other tasks run.
type Plan struct {
	Request
	earlier *results.Earlier
	// stages is in the application's order.
	stages []*stage
	named  map[string]*stage
	// taken has the results that some task was matched with, whether or not they proved fit.
	taken   map[*results.Record]bool
	digests results.Digests
}

// stage is the plan for one stage.
type stage struct {
	api.NamedStage
	// offset counts the tasks of the stages before it.
	offset  int
	tasks   []task
	matched bool
}

type task struct {
	identity string
	// reads is the digest of the earlier results that it would read. It is only set if they are all reused.
	reads string
	// result is the one that was matched with it, or nil. It is reused unless the task has a cause to run.
	result *results.Record
	cause  cause
}

func (t *task) reused() bool { return t.result != nil && t.cause == noCause }

// NewPlan matches the tasks of an application with a folder's results. It changes nothing, there or at the broker.
func NewPlan(ctx context.Context, broker Broker, earlier *results.Earlier, request Request) (*Plan, error) {
	p := &Plan{Request: request, earlier: earlier, named: map[string]*stage{}, taken: map[*results.Record]bool{}, digests: results.Digests{}}
	offset := 0
	for _, spec := range request.Application.AllStages() {
		s := &stage{NamedStage: spec, offset: offset, tasks: make([]task, sweep.Len(spec.Sweep))}
		p.stages, p.named[s.Name], offset = append(p.stages, s), s, offset+len(s.tasks)
	}
	for _, s := range p.stages {
		p.planStage(s)
	}
	return p, p.dropUnavailable(ctx, broker)
}

// planStage plans a stage, after those that it reads.
func (p *Plan) planStage(s *stage) {
	if s.matched {
		return
	}
	s.matched = true
	for _, name := range s.Sources() {
		p.planStage(p.named[name])
	}
	identities, reads, mayReuse := identity.OfStage(s.Stage), p.digests.ReadsDigest(s.After, s.Each), p.sourcesReused(s)
	parallel.Each(len(s.tasks), func(i int) {
		t := &s.tasks[i]
		t.identity = identities.Task(i + 1)
		switch {
		case s.InPlace():
			t.cause = inPlace
		case mayReuse(i):
			t.reads = reads(i + 1)
		default:
			t.cause = sourceRuns
		}
	})
	p.match(s)
	asked := p.Rerun.in(s)
	parallel.Each(len(s.tasks), func(i int) {
		switch t := &s.tasks[i]; {
		case asked(i + 1):
			t.cause = rerunAsked
		case t.result != nil:
			t.cause = causeOf(p.earlier.Inspect(t.result))
		}
	})
	if len(p.stages) > 1 {
		p.digests[s.Name] = make([]results.Digest, len(s.tasks))
		for i, t := range s.tasks {
			if t.reused() {
				p.digests[s.Name][i] = t.result.Digest()
			}
		}
	}
}

// sourcesReused gives a test of whether all the tasks that a task reads are reused. It counts tasks from 0.
func (p *Plan) sourcesReused(s *stage) func(i int) bool {
	whole := !slices.ContainsFunc(s.After, func(name string) bool { return p.named[name].runsAny() })
	return func(i int) bool { return whole && (s.Each == "" || p.named[s.Each].tasks[i].reused()) }
}

func (s *stage) runsAny() bool {
	return slices.ContainsFunc(s.tasks, func(t task) bool { return !t.reused() })
}

// Batches lists the reused tasks for a quote, which needs no results.
func (p *Plan) Batches() (batches []api.ReusedBatch) {
	for _, s := range p.stages {
		for _, indexes := range s.batches() {
			batches = append(batches, api.ReusedBatch{Stage: s.Name, Tasks: ranges(indexes)})
		}
	}
	return batches
}

// RunsAny reports whether some task is not reused.
func (p *Plan) RunsAny() bool { return slices.ContainsFunc(p.stages, (*stage).runsAny) }

// Withdraw keeps later plans from the results that this one has turned down, so that --rerun holds even if this run is cut short.
func (p *Plan) Withdraw() error {
	serving, unwanted := map[*results.Record]bool{}, map[string]bool{}
	for _, s := range p.stages {
		for _, t := range s.tasks {
			if t.cause == rerunAsked || t.cause == deleted || t.cause == edited {
				unwanted[t.identity] = true
			} else if t.result != nil {
				serving[t.result] = true
			}
		}
	}
	return p.earlier.Withdraw(slices.DeleteFunc(slices.Clone(p.earlier.Records()), func(r *results.Record) bool {
		return serving[r] || r.Task.Identity == "" || !p.Rerun.all && !unwanted[r.Task.Identity]
	}))
}
