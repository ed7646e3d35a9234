package world

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

func TestFlagsHoldForAFewScatteredTasks(t *testing.T) {
	const runs = 20
	held := 0
	for seed := range uint64(runs) {
		_, status := eightCores(t).buyARow(scattered(rand.New(rand.NewPCG(seed, 0)), 24, 2*time.Second, 0.3), api.BasisHistory)
		if inTime(status) {
			held++
		}
	}
	if 10*held < 9*runs {
		t.Errorf("%d of %d held", held, runs)
	}
}

func TestTheFastestRowOfShortTasksIsAsFastAsQuoted(t *testing.T) {
	for _, known := range []bool{false, true} {
		s, submission := newScenario(t, site("thrift", 1, 2, 1), site("standard", 1, 2, 2), site("premium", 2, 2, 4)), sweep(30, 2*time.Second, 0)
		if known {
			submission = s.rehearse(submission, 30)
		}
		quote, err := s.Broker.Quote(submission)
		s.must(err)
		row := quote.Plans[len(quote.Plans)-1]
		submission.Budget, submission.Deadline.After, submission.Optimize = &row.Budget, row.Deadline, api.OptimizeTime
		id, cores := s.submit(submission), 0
		s.runUntil("its end", 100*time.Millisecond, func() bool {
			cores = max(cores, s.Sites[0].Use().Leased+s.Sites[1].Use().Leased+s.Sites[2].Use().Leased)
			return s.Broker.Status(id).AtRest()
		})
		status := s.rest(id)
		took := status.Ended.Sub(status.Submitted)
		// On a guess some cores are bought only after the first tasks, which costs a round and a start.
		s.expect(inTime(status) && cores == 8 && took <= row.DurationUpper.Duration() && took <= row.Duration.Duration()+6*time.Second, status)
	}
}

func TestTheChosenRowIsNotBeatenWhereLeasesAreLimited(t *testing.T) {
	for _, prices := range [][2]units.Credits{{1, 1}, {1, 2}, {2, 1}} {
		limited := site("limited", 2, 8, prices[0])
		limited.Limits = sites.Limits{Walltime: units.Seconds(24 * time.Hour), Jobs: 200}
		s, submission := newScenario(t, limited, site("open", 8, 8, prices[1])), sweep(5000, 10*time.Hour, 0)
		submission.Budget = new(60_000 * units.Credit)
		quote, err := s.Broker.Quote(submission)
		s.must(err)
		s.expectNoBeatenRow(quote)
		if row := chosen(quote); prices[1] == 1 && !row.WithinLimits {
			t.Errorf("at prices %v: %+v", prices, quote.Plans)
		}
	}
}
