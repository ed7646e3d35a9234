package world

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/units"
)

// Each lease lasts for twice its paid time, and so past the moment at which a silent one is written off.
func TestLeasesThatTakeTurnsPayForTheirOwnTime(t *testing.T) {
	const work = 150 * time.Minute
	shared := site("shared", 1, 1, 1)
	shared.Policy, shared.Quantum = oar.Gang, units.Seconds(10*time.Minute)
	s, submission := newScenario(t, shared), sweep(2, work/2, 0)
	submission.Budget = new(units.Credit * 26 / 10)
	for _, submission.Name = range []string{"first", "second"} {
		s.must(errorOf(s.Broker.Submit(submission)))
	}
	for id := range core.ApplicationID(2) {
		status := s.rest(id + 1)
		took := status.Ended.Sub(status.Submitted)
		s.expect(status.State == api.Done && within(status.Spent, work.Hours(), 0.01) && (took-2*work).Abs() < 15*time.Minute, status)
	}
	if leases := s.Broker.Leases(); len(leases) != 2 {
		t.Errorf("want a lease each:\n%s", describeLeases(leases))
	}
}
