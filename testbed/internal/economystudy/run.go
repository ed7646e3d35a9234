package economystudy

import (
	"cmp"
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
	// samplesPerPeriod is how often in a period the use of the grid is measured.
	samplesPerPeriod = 3
	// watchInterval is how often the user of an infeasible application reads its status.
	watchInterval = 10 * time.Second
)

// simulation is one run in progress.
type simulation struct {
	configuration
	scenario
	*world.World
	result
	// ids has the ID of each application, or zero if it was refused.
	ids    []core.ApplicationID
	opened time.Time
	// campaigns are the greedy account's applications, and campaignIDs has those that were accepted.
	campaigns   []application
	campaignIDs []core.ApplicationID
	failed      error
}

func (d *Design) run(c configuration, seed uint64) (*result, error) {
	t := &simulation{configuration: c, scenario: d.scenario(seed, c.mix)}
	var err error
	t.World, err = world.New(world.Options{
		Seed: seed, Grid: c.applyTo(t.grid), StartDelay: startDelay, Large: true,
		Ablations: core.Ablations{TrustsEstimates: c.estimates == usersEstimates, KeepsPlans: !c.replanning},
	})
	if err != nil {
		return nil, err
	}
	busy := d.arrivals + overtime
	if c.mix == longMix {
		busy = t.length
	}
	if err := t.addLocalJobs(d.warmUp + busy); err != nil {
		return nil, err
	}
	if err := t.RunFor(d.warmUp); err != nil {
		return nil, err
	}
	t.scheduleEvents()
	if c.greedy {
		t.campaigns = generator{Design: d, mix: usualMix, random: t.stream(greedStream)}.campaigns(t.cores())
		t.submitCampaigns()
	}
	for elapsed := time.Duration(0); elapsed < d.arrivals || elapsed < t.length && !t.over(); elapsed += periodLength {
		if err := t.runPeriod(elapsed < d.arrivals); err != nil {
			return nil, err
		}
	}
	t.collect()
	return new(t.result), errors.Join(t.failed, t.Audit())
}

func (c configuration) applyTo(grid sites.Grid) sites.Grid {
	grid.Sites = slices.Clone(grid.Sites)
	for i := range grid.Sites {
		grid.Sites[i].Limits.Jobs = cmp.Or(c.jobLimit, grid.Sites[i].Limits.Jobs)
		grid.Sites[i].Clusters = slices.Clone(grid.Sites[i].Clusters)
		for j := range grid.Sites[i].Clusters {
			switch cluster := &grid.Sites[i].Clusters[j]; c.pricing {
			case demandPrices:
				demand := market.Demand{K: 1, Target: 0.7, Smoothing: units.Seconds(30 * time.Minute)}
				cluster.Tariff = market.Tariff{Demand: &demand, Floor: cluster.Price / 2, Ceiling: 2 * cluster.Price}
			case auctionPrices:
				cluster.Tariff = market.Tariff{Auction: units.Seconds(2 * time.Minute)}
			}
		}
	}
	return grid
}

func (sim *simulation) addLocalJobs(period time.Duration) error {
	seeds := sim.stream(localStream)
	for _, site := range sim.Sites {
		for _, cluster := range site.Clusters {
			jobs, err := localJobs(cluster, sim.load, period, seeds.Uint64())
			if err != nil {
				return err
			}
			site.AddLocalJobs(cluster.Name, jobs)
		}
	}
	return nil
}

// scheduleEvents schedules the arrivals and the outages.
func (sim *simulation) scheduleEvents() {
	sim.opened, sim.ids, sim.outcomes = sim.Now(), make([]core.ApplicationID, len(sim.applications)), make([]outcome, len(sim.applications))
	for i, app := range sim.applications {
		sim.After(app.arrival, func() { sim.submit(i) })
	}
	if sim.failures {
		for _, o := range sim.outages() {
			sim.After(o.from, sim.Sites[o.site].Die)
			sim.After(o.until, sim.Sites[o.site].Revive)
		}
	}
}

// submit gives each application an account of its own, with just its budget.
func (sim *simulation) submit(i int) {
	app, name := sim.applications[i], fmt.Sprint("app-", i+1)
	s := world.Submission{Account: market.Account(name), Algorithm: sim.algorithm, Models: map[string]world.Model{}}
	s.Name, s.Budget, s.Deadline.After = name, &app.budget, units.Seconds(app.deadline)
	s.SiteBudgets = app.siteBudgets
	if sim.mix == hurriedMix {
		s.Optimize = api.OptimizeTime
	}
	if sim.mix == longMix {
		s.Class = market.BestEffort
	}
	for number, st := range app.stages {
		stage := api.NamedStage{Name: fmt.Sprint(number + 1)}
		stage.Estimate, stage.Spread.Ranks, stage.Sites = units.Seconds(st.estimate), app.ranks, app.sites
		if sim.estimates == exactEstimates {
			stage.Estimate = units.Seconds(st.meanRuntime())
		}
		if sim.checkpoints {
			stage.Checkpoint = &api.Checkpoint{}
		}
		if number > 0 {
			stage.After = []string{fmt.Sprint(number)}
		}
		s.Stages = append(s.Stages, stage)
		s.Models[stage.Name] = world.Model{
			Tasks: len(st.runtimes), Affinity: st.affinity, Saves: world.Saves{Takes: saveTime},
			Program: func(task, _, _ int) (time.Duration, int) { return st.runtimes[task-1], 0 },
		}
	}
	sim.failed = errors.Join(sim.failed, sim.Broker.Grant(s.Account, app.budget))
	id, quote, err := sim.Broker.SubmitWithQuote(s)
	o := &sim.outcomes[i]
	o.kind, o.feasible, o.chance = app.kind, app.feasible(), quote.Chance
	if refusal, refused := errors.AsType[*api.Error](err); refused {
		// A refusal that names no chance says that there is none.
		o.status.Reason, o.chance = refusal.Message, cmp.Or(o.chance, new(0.0))
		return
	}
	sim.failed, sim.ids[i] = errors.Join(sim.failed, err), id
	o.accepted, o.quoted = true, sim.Broker.Status(id).Quoted
	if !o.feasible {
		sim.watch(i)
	}
}

// watch follows what an application uses of its budget, until it is warned, paused or ended.
func (sim *simulation) watch(i int) {
	status := sim.Broker.Status(sim.ids[i])
	sim.outcomes[i].spentUntold = (status.Spent + status.Accrued).Float() / sim.applications[i].budget.Float()
	if told := status.Warning != nil || status.Paused || status.Admission == api.Refused || status.State.Ended(); !told {
		sim.After(watchInterval, func() { sim.watch(i) })
	}
}

func (s scenario) cores() (cores int) {
	for _, cluster := range clustersOf(s.grid) {
		cores += coresOf(cluster.Cluster)
	}
	return cores
}

func (sim *simulation) runPeriod(sampled bool) error {
	var p period
	cores := sim.cores()
	for range samplesPerPeriod {
		if err := sim.RunFor(periodLength / samplesPerPeriod); err != nil {
			return err
		}
		for _, site := range sim.Sites {
			use := site.Use()
			p.local, p.leased = p.local+float64(use.Local)/float64(cores*samplesPerPeriod), p.leased+float64(use.Leased)/float64(cores*samplesPerPeriod)
		}
	}
	if sampled {
		sim.periods = append(sim.periods, p)
	}
	return nil
}

// over reports whether every application is at rest.
func (sim *simulation) over() bool {
	return !slices.ContainsFunc(sim.ids, func(id core.ApplicationID) bool {
		status := sim.Broker.Status(id)
		return id != 0 && !status.AtRest()
	})
}

// collect reads the outcome of the run from the broker's records.
func (sim *simulation) collect() {
	earned := map[string]units.Credits{}
	for i, id := range sim.ids {
		if id != 0 {
			leases := sim.Broker.LeasesOf(id)
			sim.outcomes[i].status = sim.Broker.Status(id)
			sim.usefulHours += sim.usefulCoreHours(id, leases)
			sim.billedHours += sim.countLeases(leases, earned)
		}
	}
	for _, id := range sim.campaignIDs {
		sim.greedyHours += sim.countLeases(sim.Broker.LeasesOf(id), earned)
	}
	for _, site := range sim.Sites {
		sim.revenues = append(sim.revenues, revenue{site.Name, earned[site.Name]})
	}
}

// countLeases adds leases to their periods and to what their sites have earned, and gives their core time.
func (sim *simulation) countLeases(leases []*core.Lease, earned map[string]units.Credits) (coreHours float64) {
	sim.leases += len(leases)
	for _, l := range leases {
		hours := l.BilledCores * l.Elapsed.Hours()
		coreHours += hours
		earned[l.Site.Name] += l.Charge
		p := &sim.periods[min(int(l.Bought.Sub(sim.opened)/periodLength), len(sim.periods)-1)]
		p.credits, p.coreHours = p.credits+l.Charge.Float(), p.coreHours+hours
	}
	return coreHours
}
