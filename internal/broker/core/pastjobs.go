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

// LineageOf gives the lineage of a stage that an account runs.
func LineageOf(account market.Account, spec *api.Stage) Lineage {
	return Lineage{account, spec.Command, spec.Script, sweep.Columns(spec.Sweep)}
}

// PastJob is the stored record of an imported job, or of the mean task of a stage at speed 1.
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

// Lesson is the summary of a stage that has run. It helps to predict the runtimes of similar programs.
type Lesson struct {
	// Program becomes the latest program of Lineage.
	Lineage Lineage
	Program Program
	Job     PastJob
}

// recordHistory stores the mean runtime of each stage, before an application's stages leave memory.
func (c *Core) recordHistory(app *application) {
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
