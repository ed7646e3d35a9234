package planning

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

func TestEachObjectiveGetsItsOwnPlan(t *testing.T) {
	s := application(measuredTasks(400, time.Hour, 0.1), idleSite("cheap", 1, 1, 1), idleSite("fair", 8, 1.5, 1), idleSite("dear", 8, 30, 1))
	for objective, want := range map[api.Objective]int{api.OptimizeCost: 1, api.OptimizeBalanced: 2, api.OptimizeTime: 3} {
		s.Optimize = objective
		if got := bought(t, s).slotsAt; len(got) != want {
			t.Errorf("for %s it buys %v, want the %d cheapest sites", objective, got, want)
		}
	}
}

func TestDearCoresWorkNoFasterThanTheDeadlineNeeds(t *testing.T) {
	s := application(measuredTasks(800, 15*time.Minute, 0.1), cheapAndDear()...)
	// The cheap cores do 8 of the 200 hours of work in each hour.
	for _, c := range []struct{ hours, leastDear, mostDear float64 }{{40, 0, 0}, {10, 12, 20}, {4, 42, 64}} {
		got := bought(t, s.withDeadline(scale(time.Hour, c.hours))).slotsAt
		wantBetween(t, "the cheap slots", float64(got["cheap"]), 8, 8)
		wantBetween(t, "the dear slots", float64(got["dear"]), c.leastDear, c.mostDear)
	}
}

func TestAHurriedPlanGoesAsFastAsItsBudgetAllows(t *testing.T) {
	s := application(measuredTasks(400, time.Hour, 0.1), cheapAndDear()...).hurried()
	poor, rich := chosenRow(t, s.withBudget(700)), chosenRow(t, s.withBudget(1100))
	wantBetween(t, "the cost within 700", poor.Cost.Float(), 550, 700)
	wantBetween(t, "the cost within 1100", rich.Cost.Float(), 850, 1100)
	if rich.Duration >= poor.Duration {
		t.Errorf("more money takes %v, and less %v", rich.Duration, poor.Duration)
	}
}

func TestALatePlanHurriesOnlyWithMoneyToSpare(t *testing.T) {
	// The work costs 40 credits in 5 hours, or 56 in 3. The prices' unit must not matter.
	for _, unit := range []credits{0.001, 1, 10000} {
		for _, deadline := range []time.Duration{-time.Hour, time.Hour} {
			s := application(measuredTasks(40, time.Hour, 0.1), idleSite("cheap", 1, unit, 1), idleSite("dear", 1, 2*unit, 1)).withDeadline(deadline)
			for _, c := range []struct{ budget, mostCost, mostHours float64 }{{41, 40.5, 6}, {45, 40.5, 6}, {60, 51, 4.9}, {100, 65, 3.9}} {
				o := proposalOf(t, s.withBudget(c.budget*unit)).Outlook
				if o.Cost.Float() > c.mostCost*unit || o.End.Hours() > c.mostHours {
					t.Errorf("with %v credits and a deadline in %v, it plans %s credits and %v", c.budget*unit, deadline, o.Cost, o.End)
				}
			}
		}
	}
}

func TestAHurriedPlanIsNotSlowedForATriflingSaving(t *testing.T) {
	// All at once, the tasks take 20 s. The guess is so doubtful that each of these budgets has some risk, in any plan.
	s := application(guessedTasks(40, 20*time.Second), idleSite("a", 1, 180, 1), idleSite("b", 4, 180, 1)).hurried()
	for budget := 80.0; budget < 400; budget += 40 {
		if row := chosenRow(t, s.withBudget(budget)); row.Duration.Duration() > 30*time.Second {
			t.Errorf("with %v credits it takes %v, for %s", budget, row.Duration, row.Cost)
		}
	}
}

func TestAFreeClusterDoesNotWinHoweverSlowItIs(t *testing.T) {
	s := application(measuredTasks(64, time.Hour, 0.1), idleSite("free", 1, 0, 0.001), plainSite(8))
	s.Optimize = api.OptimizeBalanced
	wantBetween(t, "the hours", chosenRow(t, s).Duration.Duration().Hours(), 1, 3)
}

func TestTheSearchBeatsItsSeeds(t *testing.T) {
	gains := 0
	for budget := 260.0; budget < 560; budget += 30 {
		s := application(measuredTasks(150, time.Hour, 0.4), idleSite("a", 1, 1, 1), idleSite("b", 2, 1, 0.4), idleSite("c", 2, 6, 2), idleSite("d", 4, 5, 1))
		g := newGraph(s.withBudget(budget).hurried(), 0)
		_, err := g.choose()
		if err != nil {
			t.Fatal(err)
		}
		// The search adds its plan after the seeds.
		bred := g.best(g.rank)
		g.considered = g.considered[:len(g.considered)-1]
		seed := g.best(g.rank)
		if g.rank(bred) > g.rank(seed) {
			t.Errorf("with %v credits the search lost its best seed", budget)
		}
		if g.safe(bred) && bred.play(paced).end.mean() < 0.98*seed.play(paced).end.mean() {
			gains++
		}
	}
	wantBetween(t, "the budgets, of 10, at which it ends 2% sooner", float64(gains), 2, 10)
}

func TestEveryAlgorithmPlacesEveryTask(t *testing.T) {
	for _, name := range ga.AlgorithmNames() {
		s := application(measuredTasks(100, time.Hour, 0.1), cheapAndDear()...).withDeadline(6 * time.Hour)
		s.Algorithm = ga.Algorithm(name)
		if got := bought(t, s).tasks; got != 100 {
			t.Errorf("%s places %d tasks of 100", name, got)
		}
	}
}

func TestItWaitsForLowerPricesOnlyWhenThatIsSafe(t *testing.T) {
	site := plainSite(1).changed(func(c *Cluster) { c.Later = []market.Change{{In: 5 * time.Hour, Price: c.Price / 2}} })
	s := application(measuredTasks(16, time.Hour, 0.1), site)
	patient := s.withDeadline(12 * time.Hour)
	wantBetween(t, "the hours that it waits", proposalOf(t, patient).Resume.Hours(), 5, 5.01)
	wantBetween(t, "the cost", chosenRow(t, patient).Cost.Float(), 7.5, 9)
	if quoteOf(t, patient).CheaperAt.IsZero() || bought(t, patient).leases > 0 {
		t.Error("it does not say when prices fall, or buys before that")
	}
	for name, impatient := range map[string]Snapshot{"a near deadline": s.withDeadline(6 * time.Hour), "a hurry": s.hurried()} {
		if bought(t, impatient).leases == 0 {
			t.Errorf("it waits despite %s", name)
		}
	}
}

func TestNothingIsBoughtBeforeTheStartThatTheUserSet(t *testing.T) {
	s := application(measuredTasks(8, time.Hour, 0.05), plainSite(1))
	s.NotBefore = s.Now.Add(3 * time.Hour)
	proposal := proposalOf(t, s)
	if proposal.Resume != 3*time.Hour || basketOf(proposal.Parts...).leases > 0 {
		t.Errorf("%+v", proposal)
	}
	wantBetween(t, "the hours until the end", proposal.Outlook.End.Hours(), 4, 4.5)
}

func TestOthersGiveWayOnlyWhereThatSavesADeadline(t *testing.T) {
	site := plainSite(1).changed(func(c *Cluster) {
		c.Taken = []Taken{{Yields: true, YieldsIn: 10 * time.Minute, Use: market.Use{Resources: c.NodeSize, For: 10 * time.Hour}}}
	})
	for deadline, displaces := range map[time.Duration]bool{4 * time.Hour: true, 48 * time.Hour: false, 20 * time.Minute: false} {
		s := application(measuredTasks(8, time.Hour, 0.1), site).withDeadline(deadline).promised()
		if got := proposalOf(t, s).Displaces; got != displaces {
			t.Errorf("with a deadline of %v, it displaces: %v", deadline, got)
		}
	}
}

func TestAPromiseInDangerMakesRoomForNobody(t *testing.T) {
	s := application(measuredTasks(8, time.Hour, 0.1), plainSite(1)).promised()
	s.Protected = true
	safe, inDanger := proposalOf(t, s.withDeadline(48*time.Hour)).Outlook, proposalOf(t, s.withDeadline(70*time.Minute)).Outlook
	if safe.Bears != safe.Cost || inDanger.Bears != 0 {
		t.Errorf("safe: %+v; in danger: %+v", safe, inDanger)
	}
}

func TestALoneTasksChanceIsThatOfTheClusterThatItGets(t *testing.T) {
	// The slow cluster keeps the deadline if the task is short, and the quick one keeps the budget then. Neither does if it is much longer.
	slow, quick := idleSite("slow", 1, 1, 1), idleSite("quick", 1, 8, 2)
	chanceOn := func(sites ...Site) float64 {
		return proposalOf(t, application(guessedTasks(1, time.Hour), sites...).withBudget(6).withDeadline(time.Hour)).Outlook.Chance
	}
	wantBetween(t, "the chance with both", chanceOn(slow, quick), 0.1, max(chanceOn(slow), chanceOn(quick))+0.02)
}

func TestLeasesOnAGuessLeaveMostOfTheBudgetFree(t *testing.T) {
	for _, stage := range []StageSnapshot{unknownTasks(120), guessedTasks(120, time.Second)} {
		wantBetween(t, "the holds", bought(t, application(stage, plainSite(1)).withBudget(20)).held.Float(), 0.001, 4)
	}
}

func TestABidRisesWithUrgencyAndSpareMoney(t *testing.T) {
	s := application(measuredTasks(8, time.Hour, 0.1), plainSite(1))
	bid := func(budget credits, deadline time.Duration) float64 {
		return firstPurchase(t, s.withBudget(budget).withDeadline(deadline)).Bid
	}
	urgent := bid(24, 90*time.Minute)
	wantBetween(t, "an urgent bid", urgent, 1.5, 3)
	wantBetween(t, "a bid with time to spare", bid(24, 48*time.Hour), 1, urgent-0.3)
	wantBetween(t, "a bid with no money to spare", bid(9, 90*time.Minute), 1, 1.13)
}

func TestAChainBuysForItsFirstStageAndPricesAll(t *testing.T) {
	s := application(measuredTasks(16, time.Hour, 0.05).following("first"), plainSite(2)).withStage(measuredTasks(16, 2*time.Hour, 0.05).following("second", 0))
	for _, s := range []Snapshot{s.withDeadline(4 * time.Hour), s.withBudget(60).hurried()} {
		proposal := proposalOf(t, s)
		if first, second := basketOf(proposal.Parts[0]), basketOf(proposal.Parts[1]); first.tasks != 16 || second.leases > 0 {
			t.Errorf("it buys %+v for the first, and %+v for the second", first, second)
		}
		wantBetween(t, "the cost", proposal.Outlook.Cost.Float(), 47, 53)
		wantBetween(t, "the hours", proposal.Outlook.End.Hours(), 3, 3.7)
	}
}

func TestStagesSideBySideShareTheCores(t *testing.T) {
	s := application(measuredTasks(8, time.Hour, 0.05).following("left"), plainSite(1)).withStage(measuredTasks(8, time.Hour, 0.05).following("right"))
	wantBetween(t, "the hours of 16 tasks on 8 cores", chosenRow(t, s.hurried()).Duration.Duration().Hours(), 2, 2.6)
}

func TestAMoldableTaskTakesTheRanksThatItsDeadlineNeeds(t *testing.T) {
	stage := guessedTasks(1, 8*time.Hour)
	stage.Stage.Spread = api.Spread{Ranks: 2, MaxRanks: 32, Speedup: api.Speedup{Serial: 0.05}}
	stage.Evidence.Cores, stage.Evidence.Gain = 2, Gain(stage.Stage.Spread)
	s := application(stage, plainSite(4))
	if relaxed, pressed := chosenRow(t, s).Ranks, chosenRow(t, s.withDeadline(6*time.Hour)).Ranks; relaxed != 2 || pressed < 8 {
		t.Errorf("it takes %d ranks with no deadline, and %d with one", relaxed, pressed)
	}
}

func TestATaskThatNoClusterHoldsIsCoAllocated(t *testing.T) {
	reserves := func(c *Cluster) { c.Reserves = true }
	stage := guessedTasks(1, time.Hour)
	stage.Stage.Spread.Ranks, stage.Stage.CoAllocate = 20, true
	s := application(stage, idleSite("dear", 2, 2, 1).changed(reserves), idleSite("cheap", 2, 1, 1).changed(reserves))
	ranks := map[string]int{}
	for _, member := range firstPurchase(t, s).Members {
		ranks[member.Site] = member.Shape.Ranks
	}
	if ranks["cheap"] != 16 || ranks["dear"] != 4 {
		t.Errorf("the ranks are %v", ranks)
	}
}

func TestLargeInputsKeepTasksWhereTheyAre(t *testing.T) {
	stage := measuredTasks(8, time.Minute, 0.1)
	stage.InputSize, stage.SitesWithInputs = units.Bytes(1<<40), []string{"stocked"}
	if got := bought(t, application(stage, idleSite("fast", 1, 1, 2), idleSite("stocked", 1, 1, 1)).hurried()).slotsAt; got["fast"] > 0 {
		t.Errorf("it buys %v", got)
	}
}

func TestDearCoresDoNotRushWhileCheapOnesMayFallFree(t *testing.T) {
	s := application(measuredTasks(800, 15*time.Minute, 0.1), idleSite("cheap", 1, 1, 1).busyFor(100*time.Hour), idleSite("dear", 16, 3, 1))
	wantBetween(t, "the slots for 200 hours of work in 10", float64(bought(t, s.withDeadline(10*time.Hour)).slots), 20, 36)
}
