package world

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/predict"
	"github.com/gridbroker/gridbroker/units"
)

// Submission is an application whose tasks are modelled. Its name must be unique.
// If it has Stages, Tasks and Program apply to each stage that Models does not name.
type Submission struct {
	api.Application
	Tasks   int
	Program Program
	Saves   Saves
	// Requests, if set, gives what each task asks for, by the keys of an application file.
	Requests func(task int) map[string]string
	// Models overrides Tasks and Program, by the name of a stage.
	Models    map[string]Model
	Account   market.Account
	Algorithm ga.Algorithm
	// SameAs, if set, names another application with the same program. They share their past runs, and must not run together.
	SameAs string
	// Measure runs only a sample, and then pauses the application.
	Measure bool
}

// Model is the tasks of one stage.
type Model struct {
	Tasks   int
	Program Program
	Saves   Saves
	// Affinity multiplies a cluster's speed for these tasks, unknown to the broker. It is 1 for a cluster that is left out.
	Affinity map[ClusterID]float64
}

// ClusterID names a cluster of the grid.
type ClusterID struct{ Site, Cluster string }

func (b *Broker) prepare(s Submission) *core.Submission {
	var programs []core.Program
	past := map[core.Program]*predict.History{}
	model := func(name string, stage *api.Stage, own Model) {
		if own.Program == nil {
			own.Tasks, own.Program, own.Saves = s.Tasks, s.Program, s.Saves
		}
		b.store.addHistory(past, core.Program(name))
		stage.Command, b.world.models[name], programs = []string{name}, own, append(programs, core.Program(name))
		stage.Sweep = api.Sweep{Product: []api.Axis{{Name: "n", Range: &api.Range{From: 1, Step: 1, Count: own.Tasks}}}}
		if s.Requests != nil {
			tabulate(stage, own.Tasks, s.Requests)
		}
	}
	s.Stages = slices.Clone(s.Stages)
	if len(s.Stages) == 0 {
		model(cmp.Or(s.SameAs, s.Name), &s.Stage, Model{})
	}
	for i := range s.Stages {
		model(cmp.Or(s.SameAs, s.Name)+"/"+s.Stages[i].Name, &s.Stages[i].Stage, s.Models[s.Stages[i].Name])
	}
	b.store.definitions[s.Name] = &s.Application
	return &core.Submission{
		Application: s.Application, Account: cmp.Or(s.Account, core.Owner), Algorithm: s.Algorithm, Key: s.Name, Measure: s.Measure,
		Grid: b.world.options.GridID, Definition: s.Name, Programs: programs, Past: past, At: b.world.now,
	}
}

// tabulate gives a stage a table with a column for each key of its tasks' requests.
func tabulate(stage *api.Stage, tasks int, requests func(task int) map[string]string) {
	keys := slices.Sorted(maps.Keys(requests(1)))
	stage.Sweep, stage.PerTask = api.Sweep{Columns: append([]string{"n"}, keys...)}, map[string]string{}
	for _, key := range keys {
		stage.PerTask[key] = "{{" + key + "}}"
	}
	for task := 1; task <= tasks; task++ {
		row, own := []string{strconv.Itoa(task)}, requests(task)
		for _, key := range keys {
			row = append(row, own[key])
		}
		stage.Sweep.Rows = append(stage.Sweep.Rows, row)
	}
}

// Quote prices an application.
func (b *Broker) Quote(s Submission) (api.Quote, error) {
	if b.core == nil {
		return api.Quote{}, ErrDown
	}
	return planning.Quote(b.core.Preview(b.prepare(s)))
}

// Review prices what is left of an application that has been submitted.
func (b *Broker) Review(id core.ApplicationID) (api.Quote, error) {
	if b.core == nil {
		return api.Quote{}, ErrDown
	}
	snapshot, err := b.core.Review(b.world.now, id)
	if err != nil {
		return api.Quote{}, err
	}
	return planning.Quote(snapshot)
}

// Submit starts an application, unless its limits cannot be kept.
func (b *Broker) Submit(s Submission) (core.ApplicationID, error) {
	id, _, err := b.SubmitWithQuote(s)
	return id, err
}

// SubmitWithQuote is Submit, and also gives the quote that let the application in or refused it.
func (b *Broker) SubmitWithQuote(s Submission) (id core.ApplicationID, quote api.Quote, err error) {
	if b.core == nil {
		return 0, quote, ErrDown
	}
	quote, err = planning.Admit(b.core.Preview(b.prepare(s)))
	if err != nil {
		return 0, quote, err
	}
	if !quote.Feasible {
		return 0, quote, &api.Error{Code: api.CodeInfeasible, Message: quote.Reason, Quote: &quote}
	}
	err = b.Do(func(c *core.Core, _ time.Time) (err error) {
		submission := b.prepare(s)
		submission.Quote = quote
		id, err = c.Submit(submission)
		return err
	})
	return id, quote, err
}

// Resume continues an application. With retry, its failed tasks run again.
func (b *Broker) Resume(id core.ApplicationID, retry bool) error {
	return b.withProgress(core.Resumption{ID: id, Retry: retry}, (*core.Core).Resume)
}

// withProgress applies a command, once its resumption has the Progress that it needs.
func (b *Broker) withProgress(resumption core.Resumption, command func(*core.Core, time.Time, core.Resumption) error) error {
	return b.Do(func(c *core.Core, now time.Time) (err error) {
		if record, needed := c.ToReplay(resumption); needed {
			work, _ := b.store.stageSource(record) // A store in memory cannot fail.
			if resumption.Progress, err = core.Replay(record, work); err != nil {
				return err
			}
		}
		return command(c, now, resumption)
	})
}

// Amend changes an application's limits.
func (b *Broker) Amend(id core.ApplicationID, change api.Amendment) error {
	return b.Do(func(c *core.Core, now time.Time) error { return c.Amend(now, id, change) })
}

// Cancel ends an application.
func (b *Broker) Cancel(id core.ApplicationID) error {
	return b.Do(func(c *core.Core, now time.Time) error { return c.Cancel(now, id) })
}

// Grant issues credits to an account, which is opened if need be.
func (b *Broker) Grant(account market.Account, amount units.Credits) error {
	return b.Do(func(c *core.Core, _ time.Time) error {
		_ = c.OpenAccount(account)
		return c.Grant(account, amount)
	})
}
