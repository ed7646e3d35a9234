package core

import (
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// Lineage is what stays the same when a program is rebuilt, or given other inputs.
type Lineage struct {
	Account    market.Account `json:"account"`
	Command    []string       `json:"command,omitempty"`
	Script     string         `json:"script,omitempty"`
	Parameters []string       `json:"parameters,omitempty"`
}

// LineageOf gives that of an account's stage.
func LineageOf(account market.Account, spec *api.Stage) Lineage {
	return Lineage{account, spec.Command, spec.Script, sweep.Columns(spec.Sweep)}
}

// PastJob is stored: a job that was imported, or the mean task of a stage, at speed 1.
type PastJob struct {
	api.SimilarJob
	Cluster   string      `json:"cluster,omitempty"`
	InputSize units.Bytes `json:"input_size,omitempty"`
	// Application is zero for a job that was imported.
	Application ApplicationID `json:"application,omitempty"`
	Stage       int           `json:"stage,omitempty"`
}

// JobOf describes a task of a stage that has yet to run.
func JobOf(account market.Account, spec *api.Stage, submitted time.Time) (job PastJob) {
	job.PastJob = api.PastJob{
		Account: string(account), Program: ProgramName(spec.Command), Request: spec.Walltime, Submit: submitted,
		Cores: max(spec.Spread.Ranks, max(spec.Resources.Cores, 1)*max(spec.Spread.Nodes, 1)),
	}
	for _, input := range spec.Inputs {
		job.InputSize += input.Size
	}
	return job
}

// Lesson is what a stage that has run teaches about other programs than its own.
type Lesson struct {
	// Program is now the latest of Lineage.
	Lineage Lineage
	Program Program
	Job     PastJob
}

// drawLessons takes them from an application whose stages are about to leave memory.
func (c *Core) drawLessons(app *application) {
	for _, s := range app.stages {
		job, seconds, finished := JobOf(app.Account, s.spec, app.Submitted), 0.0, 0
		for _, run := range s.own.Nearest(nil, s.own.Len()) {
			if !run.Cut {
				seconds, finished = seconds+run.Runtime.Seconds()*run.Speed, finished+1
				job.Site, job.Cluster, _ = strings.Cut(run.Cluster, "/")
			}
		}
		if finished > 0 && !s.undefined {
			job.Application, job.Stage = app.ID, s.number
			job.Runtime = units.Seconds(max(seconds/float64(finished)*float64(time.Second), 1))
			c.unsaved.lessons = append(c.unsaved.lessons, Lesson{LineageOf(app.Account, s.spec), s.Program, job})
		}
	}
}
