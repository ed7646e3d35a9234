package planning

import (
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

func (s Site) allotted(left credits) Site {
	s.Allocation = &Cap{Free: fromCredits(left), Left: fromCredits(left)}
	return s
}

func tasksAt(row api.Plan, site string) (tasks int) {
	for _, share := range row.Clusters {
		if share.Site == site {
			tasks += share.Tasks
		}
	}
	return tasks
}

func TestSitesAreFilledInOrderOfPriceAsFarAsTheirMoneyGoes(t *testing.T) {
	s := application(measuredTasks(100, time.Hour, 0.05), idleSite("a", 8, 1, 1).allotted(30), idleSite("b", 8, 2, 1).allotted(60), idleSite("c", 8, 3, 1))
	for _, row := range quoteOf(t, s).Plans {
		if a, b := tasksAt(row, "a"), tasksAt(row, "b"); a > 30 || b > 30 || a+b+tasksAt(row, "c") != 100 || row.PastCap {
			t.Errorf("%+v", row)
		}
	}
	row := chosenRow(t, s)
	wantBetween(t, "the tasks at the cheapest site", float64(tasksAt(row, "a")), 24, 30)
	wantBetween(t, "the tasks at the next", float64(tasksAt(row, "b")), 24, 30)
	if verdicts := proposalOf(t, s).Clusters; !strings.Contains(verdicts[0].Reason, "only 30 credits of the allocation of a are left") {
		t.Errorf("%+v", verdicts)
	}
}

func TestTheRangeCountsOnDearerSitesOnceACapIsUsedUp(t *testing.T) {
	free, capped := idleSite("cheap", 8, 1, 1), idleSite("cheap", 8, 1, 1).allotted(200)
	upper := func(cheap Site) float64 {
		return chosenRow(t, application(guessedTasks(100, time.Hour), cheap, idleSite("dear", 8, 10, 1))).CostUpper.Float()
	}
	wantBetween(t, "the upper cost with the cap", upper(capped), 200+9*(upper(free)-200), 10*upper(free))
}

func TestAPlanPastTheCapsStillPlacesEveryTask(t *testing.T) {
	s := application(measuredTasks(100, time.Hour, 0.05), idleSite("a", 8, 1, 1).allotted(30), idleSite("b", 8, 2, 1).allotted(60))
	quote := quoteOf(t, s)
	if row := quote.Plans[0]; quote.Feasible || !row.PastCap || row.Chance > 0 || tasksAt(row, "a")+tasksAt(row, "b") != 100 {
		t.Errorf("%+v", quote)
	}
}

func TestALoneTaskGoesWhereOneCapPaysForAllOfIt(t *testing.T) {
	s := application(measuredTasks(1, time.Hour, 0.05), idleSite("cheap", 1, 1, 1).allotted(0.9), idleSite("dear", 1, 2, 1).allotted(3))
	if site := firstPurchase(t, s).Site; site != "dear" {
		t.Errorf("it runs at %s", site)
	}
}

func TestHoldsStayWithinWhatIsFreeAtEachSite(t *testing.T) {
	site := plainSite(8).allotted(500)
	site.Allocation.Free = fromCredits(2)
	wantBetween(t, "the holds", bought(t, application(measuredTasks(100, time.Hour, 0.05), site)).held.Float(), 0.1, 2)
}

func TestTheLastTaskOfAStageMayPassItsShareOfTheCaps(t *testing.T) {
	s := application(measuredTasks(1, time.Hour, 0.05).following("a"), idleSite("x", 8, 1, 1).allotted(10), idleSite("y", 8, 1, 1).allotted(10))
	if got := bought(t, s.withStage(guessedTasks(100, time.Hour).following("b", 0))); got.tasks != 1 {
		t.Errorf("%+v", got)
	}
}

func TestCapsAreWorthTheWorkThatTheyPayFor(t *testing.T) {
	for tasks, worth := range map[int]credits{100: 10 + 20, 1: 20} {
		s := application(guessedTasks(tasks, time.Hour), cheapAndDear()...)
		s.SiteBudgets = api.SiteBudgets{"cheap": fromCredits(10), "dear": fromCredits(60)}
		if got := s.CapsWorth(); got != fromCredits(worth) {
			t.Errorf("for %d tasks they are worth %s", tasks, got)
		}
	}
}
