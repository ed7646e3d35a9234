package world

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

func TestCostOfAnUnevenSweepIsKnownEarly(t *testing.T) {
	s := newScenario(t, site("only", 1, 4, 1))
	submission := Submission{Tasks: 1000, Program: func(task, _, _ int) (time.Duration, int) {
		return time.Second + time.Duration(task*task)*100*time.Microsecond, 0
	}}
	submission.Name = "uneven"
	id, err := s.Broker.Submit(submission)
	s.must(err)
	s.runUntil("20 results", time.Second, func() bool { return s.Broker.Status(id).Tasks.Done >= 20 })
	early := s.Broker.Status(id)
	status := s.rest(id)
	s.expect(status.State == api.Done && within(*early.ExpectedCost, status.Spent.Float(), 0.1), early)
}
