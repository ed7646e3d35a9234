package world

import (
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

func TestTaskThatFindsNoRoomMovesAndUsesNoRetry(t *testing.T) {
	s := cheapAndDear(t)
	s.Sites[0].NoRoomFor = []int{1, 2, 3, 4}
	status := s.run(sweep(4, 5*time.Second, time.Hour))
	s.expect(status.State == api.Done && strings.Contains(strings.Join(status.Notes, ""), "the disk at cheap was full"), status)
}

func TestTaskThatFillsEveryDiskFailsAlone(t *testing.T) {
	s := cheapAndDear(t)
	for _, each := range s.Sites {
		each.NoRoomFor = []int{3}
	}
	status := s.run(sweep(8, time.Minute, 0))
	why, err := s.Broker.core.Explain(s.Now(), 1)
	s.must(err)
	s.expect(status.Tasks.Done == 7 && len(why.Failures) == 1 && strings.Contains(why.Failures[0].Reason, "needs more room"), status)
}
