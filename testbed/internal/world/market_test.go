package world

import (
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

func withTariff(s sites.Site, tariff market.Tariff) sites.Site {
	s.Clusters[0].Tariff = tariff
	return s
}

func TestCheapHoursAreWaitedForIfTheDeadlineAllows(t *testing.T) {
	// The clocks go forward at 02:00, so 04:00 is two hours away, and 06:00 four.
	paris, _ := time.LoadLocation("Europe/Paris")
	start := time.Date(2027, 3, 28, 1, 0, 0, 0, paris)
	only := withTariff(site("only", 1, 4, 4), market.Tariff{Zone: "Europe/Paris", Hours: []market.Period{{From: 4 * 60, To: 8 * 60, Price: units.Credit}}})
	for deadline, price := range map[string]float64{"today 06:00": 1, "today 03:55": 4} {
		w, err := New(Options{Seed: 1, Grid: sites.Grid{Sites: []sites.Site{only}}, Start: start})
		s, submission := scenario{t, w}, sweep(60, time.Minute, 0)
		s.must(err)
		submission.Deadline, err = units.ParseDeadline(deadline, start)
		s.must(err)
		quote, err := s.Broker.Quote(submission)
		s.must(err)
		status := s.run(submission)
		waited := quote.CheaperAt.Sub(start).Round(time.Minute) == 2*time.Hour
		s.expect(inTime(status) && within(status.Spent, price, 0.05) && waited == (price == 1), status)
	}
}

func TestAPriceThatRisesWithDemandSendsWorkElsewhere(t *testing.T) {
	tariff := market.Tariff{Demand: &market.Demand{K: 10, Target: 0.1, Smoothing: units.Seconds(time.Minute)}, Floor: units.Credit, Ceiling: 5 * units.Credit}
	s := newScenario(t, withTariff(site("moving", 2, 4, 1), tariff), site("fixed", 2, 4, 2))
	first, second := sweep(4, 30*time.Minute, 3*time.Hour), sweep(8, time.Minute, time.Hour)
	second.Name = "second"
	early := s.submit(first)
	s.must(s.RunFor(20 * time.Minute))
	status := s.run(second)
	s.expect(len(status.Sites) == 1 && status.Sites[0].Name == "fixed", status)
	// The first one's price was locked.
	s.expect(within(s.Broker.Status(early).Spent, 2, 0.02), s.Broker.Status(early))
}

func TestTheMoreUrgentBidderWinsAndPaysTheOthersBid(t *testing.T) {
	s := newScenario(t, withTariff(site("only", 1, 1, 1), market.Tariff{Auction: units.Seconds(time.Minute)}))
	patient, urgent := sweep(4, time.Minute, 4*time.Hour), sweep(4, time.Minute, 15*time.Minute)
	urgent.Name, patient.Budget, urgent.Budget = "urgent", new(units.Credit), new(units.Credit)
	loser, winner := s.submit(patient), s.submit(urgent)
	s.expect(inTime(s.rest(winner)) && inTime(s.rest(loser)), s.Broker.Status(loser))
	leases := s.Broker.Leases()
	first, last := leases[0], leases[len(leases)-1]
	s.expect(first.Application == winner && first.Price > units.Credit && first.Price < 3*units.Credit/2 && last.Price == units.Credit, s.Broker.Status(winner))
}

func TestLargeInputsDoNotKeepAnApplicationOutOfAnAuction(t *testing.T) {
	s, submission := newScenario(t, withTariff(site("only", 1, 1, 1), market.Tariff{Auction: units.Seconds(10 * time.Second)})), sweep(4, time.Minute, 0)
	submission.Inputs = []api.Input{{Path: "genome", Size: 5 * units.GiB, Checksum: "a"}}
	id := s.submit(submission)
	s.must(s.RunFor(time.Hour))
	s.expect(s.Broker.Status(id).State == api.Done, s.Broker.Status(id))
}

func TestPriorityPreemptsBestEffortWhichPaysOnlyForWhatItKeeps(t *testing.T) {
	s := newScenario(t, site("only", 1, 4, 1))
	scavenger, urgent := sweep(8, 10*time.Minute, 0), sweep(4, time.Minute, 0)
	scavenger.Class, urgent.Class, urgent.Name = market.BestEffort, market.Priority, "urgent"
	first := s.submit(scavenger)
	s.must(s.RunFor(5 * time.Minute))
	status := s.run(urgent)
	s.expect(status.Ended.Sub(status.Submitted) < 90*time.Second && within(status.Spent, 2*4.0/60, 0.1), status)
	status = s.Broker.Status(first)
	s.expect(status.State == api.Done && len(s.Broker.Attempts(first)) == 12 && within(status.Spent, 0.5*80/60, 0.03), status)
}

func TestASiteSellsNoClassThatItsPolicyCannotEnforce(t *testing.T) {
	gang := site("gang", 1, 4, 1)
	gang.Policy = "gang"
	s, submission := newScenario(t, gang, site("easy", 1, 4, 5)), sweep(4, time.Minute, 0)
	submission.Class = market.Priority
	status := s.run(submission)
	s.expect(len(status.Sites) == 1 && status.Sites[0].Name == "easy", status)
}

func TestAnOwnerSpendsItsRevenueElsewhere(t *testing.T) {
	lyon, nancy := site("lyon", 1, 4, 1), site("nancy", 1, 4, 1)
	lyon.Owner, lyon.Allow, nancy.Allow = "lab-lyon", []string{string(core.Owner)}, []string{"lab-lyon"}
	s, own := newScenario(t, lyon, nancy), sweep(30, time.Minute, 0)
	own.Name, own.Account = "own", "lab-lyon"
	earned := s.run(sweep(60, time.Minute, 0)).Spent
	status := s.run(own)
	s.expect(status.State == api.Done && s.Broker.store.balances["lab-lyon"] == earned-status.Spent, status)
}

func TestAllowancesRefillAcrossARestart(t *testing.T) {
	for _, every := range []time.Duration{0, 2 * time.Hour} {
		s, submission := newScenario(t, site("only", 1, 4, 1)), sweep(40, time.Minute, 0)
		s.must(s.Broker.Do(func(c *core.Core, now time.Time) error {
			s.must(c.OpenAccount("lab"))
			return c.SetAllowance(now, "lab", api.Allowance{Level: units.Credit, Every: units.Seconds(every)})
		}))
		s.Broker.Crash()
		s.Broker.Start()
		s.must(s.RunFor(time.Minute))
		// The tasks take twice their estimate, and so more than one allowance.
		submission.Account, submission.Program = "lab", sweep(0, 2*time.Minute, 0).Program
		status := s.run(submission)
		s.must(s.RunFor(every))
		waited := status.Ended.Sub(status.Submitted) > time.Hour+30*time.Minute
		s.expect(status.State == api.Done && waited == (every > 0) && s.Broker.store.balances["lab"] == units.Credit, status)
	}
}

func TestTopUpsSpareALeaseTheHoldOfItsMargin(t *testing.T) {
	s, submission := newScenario(t, site("only", 8, 1, 1)), sweep(64, 10*time.Minute, 4*time.Hour)
	submission.Program = func(task, _, _ int) (time.Duration, int) { return time.Duration(5+task*7%11) * time.Minute, 0 }
	submission.Budget = new(units.Credit * 115 / 10)
	id := s.submit(submission)
	status := s.rest(id)
	cut := slices.ContainsFunc(s.Broker.Attempts(id), func(a core.Attempt) bool { return a.Outcome != core.Succeeded })
	s.expect(inTime(status) && !cut, status)
}
