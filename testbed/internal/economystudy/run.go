package economystudy

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/testbed/internal/world"
	"github.com/gridbroker/gridbroker/units"
)

const (
	startDelay = 10 * time.Second
	// samplesPerPeriod is how often the use of the grid is looked at.
	samplesPerPeriod = 3
)

// trial is one run under way.
type trial struct {
	configuration
	scenario
	*world.World
	result
	// ids goes with the applications, and has zero for those that were refused.
	ids    []core.ApplicationID
	opened time.Time
	failed error
}

func (d *Design) run(c configuration, seed uint64) (*result, error) {
	t := &trial{configuration: c, scenario: d.scenario(seed)}
	var err error
	t.World, err = world.New(world.Options{
		Seed: seed, Grid: c.pricing.applyTo(t.grid), StartDelay: startDelay, Large: true,
		Ablations: core.Ablations{TrustsEstimates: c.estimates == usersEstimates, KeepsPlans: !c.replanning},
	})
	if err != nil {
		return nil, err
	}
	if err := t.addLocalJobs(d.warmUp + d.arrivals + overtime); err != nil {
		return nil, err
	}
	if err := t.RunFor(d.warmUp); err != nil {
		return nil, err
	}
	t.open()
	for elapsed := time.Duration(0); elapsed < d.arrivals || elapsed < t.length && !t.over(); elapsed += periodLength {
		if err := t.runPeriod(elapsed < d.arrivals); err != nil {
			return nil, err
		}
	}
	t.close()
	return new(t.result), errors.Join(t.failed, t.Audit())
}

func (p pricing) applyTo(grid sites.Grid) sites.Grid {
	grid.Sites = slices.Clone(grid.Sites)
	for i := range grid.Sites {
		grid.Sites[i].Clusters = slices.Clone(grid.Sites[i].Clusters)
		for j := range grid.Sites[i].Clusters {
			switch c := &grid.Sites[i].Clusters[j]; p {
			case demandPrices:
				demand := market.Demand{K: 1, Target: 0.7, Smoothing: units.Seconds(30 * time.Minute)}
				c.Tariff = market.Tariff{Demand: &demand, Floor: c.Price / 2, Ceiling: 2 * c.Price}
			case auctionPrices:
				c.Tariff = market.Tariff{Auction: units.Seconds(2 * time.Minute)}
			}
		}
	}
	return grid
}

func (t *trial) addLocalJobs(period time.Duration) error {
	seeds := t.stream(localStream)
	for _, site := range t.Sites {
		for _, cluster := range site.Clusters {
			jobs, err := localJobs(cluster, t.load, period, seeds.Uint64())
			if err != nil {
				return err
			}
			site.AddLocalJobs(cluster.Name, jobs)
		}
	}
	return nil
}

// open books the arrivals and the outages.
func (t *trial) open() {
	t.opened, t.ids, t.outcomes = t.Now(), make([]core.ApplicationID, len(t.applications)), make([]outcome, len(t.applications))
	for i, app := range t.applications {
		t.After(app.arrival, func() { t.submit(i) })
	}
	if t.failures {
		for _, o := range t.outages() {
			t.After(o.from, t.Sites[o.site].Die)
			t.After(o.until, t.Sites[o.site].Revive)
		}
	}
}

// submit gives each application an account of its own, with just its budget.
func (t *trial) submit(i int) {
	app, name := t.applications[i], fmt.Sprint("app-", i+1)
	s := world.Submission{Account: market.Account(name), Algorithm: t.algorithm, Models: map[string]world.Model{}}
	s.Name, s.Budget, s.Deadline.After = name, &app.budget, units.Seconds(app.deadline)
	for number, st := range app.stages {
		stage := api.NamedStage{Name: fmt.Sprint(number + 1)}
		stage.Estimate, stage.Spread.Ranks = units.Seconds(st.estimate), app.ranks
		if t.estimates == exactEstimates {
			stage.Estimate = units.Seconds(st.meanRuntime())
		}
		if number > 0 {
			stage.After = []string{fmt.Sprint(number)}
		}
		s.Stages = append(s.Stages, stage)
		s.Models[stage.Name] = world.Model{Tasks: len(st.runtimes), Program: func(task, _, _ int) (time.Duration, int) { return st.runtimes[task-1], 0 }}
	}
	err := t.Broker.Grant(s.Account, app.budget)
	if err == nil {
		t.ids[i], err = t.Broker.Submit(s)
	}
	if refusal, refused := errors.AsType[*api.Error](err); refused {
		t.outcomes[i].status.Reason = refusal.Message
		return
	}
	t.failed, t.outcomes[i] = errors.Join(t.failed, err), outcome{accepted: true, quoted: t.Broker.Status(t.ids[i]).Quoted}
}

func (t *trial) runPeriod(sampled bool) error {
	var p period
	cores := 0
	for _, cluster := range clustersOf(t.grid) {
		cores += coresOf(cluster)
	}
	for range samplesPerPeriod {
		if err := t.RunFor(periodLength / samplesPerPeriod); err != nil {
			return err
		}
		for _, site := range t.Sites {
			use := site.Use()
			p.local, p.leased = p.local+float64(use.Local)/float64(cores*samplesPerPeriod), p.leased+float64(use.Leased)/float64(cores*samplesPerPeriod)
		}
	}
	if sampled {
		t.periods = append(t.periods, p)
	}
	return nil
}

// over reports whether every application is at rest.
func (t *trial) over() bool {
	return !slices.ContainsFunc(t.ids, func(id core.ApplicationID) bool {
		status := t.Broker.Status(id)
		return id != 0 && !status.AtRest()
	})
}

// close reads the broker's books.
func (t *trial) close() {
	for i, id := range t.ids {
		if id != 0 {
			t.outcomes[i].status = t.Broker.Status(id)
		}
	}
	earned := map[string]units.Credits{}
	for _, l := range t.Broker.Leases() {
		t.leases++
		earned[l.Site.Name] += l.Charge
		p := &t.periods[min(int(l.Bought.Sub(t.opened)/periodLength), len(t.periods)-1)]
		p.credits, p.coreHours = p.credits+l.Charge.Float(), p.coreHours+l.BilledCores*l.Elapsed.Hours()
	}
	for _, site := range t.Sites {
		t.revenues = append(t.revenues, revenue{site.Name, earned[site.Name]})
	}
}
