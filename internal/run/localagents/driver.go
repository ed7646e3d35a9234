package localagents

import (
	"context"
	"fmt"
	"slices"

	"github.com/gridbroker/gridbroker/internal/base/environ"
	"github.com/gridbroker/gridbroker/internal/site/drivers"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites/agent"
)

// runDriver lets several runs share a driver. Each job is submitted in the environment of its own run.
type runDriver struct {
	agent.Driver
	agents *Agents
	site   *siteAgent
}

// runArrayDriver is a runDriver for a manager that has job arrays.
type runArrayDriver struct {
	runDriver
	arrays agent.ArrayDriver
}

func (a *Agents) shareDriver(driver agent.Driver, site *siteAgent) agent.Driver {
	shared := runDriver{driver, a, site}
	if arrays, has := driver.(agent.ArrayDriver); has {
		return runArrayDriver{shared, arrays}
	}
	return shared
}

// environment gives a terminal's environment, with the variables that are part of the agent's grid.
func (g *siteAgent) environment(terminal Terminal) environ.List {
	if _, own := terminal.(*ownTerminal); own {
		return slices.Concat(terminal.Environment(), g.variables)
	}
	return drivers.WithVariables(terminal.Environment(), g.variables)
}

// forSite gives the context of a call that is for no one application.
func (d runDriver) forSite(ctx context.Context) context.Context {
	d.agents.mu.Lock()
	defer d.agents.mu.Unlock()
	return environ.With(ctx, d.site.environment(d.agents.bestUser(d.site).Terminal))
}

// forRun gives the context of a submission.
func (d runDriver) forRun(ctx context.Context, runner Terminal) context.Context {
	return environ.WithLimits(environ.With(ctx, d.site.environment(runner)), runner.Limits())
}

func (d runDriver) runnerOf(ctx context.Context, job agent.Job) (Terminal, error) {
	id, err := d.site.link.Application(ctx, wire.Tag(job.Tag))
	if runner := d.agents.runnerOf(id); err == nil && runner != nil {
		return runner, nil
	}
	return nil, fmt.Errorf("%w: %w: no command runs its application", agent.ErrRefused, agent.ErrTemporary)
}

func (d runDriver) Describe(ctx context.Context) ([]agent.Capacity, error) {
	return d.Driver.Describe(d.forSite(ctx))
}

func (d runDriver) List(ctx context.Context, jobs []agent.Job) ([]agent.JobStatus, error) {
	return d.Driver.List(d.forSite(ctx), jobs)
}

func (d runDriver) Cancel(ctx context.Context, job agent.JobStatus) error {
	return d.Driver.Cancel(d.forSite(ctx), job)
}

func (d runDriver) Submit(ctx context.Context, job agent.Job) error {
	runner, err := d.runnerOf(ctx, job)
	if err != nil {
		return err
	}
	return d.Driver.Submit(d.forRun(ctx, runner), job)
}

// SubmitArray ends the array before the first job of another run.
func (d runArrayDriver) SubmitArray(ctx context.Context, jobs []agent.Job) (tried int, _ error) {
	runner, err := d.runnerOf(ctx, jobs[0])
	if err != nil {
		return 1, err
	}
	if other := slices.IndexFunc(jobs[1:], func(job agent.Job) bool {
		its, _ := d.runnerOf(ctx, job)
		return its != runner
	}); other >= 0 {
		jobs = jobs[:1+other]
	}
	return d.arrays.SubmitArray(d.forRun(ctx, runner), jobs)
}
