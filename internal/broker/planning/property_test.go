package planning

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func oddSite(random *rand.Rand, name string) Site {
	site := idleSite(name, oneOf(random, 0, 1, 2, 5, 12), oneOf(random, 0, 1e-6, 1, 1, 3, 1000), oneOf(random, 0.01, 0.5, 1, 1, 4))
	site.MaxCores, site.MaxJobs = oneOf(random, 0, 0, 0, 1, 20), oneOf(random, 0, 0, 1, 6, 30)
	return site.changed(func(c *Cluster) {
		c.StartDelay, c.MaxPaid = oneOf(random, 0, time.Second, time.Minute), oneOf(random, 0, 0, time.Minute, 4*time.Hour)
		c.Queue, c.Startup = oneOf(random, 0, 0, time.Hour), oneOf(random, 0, 0, 5*time.Minute)
		c.WholeNodes, c.Detached, c.Unavailable = random.IntN(6) == 0, random.IntN(4) == 0, oneOf(random, "", "", "", "", "", "away")
		c.Later = oneOf(random, nil, nil, []market.Change{{In: time.Hour, Price: c.Price / 2}})
		for i := range c.Nodes {
			use := market.Use{Resources: units.Resources{Cores: 1 + random.IntN(8)}, For: scale(time.Hour, 3+5*random.Float64()), After: oneOf(random, 0, 0, 2*time.Hour)}
			c.Nodes[i].Busy = oneOf(random, nil, []market.Use{use})
		}
	})
}

func oddStage(random *rand.Rand) StageSnapshot {
	count, length := oneOf(random, 1, 2, 7, 60, 1000, 10_000_000), oneOf(random, time.Microsecond, time.Second, 10*time.Minute, time.Hour, 1000*time.Hour)
	stage := oneOf(random, unknownTasks(count), guessedTasks(count, length), measuredTasks(count, length, oneOf(random, 0, 0.3, 1.5)))
	stage.Stage.Resources.Cores, stage.Stage.Spread.Nodes = oneOf(random, 0, 0, 0, 3), oneOf(random, 0, 0, 0, 0, 2)
	stage.Stage.Walltime = units.Seconds(oneOf(random, 0, 0, 0, 2*length))
	return stage
}

// oddSnapshot mixes usual cases with free clusters, no clusters, passed deadlines, empty stages and huge counts.
func oddSnapshot(seed uint64) Snapshot {
	random := rand.New(rand.NewPCG(seed, 1))
	s := application(oddStage(random))
	for i := range oneOf(random, 0, 1, 1, 2, 3, 4) {
		s.Sites = append(s.Sites, oddSite(random, fmt.Sprint("site-", i)))
	}
	for i := range oneOf(random, 0, 0, 0, 1, 2) {
		stage := oddStage(random).following(fmt.Sprint("stage-", i), oneOf(random, nil, []int{i}, []int{0})...)
		if random.IntN(8) == 0 {
			stage.Unfinished, stage.Unstarted = taskset.Set{}, taskset.Set{}
		}
		s = s.withStage(stage)
	}
	s.Optimize, s.Shared, s.Running = oneOf(random, api.OptimizeCost, api.OptimizeTime, api.OptimizeBalanced), random.IntN(2) == 0, random.IntN(2) == 0
	if random.IntN(3) > 0 {
		s = s.withBudget(oneOf(random, 0, 1e-6, 1, 100, 1e6))
	}
	if random.IntN(3) > 0 {
		s = s.withDeadline(oneOf(random, -time.Hour, 0, time.Second, 3*time.Hour, 1000*time.Hour))
		s.Submitted = s.Now.Add(-2 * time.Hour)
	}
	s.Sampling = random.IntN(6) == 0
	for range min(oneOf(random, 0, 0, 1, 7), s.Stages[0].Unstarted.Len(), 7*len(s.Sites)) {
		s = s.withRunningTask(oneOf(random, 0, time.Minute, 20*time.Hour))
	}
	return s
}

func TestAnyProposalKeepsToTheMoneyTheTasksAndTheSites(t *testing.T) {
	for seed := range uint64(300) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := oddSnapshot(seed)
			proposal := proposalOf(t, s)
			if seed%8 == 0 && !reflect.DeepEqual(basketOf(proposal.Parts...), bought(t, s)) {
				t.Error("the same snapshot gave another proposal")
			}
			if held := basketOf(proposal.Parts...).held; held > s.Free || s.Sampling && held > s.SampleMoney {
				t.Errorf("it holds %s, of %s free and %s for a sample", held, s.Free, s.SampleMoney)
			}
			if o := proposal.Outlook; o != nil {
				checkRange(t, o.CostLower, o.Cost, o.CostUpper)
				checkRange(t, o.EndLower, o.End, o.EndUpper)
				checkRange(t, 0, o.Chance, 1)
			}
			if proposal.Resume > 0 {
				return
			}
			for i, part := range proposal.Parts {
				checkQuotas(t, s.Stages[i], part)
			}
			for _, site := range s.Sites {
				checkPurchasesAt(t, site, proposal)
			}
		})
	}
}

func checkRange[T ~int64 | ~float64](t *testing.T, lower, centre, upper T) {
	t.Helper()
	if !(0 <= lower && lower <= centre && centre <= upper) {
		t.Errorf("%v is not from %v to %v", centre, lower, upper)
	}
}

func checkQuotas(t *testing.T, stage StageSnapshot, part Part) {
	t.Helper()
	quotas, placed := basketOf(part).tasks, 0
	for _, share := range part.Shares {
		quotas += share.tasks()
	}
	for _, count := range part.Placement {
		placed += count
	}
	if stage.Ready && !part.NoCluster && placed != stage.Unstarted.Len() || quotas > placed {
		t.Errorf("of %d tasks it places %d, and gives quotas for %d", stage.Unstarted.Len(), placed, quotas)
	}
}

func checkPurchasesAt(t *testing.T, site Site, proposal Proposal) {
	t.Helper()
	cluster, jobs := site.Clusters[0], 0
	for _, part := range proposal.Parts {
		for _, p := range part.Purchases {
			if p.Site != site.Name {
				continue
			}
			jobs++
			tooLong := cluster.MaxPaid > 0 && max(p.Paid, p.Longest) > cluster.MaxPaid
			if p.Slots < 1 || p.Slots*p.Shape.Resources.Cores > cluster.NodeSize.Cores || tooLong || cluster.Unavailable != "" {
				t.Fatalf("%s does not sell %d slots for %v", site.Name, p.Slots, max(p.Paid, p.Longest))
			}
			if p.Paid <= 0 || p.tasks() == 0 || math.IsNaN(p.Bid) {
				t.Fatalf("a lease is paid for %v, has %d tasks and bids %v", p.Paid, p.tasks(), p.Bid)
			}
		}
	}
	if site.MaxJobs > 0 && jobs > site.MaxJobs {
		t.Errorf("%s takes %d jobs, and gets %d from %d stages", site.Name, site.MaxJobs, jobs, len(proposal.Parts))
	}
}

func TestAnyQuoteIsAFrontOrSaysWhyNot(t *testing.T) {
	for seed := range uint64(120) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			quote, err := Quote(oddSnapshot(seed))
			if _, refused := errors.AsType[*api.Error](err); refused {
				return
			}
			// JSON has no NaN and no infinity.
			if _, invalid := json.Marshal(quote); err != nil || invalid != nil {
				t.Fatal(err, invalid)
			}
			if quote.Feasible == (quote.Reason != "") {
				t.Errorf("feasible is %v, with the reason %q", quote.Feasible, quote.Reason)
			}
			for i, row := range quote.Plans {
				checkRange(t, row.CostLower, row.Cost, row.CostUpper)
				checkRange(t, row.DurationLower, row.Duration, row.DurationUpper)
				if i > 0 && (row.Cost <= quote.Plans[i-1].Cost || row.Duration >= quote.Plans[i-1].Duration) {
					t.Errorf("row %d is not both dearer and quicker than the one above: %+v", i, quote.Plans)
				}
			}
		})
	}
}

// BenchmarkQuote prices 100,000 tasks on 100 clusters, with the forecast and all the rows.
func BenchmarkQuote(b *testing.B) {
	s := randomSnapshot(rand.New(rand.NewPCG(1, 0)), 100_000, 100)
	rows := halfway(b, &s).Plans
	cost := rows[len(rows)/2].Cost.Float()
	for name, budget := range map[string]credits{"roomy": 1.5 * cost, "tight": cost, "refused": cost / 4} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				quoteOf(b, s.withBudget(budget))
			}
		})
	}
}
