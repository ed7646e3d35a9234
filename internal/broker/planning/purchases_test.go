package planning

import (
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

func TestAGuessRisksOnlyAPartOfTheBudget(t *testing.T) {
	guess := application(guessedTasks(128, time.Hour), plainSite(16)).withBudget(300).hurried()
	wantBetween(t, "the slots on a guess", float64(bought(t, guess).slots), 2, 24)
	wantText(t, proposalOf(t, guess).Reason, "in doubt")
	measured := application(measuredTasks(128, time.Hour, 0.1), plainSite(16)).withBudget(300).hurried()
	wantBetween(t, "the slots once measured", float64(bought(t, measured).slots), 128, 128)
	wantBetween(t, "the slots with no time for a sample", float64(bought(t, guess.withDeadline(2*time.Hour)).slots), 64, 128)
}

func TestUnknownTasksStartOnOneNodeAndWidenAsTheyProveLong(t *testing.T) {
	s := application(unknownTasks(500), plainSite(16)).hurried()
	wantBetween(t, "the first slots", float64(bought(t, s).slots), 4, 8)
	wantBetween(t, "the slots after a minute", float64(bought(t, s.withRunningTask(time.Minute)).slots), 32, 127)
}

func TestASampleKeepsToItsTasksAndItsMoney(t *testing.T) {
	s := application(guessedTasks(200, time.Hour), plainSite(16)).hurried()
	s.Sampling, s.Stages[0].MayStart = true, 5
	wantBetween(t, "the slots for 5 tasks", float64(bought(t, s).slots), 1, 5)
	s.SampleMoney = 2 * units.Credit
	wantBetween(t, "the holds within 2 credits", bought(t, s).held.Float(), 0.01, 2)
	s.Stages[0].MayStart = 0
	if proposal := proposalOf(t, s); basketOf(proposal.Parts...).leases > 0 || proposal.OutOfBudget {
		t.Errorf("once the whole sample has started: %+v", proposal)
	}
}

func TestTooLittleMoneyStartsOnlyTasksThatItCanFinish(t *testing.T) {
	s := application(measuredTasks(100, time.Hour, 0.1), plainSite(16)).hurried()
	got := bought(t, s.withBudget(20))
	wantBetween(t, "the slots for 20 credits", float64(got.slots), 1, 10)
	wantBetween(t, "their tasks", float64(got.tasks), 1, 20)
	if proposal := proposalOf(t, s.withBudget(0.3)); !proposal.OutOfBudget || basketOf(proposal.Parts...).leases > 0 {
		t.Errorf("with the money for a third of a task: %+v", proposal)
	}
}

func TestLeasesAreNarrowWhereTasksScatter(t *testing.T) {
	width := func(stage StageSnapshot, site Site) float64 {
		got := bought(t, application(stage, site).hurried())
		return float64(got.slots) / float64(got.leases)
	}
	scattered := measuredTasks(32, time.Hour, 0.5)
	wantBetween(t, "the width for scattered tasks", width(scattered, plainSite(4)), 1, 1.5)
	wantBetween(t, "the width for short, even tasks", width(measuredTasks(3200, time.Second, 0.01), plainSite(4)), 4, 8)
	wantBetween(t, "the width where nodes are sold whole", width(scattered, plainSite(4).changed(func(c *Cluster) { c.WholeNodes = true })), 8, 8)
}

func TestASitesLimitsAreKept(t *testing.T) {
	buy := func(limit func(*Site)) basket {
		site := plainSite(8)
		limit(&site)
		return bought(t, application(measuredTasks(64, time.Hour, 0.5), site).hurried())
	}
	if got := buy(func(s *Site) { s.MaxJobs = 20 }); got.leases > 20 || got.slots != 64 {
		t.Errorf("within 20 jobs, want all 64 cores in wider leases: %+v", got)
	}
	if got := buy(func(s *Site) { s.MaxJobs, s.Jobs, s.JobEndsIn = 20, 20, time.Hour }); got.leases > 0 {
		t.Errorf("with no job left: %+v", got)
	}
	if got := buy(func(s *Site) { s.MaxCores = 12 }); got.slots < 10 || got.slots > 12 {
		t.Errorf("within 12 cores: %+v", got)
	}
}

func TestAHoldGrowsWithTheMoneyToSpare(t *testing.T) {
	s := application(measuredTasks(8, time.Hour, 0.1), plainSite(1)).hurried()
	tight, rich := firstPurchase(t, s.withBudget(9.5)), firstPurchase(t, s)
	wantBetween(t, "the hours paid on a tight budget", tight.Paid.Hours(), 0.1, 0.8)
	wantBetween(t, "the hours that top-ups may reach", tight.Longest.Hours(), 2, 24)
	wantBetween(t, "the hours paid with no budget", rich.Paid.Hours(), rich.Longest.Hours()-0.01, rich.Longest.Hours())
}

func TestALeaseThatWaitsLongHoldsLittle(t *testing.T) {
	s := application(measuredTasks(8, time.Hour, 0.01), plainSite(1).busyFor(5*time.Hour)).withBudget(8.5)
	wantBetween(t, "the minutes paid", firstPurchase(t, s).Paid.Minutes(), 0.1, 5)
}

func TestALeaseThatMayGetNoTopUpIsPaidForAllItsWork(t *testing.T) {
	site := plainSite(1).changed(func(c *Cluster) { c.Detached = true })
	purchase := firstPurchase(t, application(measuredTasks(32, time.Hour, 0.1), site).withBudget(45))
	if purchase.Paid < purchase.End {
		t.Errorf("it is paid for %v, up to %v, for work of %v", purchase.Paid, purchase.Longest, purchase.End)
	}
}

func TestALeaseEndsBeforeTheSitesLimitAndBeforeABookedJob(t *testing.T) {
	stage := measuredTasks(8, time.Hour, 0.1)
	limited := firstPurchase(t, application(stage, plainSite(1).changed(func(c *Cluster) { c.MaxPaid = 2 * time.Hour })))
	if limited.Longest != 2*time.Hour || !limited.AtLimit {
		t.Errorf("under a limit of 2h: %+v", limited)
	}
	booked := plainSite(1).changed(func(c *Cluster) {
		c.Nodes[0].Busy = []market.Use{{Resources: c.NodeSize, After: 6 * time.Hour, For: 30 * time.Hour}}
	})
	if before := firstPurchase(t, application(stage, booked).hurried()); before.StartsIn > time.Minute || before.Longest >= 6*time.Hour {
		t.Errorf("before a job in 6h, it starts in %v for %v", before.StartsIn, before.Longest)
	}
}

func TestOpenLeasesAreUsedBeforeNewOnes(t *testing.T) {
	s := application(measuredTasks(40, time.Hour, 0.1), plainSite(1))
	for range 8 {
		s = s.withRunningTask(30 * time.Minute)
	}
	part, shared := proposalOf(t, s).Parts[0], 0
	for _, share := range part.Shares {
		shared += share.tasks()
	}
	if shared != 32 || len(part.Purchases) > 0 {
		t.Errorf("the open leases get %d of 32 tasks, and %d are bought", shared, len(part.Purchases))
	}
}

func TestAQueuedLeaseWithNoWorkIsDropped(t *testing.T) {
	s := application(measuredTasks(2, time.Hour, 0.1), plainSite(1), idleSite("jammed", 1, 1, 1).busyFor(50*time.Hour))
	s.Sites[0].Clusters[0].NodeSize.Cores = 1
	s = s.withRunningTask(30 * time.Minute).hurried()
	s.Stages[0].Leases = append(s.Stages[0].Leases, Lease{Site: "jammed", Cluster: "main", Slots: 1, Cores: 1, StartsIn: 50 * time.Hour, Left: 5 * time.Hour, Limit: 5 * time.Hour})
	if shares := proposalOf(t, s).Parts[0].Shares; shares[0].Drop || !shares[1].Drop {
		t.Errorf("%+v", shares)
	}
}

func TestOnlyAStragglerGetsASecondCopy(t *testing.T) {
	s := application(measuredTasks(2, time.Hour, 0.1), plainSite(1)).withRunningTask(time.Hour).withRunningTask(5 * time.Hour)
	for speculate, want := range map[bool][]int{false: nil, true: {2}} {
		s.Stages[0].Stage.Speculate = speculate
		if got := proposalOf(t, s).Parts[0].Stragglers; !slices.Equal(got, want) {
			t.Errorf("with speculate %v the stragglers are %v", speculate, got)
		}
	}
}

func TestAProposalSaysWhyNoClusterTakesTheTasks(t *testing.T) {
	away := plainSite(1).changed(func(c *Cluster) { c.Unavailable = "its agent is away" })
	for reason, sites := range map[string][]Site{"no site has made an offer": nil, "its agent is away": {away}, "none of its nodes is up": {plainSite(0)}} {
		proposal := proposalOf(t, application(guessedTasks(4, time.Hour), sites...))
		if !proposal.NoCluster || proposal.OutOfBudget || proposal.Outlook != nil {
			t.Errorf("%s: %+v", reason, proposal.Verdict)
		}
		wantText(t, proposal.Reason, reason)
	}
}

func TestASampleOnFewCoresGetsQuotasForTheSampleOnly(t *testing.T) {
	s := application(guessedTasks(200, time.Hour), plainSite(1))
	s.Sampling, s.Stages[0].MayStart = true, 5
	wantBetween(t, "the quotas", float64(bought(t, s).tasks), 1, 10)
}

func TestNoMoreIsBoughtBehindALeaseThatIsOverdue(t *testing.T) {
	s := application(measuredTasks(8, time.Hour, 0.1), idleSite("jammed", 2, 1, 2), plainSite(1)).hurried()
	s.Stages[0].Leases = []Lease{{Site: "jammed", Cluster: "main", Slots: 1, Cores: 1, StartsIn: 5 * time.Hour, Overdue: true, Left: 5 * time.Hour, Limit: 5 * time.Hour}}
	if got := bought(t, s).slotsAt; got["jammed"] > 0 || got["plain"] != 8 {
		t.Errorf("it buys %v", got)
	}
}

func TestStagesThatStartTogetherShareTheMoney(t *testing.T) {
	site := plainSite(2).changed(func(c *Cluster) { c.Detached = true })
	s := application(measuredTasks(8, time.Hour, 0.05).following("left"), site).withStage(measuredTasks(8, time.Hour, 0.05).following("right"))
	for _, part := range proposalOf(t, s.withBudget(20).hurried()).Parts {
		wantBetween(t, "the holds of a stage", basketOf(part).held.Float(), 8, 11)
	}
}

func TestAMoldableTaskKeepsTheRanksOfALeaseThatIsAboutToStart(t *testing.T) {
	s := application(measuredTasks(1, time.Hour, 0.05), plainSite(1)).hurried()
	s.Stages[0].Stage.Spread = api.Spread{Ranks: 1, MaxRanks: 8, Speedup: api.Speedup{Serial: 0.1}}
	for wait, kept := range map[time.Duration]bool{10 * time.Second: true, 3 * time.Hour: false} {
		s.Stages[0].Leases = []Lease{{Site: "plain", Cluster: "main", Slots: 1, Cores: 2, Ranks: 2, Left: 9 * time.Hour, Limit: 9 * time.Hour, StartsIn: wait}}
		if ranks := chosenRow(t, s).Ranks; (ranks == 2) != kept {
			t.Errorf("with a wait of %v it takes %d ranks", wait, ranks)
		}
	}
}

func TestAStageWhoseSampleIsCompleteLeavesItsSlotsToTheOthers(t *testing.T) {
	site := plainSite(1)
	site.MaxJobs = 1
	for sampled := range 2 {
		s := application(guessedTasks(8, time.Minute).following("a"), site).withStage(guessedTasks(8, time.Minute).following("b"))
		s.Stages[sampled].MayStart, s.Stages[1-sampled].MayStart = 0, 4
		if got := bought(t, s); got.leases != 1 {
			t.Errorf("with the sample of stage %d complete: %+v", sampled, got)
		}
	}
}
