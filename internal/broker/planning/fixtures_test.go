package planning

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/predict"
	"github.com/gridbroker/gridbroker/units"
)

// Most tests have tasks of an hour and cores at a credit an hour, so that a task costs one credit.

// unknownTasks is a sweep of which nothing is known.
func unknownTasks(count int) StageSnapshot {
	sweep := api.Sweep{Product: []api.Axis{{Name: "n", Range: &api.Range{Step: 1, Count: count}}}}
	return StageSnapshot{
		Stage: &api.Stage{Sweep: sweep}, Ready: true, MayStart: -1, LeastRate: market.Rate(units.Credit),
		Unfinished: taskset.Upto(count), Unstarted: taskset.Upto(count),
	}
}

// guessedTasks is a sweep that has only its user's estimate.
func guessedTasks(count int, estimate time.Duration) StageSnapshot {
	stage := unknownTasks(count)
	stage.Evidence.Estimate = estimate
	return stage
}

// measuredTasks is the rest of a sweep, of which 64 tasks have ended with this mean and scatter.
func measuredTasks(count int, mean time.Duration, scatter float64) StageSnapshot {
	const ended = 64
	stage := unknownTasks(count)
	stage.Evidence.Own = &predict.History{}
	for i := range ended {
		u := (float64(i*27%ended) + 0.5) / ended
		stage.Evidence.Own.Add(predict.Run{Speed: 1, Runtime: scale(mean, logNormal(-scatter*scatter/2, scatter)(u))})
	}
	return stage
}

// following names a stage, and has it wait for others.
func (s StageSnapshot) following(name string, after ...int) StageSnapshot {
	s.Name, s.After, s.Ready = name, after, len(after) == 0
	return s
}

// idleSite has one cluster with nodes of 8 cores.
func idleSite(name string, nodes int, price credits, speed float64) Site {
	offer := market.Offer{Cluster: "main", Price: fromCredits(price), Speed: speed, NodeSize: units.Resources{Cores: 8}, StartDelay: time.Second}
	for node := range nodes {
		offer.Nodes = append(offer.Nodes, market.Node{Name: fmt.Sprint(node)})
	}
	return Site{Name: name, Clusters: []Cluster{{Offer: offer}}}
}

func plainSite(nodes int) Site { return idleSite("plain", nodes, 1, 1) }

// cheapAndDear is 8 cores at a credit, and 128 at three.
func cheapAndDear() []Site { return []Site{idleSite("cheap", 1, 1, 1), idleSite("dear", 16, 3, 1)} }

// changed gives a site whose cluster has been changed.
func (s Site) changed(change func(*Cluster)) Site {
	s.Clusters = slices.Clone(s.Clusters)
	s.Clusters[0].Nodes = slices.Clone(s.Clusters[0].Nodes)
	change(&s.Clusters[0])
	return s
}

// busyFor has the site's own users take all its cores for a while.
func (s Site) busyFor(length time.Duration) Site {
	return s.changed(func(c *Cluster) {
		for i := range c.Nodes {
			c.Nodes[i].Busy = []market.Use{{Resources: c.NodeSize, For: length}}
		}
	})
}

// application wants the least cost, and has no limits.
func application(stage StageSnapshot, sites ...Site) Snapshot {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	// These clusters are as fast as they claim.
	policy := DefaultPolicy()
	policy.SpeedDoubt = 0
	return Snapshot{
		Now: now, Submitted: now, Optimize: api.OptimizeCost, Policy: policy, Free: units.MaxCredits, SampleMoney: units.MaxCredits,
		Sites: sites, Stages: []StageSnapshot{stage},
	}
}

func (s Snapshot) withBudget(budget credits) Snapshot {
	s.Budget, s.Free, s.Capped, s.SampleMoney = fromCredits(budget), fromCredits(budget), true, fromCredits(budget/10)
	return s
}

func (s Snapshot) withDeadline(in time.Duration) Snapshot {
	s.Deadline = s.Now.Add(in)
	return s
}

func (s Snapshot) hurried() Snapshot {
	s.Optimize = api.OptimizeTime
	return s
}

func (s Snapshot) promised() Snapshot {
	s.Shared, s.Class = true, market.Deadline
	return s
}

func (s Snapshot) withStage(stage StageSnapshot) Snapshot {
	s.Stages = append(slices.Clip(s.Stages), stage)
	return s
}

// withRunningTask starts a task of the first stage, in a lease of one slot at the first site.
func (s Snapshot) withRunningTask(ran time.Duration) Snapshot {
	s = s.after(0)
	s.Stages = slices.Clone(s.Stages)
	stage, cluster := &s.Stages[0], &s.Sites[0].Clusters[0]
	task := stage.Unstarted.Nth(0)
	stage.Unstarted = stage.Unstarted.Clone()
	stage.Unstarted.Remove(task)
	stage.Evidence.Running = append(slices.Clip(stage.Evidence.Running), predict.Run{Speed: 1, Runtime: ran, Cut: true})
	stage.Leases = append(slices.Clip(stage.Leases), Lease{
		Site: s.Sites[0].Name, Cluster: cluster.Cluster, Slots: 1, Cores: 1, Rate: market.Rate(cluster.Price), Left: 100 * time.Hour, Limit: 100*time.Hour + ran,
		Started: true, Running: []RunningTask{{Index: task, For: ran}},
	})
	cluster.Taken = append(cluster.Taken, Taken{Stage: 1, Use: market.Use{Resources: units.Resources{Cores: 1}, For: time.Hour}})
	return s
}

func quoteOf(t testing.TB, s Snapshot) api.Quote {
	t.Helper()
	quote, err := Quote(s)
	if err != nil {
		t.Fatal(err)
	}
	return quote
}

func chosenRow(t testing.TB, s Snapshot) api.Plan {
	t.Helper()
	quote := quoteOf(t, s)
	at := slices.IndexFunc(quote.Plans, func(row api.Plan) bool { return row.Chosen })
	if at < 0 {
		t.Fatalf("no plan is chosen: %s", quote.Reason)
	}
	return quote.Plans[at]
}

func proposalOf(t testing.TB, s Snapshot) Proposal {
	t.Helper()
	proposal, err := Propose(s)
	if err != nil {
		t.Fatal(err)
	}
	return proposal
}

// basket adds up some purchases.
type basket struct {
	leases, slots, tasks int
	held                 units.Credits
	slotsAt              map[string]int
}

func basketOf(parts ...Part) basket {
	b := basket{slotsAt: map[string]int{}}
	for _, part := range parts {
		for _, purchase := range part.Purchases {
			b.leases, b.slots, b.tasks, b.held = b.leases+1, b.slots+purchase.Slots, b.tasks+purchase.tasks(), b.held+purchase.hold()
			b.slotsAt[purchase.Site] += purchase.Slots
		}
	}
	return b
}

func (s Share) tasks() (count int) {
	for _, quota := range s.Quotas {
		count += quota.Tasks
	}
	return count
}

func bought(t testing.TB, s Snapshot) basket {
	t.Helper()
	return basketOf(proposalOf(t, s).Parts...)
}

func firstPurchase(t testing.TB, s Snapshot) Purchase {
	t.Helper()
	part := proposalOf(t, s).Parts[0]
	if len(part.Purchases) == 0 {
		t.Fatalf("nothing is bought: %s", part.Reason)
	}
	return part.Purchases[0]
}

func wantText(t testing.TB, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%q does not say %q", got, want)
	}
}

func wantBetween(t testing.TB, what string, got, least, most float64) {
	t.Helper()
	if !(got >= least && got <= most) {
		t.Errorf("%s is %.4g, want %.4g to %.4g", what, got, least, most)
	}
}
