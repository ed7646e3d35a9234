package planning

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/predict"
	"github.com/gridbroker/gridbroker/units"
)

// randomSnapshot has tasks that each take their own time, learned from 300 past runs, on clusters that differ.
func randomSnapshot(random *rand.Rand, tasks, clusters int) Snapshot {
	stage := &api.Stage{Sweep: api.Sweep{Product: []api.Axis{{Name: "size", Range: &api.Range{From: int64(tasks / 10), Step: 1, Count: tasks}}}}}
	past := &predict.History{}
	for range 300 {
		task := 1 + random.IntN(tasks)
		past.Add(predict.Run{Parameters: sweep.Values(stage.Sweep, task), Speed: 1, Runtime: scale(10*time.Minute, 0.1+float64(task)/float64(tasks))})
	}
	s := Snapshot{Policy: DefaultPolicy(), SampleMoney: units.MaxCredits, Now: time.Unix(0, 0), Optimize: api.OptimizeCost, Free: units.MaxCredits, Stages: []StageSnapshot{{
		Stage: stage, Ready: true, MayStart: -1, Unfinished: taskset.Upto(tasks), Unstarted: taskset.Upto(tasks), Evidence: predict.Evidence{Past: past},
	}}}
	for i := range clusters {
		offer := market.Offer{
			Cluster: "main", Price: units.Credits(1+random.IntN(50)) * units.Credit / 10, Speed: 0.5 + 2*random.Float64(),
			NodeSize: units.Resources{Cores: 4 << random.IntN(3)}, StartDelay: time.Minute, MaxPaid: time.Duration(random.IntN(3)) * 2 * time.Hour,
		}
		for node := range 1 + random.IntN(8) {
			busy := market.Use{Resources: units.Resources{Cores: random.IntN(3)}, For: time.Duration(random.IntN(60)) * time.Minute}
			offer.Nodes = append(offer.Nodes, market.Node{Name: fmt.Sprint(node), Busy: []market.Use{busy}})
		}
		s.Sites = append(s.Sites, Site{Name: fmt.Sprint("site-", i), Clusters: []Cluster{{Offer: offer}}})
	}
	return s
}

// halfway gives a snapshot the deadline of the middle plan of its quote.
func halfway(t testing.TB, s *Snapshot) api.Quote {
	quote, err := Quote(*s)
	if err != nil {
		t.Fatal(err)
	}
	s.Deadline = s.Now.Add(quote.Plans[len(quote.Plans)/2].DurationUpper.Duration())
	return quote
}

func TestProposalsBuyWhatTheQuoteShowsWithinTheMoney(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := randomSnapshot(random, 10+random.IntN(2000), 1+random.IntN(6))
		plans := halfway(t, &s).Plans
		for i, plan := range plans[1:] {
			if plan.Cost < plans[i].Cost || plan.Duration > plans[i].Duration && !plan.Chosen && !plans[i].Chosen {
				t.Errorf("seed %d: %+v is no front", seed, plans)
			}
		}
		s.Capped, s.Free = true, plans[len(plans)-1].Cost.Share(int64(1+random.IntN(30)), 10)
		proposal, err := Propose(s)
		if err != nil {
			t.Fatal(err)
		}
		var held units.Credits
		for _, purchase := range proposal.Parts[0].Purchases {
			held += purchase.hold()
			if limit := purchase.Offer.MaxPaid; purchase.Slots > purchase.Offer.NodeSize.Cores || limit > 0 && purchase.Paid > limit {
				t.Errorf("seed %d: no site sells %+v", seed, purchase)
			}
		}
		if held == 0 || held > s.Free {
			t.Errorf("seed %d holds %s of %s credits", seed, held, s.Free)
		}
	}
}

func TestGangsNeverUseANodeTwice(t *testing.T) {
	parts := []vacancy{{seat: seat{slots: 3}}, {seat: seat{node: 1, slots: 1}}, {ready: time.Hour, seat: seat{node: 1, slots: 1}}}
	if joined := gangs(parts, 2); len(joined) != 2 || joined[0].ready != 0 || joined[1].ready != time.Hour {
		t.Errorf("%+v", joined)
	}
}

// BenchmarkPropose goes all the way from past runs to funded leases, on 100 clusters.
func BenchmarkPropose(b *testing.B) {
	for _, tasks := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(tasks), func(b *testing.B) {
			s := randomSnapshot(rand.New(rand.NewPCG(1, 0)), tasks, 100)
			halfway(b, &s)
			for b.Loop() {
				if _, err := Propose(s); err != nil {
					b.Fatal(err)
				}
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.Sys>>20), "peak-MiB")
		})
	}
}
