package world

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomOptions(seed uint64) Options {
	random := rand.New(rand.NewPCG(seed, 1))
	options := Options{Seed: seed, StartDelay: oneOf(random, 0, time.Second, 10*time.Second)}
	for s := range 1 + random.IntN(3) {
		site := sites.Site{Name: fmt.Sprint("site-", s+1), Manager: sites.Builtin, Owner: oneOf(random, "", sharedAccount), Limits: sites.Limits{
			Cores: oneOf(random, 0, 0, 2, 6), QueuedLeases: oneOf(random, 0, 0, 1),
			Walltime: units.Seconds(oneOf(random, 0, 0, time.Minute, 10*time.Minute)),
		}}
		for c := range 1 + random.IntN(2) {
			site.Clusters = append(site.Clusters, sites.Cluster{
				Name: fmt.Sprint("cluster-", c+1), Nodes: 1 + random.IntN(3), CoresPerNode: oneOf(random, 1, 2, 4), Memory: 8 * units.GiB,
				Speed: oneOf(random, 0.5, 1, 1, 2), Price: oneOf[units.Credits](random, 0, 1, 1, 3, 10) * units.Credit,
			})
		}
		options.Grid.Sites = append(options.Grid.Sites, site)
	}
	for i := range options.Grid.Sites {
		site := &options.Grid.Sites[i]
		site.SSH, site.Clusters[0].WholeNodes, site.Clusters[0].GPUsPerNode = oneOf(random, "", "", "login"), random.IntN(5) == 0, random.IntN(3)
		site.Limits.Jobs = oneOf(random, 0, 0, 1, 3)
		site.Policy, site.LatePenalty = oneOf(random, oar.FCFS, oar.EASY, oar.Conservative, oar.MPFS), 0.5
		site.Clusters[0].Tariff = oneOf(random, market.Tariff{}, market.Tariff{}, market.Tariff{Auction: units.Seconds(10 * time.Second)},
			market.Tariff{Demand: &market.Demand{K: 1, Target: 0.5, Smoothing: units.Seconds(time.Minute)}},
			market.Tariff{Zone: "UTC", Hours: []market.Period{{From: 9*60 + 2, To: 9*60 + 20, Price: units.Credit / 2}}})
	}
	return options
}

func (w *World) randomSubmission(name string) Submission {
	random := w.Random
	typical, spread := oneOf(random, 200*time.Millisecond, 5*time.Second, 20*time.Second), oneOf(random, 0, 0.5, 1.9)
	failing, salt := oneOf(random, 0, 0, 0, 0.1, 1), random.Uint64()
	s := Submission{
		Tasks: 1 + random.IntN(40), Algorithm: oneOf(random, ga.MET, ga.MCT, ga.MECT, ga.GA),
		Program: func(task, attempt, _ int) (time.Duration, int) {
			runtime := time.Duration(float64(typical) * (1 + spread*(rand.New(rand.NewPCG(salt, uint64(task))).Float64()-0.5)))
			if rand.New(rand.NewPCG(salt+uint64(attempt), uint64(task))).Float64() < failing {
				return runtime, 1
			}
			return runtime, 0
		},
	}
	s.Name, s.Optimize = name, oneOf(random, api.OptimizeCost, api.OptimizeTime, api.OptimizeBalanced)
	s.Estimate = units.Seconds(oneOf(random, 0, typical, typical, typical/10, typical*3))
	s.Walltime = units.Seconds(oneOf(random, 0, 0, 0, typical*3/2, time.Minute))
	s.Retries, s.MaxFailures = random.IntN(3), oneOf(random, nil, nil, new(2), new(1000))
	s.Resources = units.Resources{Cores: oneOf(random, 1, 1, 2), Memory: oneOf(random, 0, 0, 3*units.GiB), GPUs: random.IntN(8) / 7}
	s.Spread = oneOf(random, api.Spread{}, api.Spread{}, api.Spread{}, api.Spread{Nodes: 2}, api.Spread{Ranks: 3},
		api.Spread{Ranks: 1, MaxRanks: 4, Speedup: api.Speedup{Serial: 0.2}}, api.Spread{Exclusive: true})
	s.Account = oneOf(random, core.Owner, sharedAccount)
	s.Deadline.After = units.Seconds(oneOf(random, 0, 3*time.Minute, time.Hour))
	s.NotBefore.After = units.Seconds(oneOf(random, 0, 0, 0, 0, time.Minute))
	s.Class = oneOf(random, "", "", "", market.Priority, market.BestEffort)
	s.Speculate, s.CoAllocate = w.chance(0.3), s.Class != market.BestEffort && s.Spread.Ranks > 1 && w.chance(0.7)
	if w.chance(0.3) {
		s.Stages, s.Stage, s.Tasks = w.randomStages(s.Stage), api.Stage{}, 1+s.Tasks/3
	}
	if w.chance(0.7) {
		work := (typical * time.Duration(s.Tasks*len(s.AllStages()))).Hours()
		s.Budget = new(units.Credits(work * oneOf(random, 0.5, 1.5, 5, 100) * float64(units.Credit)))
	}
	if salt%5 == 0 {
		s.Requests = func(task int) map[string]string {
			return map[string]string{"cores": fmt.Sprint(1 + task%2), "memory": fmt.Sprint(1+task%3, "G"), "estimate": (typical * time.Duration(1+task%4)).String()}
		}
	}
	s.Measure = w.chance(0.2)
	s.SampleBudget = oneOf(random, nil, nil, &api.SampleBudget{}, &api.SampleBudget{Share: 0.5}, &api.SampleBudget{Credits: 1 + units.Credits(typical.Hours()*3*float64(units.Credit))})
	return s
}

// randomStages makes a graph of copies of one stage, listed in random order.
func (w *World) randomStages(template api.Stage) (stages []api.NamedStage) {
	for i := range 2 + w.Random.IntN(3) {
		stage := api.NamedStage{Name: fmt.Sprint("stage-", i+1), AllowFailed: w.chance(0.5), Stage: template}
		for _, earlier := range stages {
			if stage.Each == "" && w.chance(0.3) {
				stage.Each = earlier.Name
			} else if w.chance(0.6) {
				stage.After = append(stage.After, earlier.Name)
			}
		}
		if w.chance(0.2) {
			stage.Estimate = 0
		}
		stages = append(stages, stage)
	}
	w.Random.Shuffle(len(stages), func(i, j int) { stages[i], stages[j] = stages[j], stages[i] })
	return stages
}
