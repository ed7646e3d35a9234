package world

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/units"
)

func TestQuoteForeseesTheSlowdownAndTheBillOfMemoryBoundTasks(t *testing.T) {
	for _, selector := range []oar.Selector{oar.LessConsume, oar.Consumable} {
		narrow := site("narrow", 2, 8, 1)
		narrow.Selection, narrow.Clusters[0].MemBandwidth = selector, 3000*units.MBps
		s, submission := newScenario(t, narrow), sweep(60, time.Minute, 0)
		submission.Resources.Bandwidth, submission.Threshold = 1200*units.MBps, 1.2
		// A guess would allow for uneven tasks, and so for idle slots.
		submission = s.rehearse(submission, 12)
		quote, err := s.Broker.Quote(submission)
		s.must(err)
		// Three tasks take a whole node, and run a fifth longer: ten rounds of 72 s on 16 cores.
		status, quoted := s.run(submission), quote.Plans[len(quote.Plans)-1]
		took := status.Ended.Sub(status.Submitted)
		s.expect(within(status.Spent, 3.2, 0.03) && within(quoted.Cost, 3.2, 0.03) && (took-quoted.Duration.Duration()).Abs() < 15*time.Second, status)
		for _, lease := range s.Broker.Leases() {
			s.expect(lease.Slots <= 3, status)
		}
	}
}
