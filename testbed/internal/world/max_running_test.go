package world

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

func TestALimitOnRunningTasksHoldsAcrossSitesAndIsQuoted(t *testing.T) {
	const tasks, mean = 120, 20 * time.Second
	for _, limit := range []int{1, 5, 12} {
		s, submission := newScenario(t, site("a", 1, 8, 1), site("b", 4, 8, 1)), scattered(rand.New(rand.NewPCG(1, 1)), tasks, mean, 0.3)
		submission.MaxRunning = limit
		id, quote, err := s.Broker.SubmitWithQuote(submission)
		s.must(err)
		cores := 0
		s.runUntil("its end", time.Second, func() bool {
			cores = max(cores, s.Sites[0].Use().Leased+s.Sites[1].Use().Leased)
			return s.Broker.Status(id).AtRest()
		})
		status, ideal, quoted := s.rest(id), tasks*mean/time.Duration(limit), chosen(quote).Duration.Duration()
		if took := status.Ended.Sub(status.Submitted); status.State != api.Done || cores != limit || max(took, quoted) > ideal*4/3 || quoted < ideal*9/10 {
			t.Errorf("a limit of %d gave %d cores, and it is %s after %s; the quote was %s, for work of %s:\n%s",
				limit, cores, status.State, took, quoted, ideal, describeLeases(s.Broker.Leases()))
		}
	}
}
