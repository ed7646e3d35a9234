package agentcore

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites"
)

// longQueue gives a site whose leases have all waited for a while.
func longQueue(t *testing.T, pace Pace, leases int) *world {
	w := newWorld(t, 1, sites.Limits{})
	w.pace, w.queueWait = pace, time.Hour
	w.restart()
	for range leases {
		w.buy(1)
	}
	w.until("all are queued", func() bool { return len(w.jobs) == leases })
	w.pass(10 * time.Second)
	return w
}

func TestTheBackOfALongQueueIsSeldomRead(t *testing.T) {
	const leases, span, polls = 40, 20 * time.Second, 200
	for most, pace := range map[int]Pace{
		polls * frontOfQueue: testPace(),
		polls*frontOfQueue + int(span/backOfQueuePoll)*(leases-frontOfQueue): sparingPace(),
	} {
		w := longQueue(t, pace, leases)
		before := asked[ReadJournal](w)
		w.pass(span)
		if reads := asked[ReadJournal](w) - before; reads > most {
			t.Errorf("%d reads of journals, want at most %d", reads, most)
		}
		w.jobs[leases-1].start = w.now
		w.pass(backOfQueuePoll + time.Second)
		if !w.deals[leases-1].started {
			t.Errorf("the start of the last lease is not reported at the pace %+v", pace)
		}
	}
}

func TestALeaseThatRanBetweenTwoListingsIsNoFailureOfTheSite(t *testing.T) {
	w := longQueue(t, testPace(), 2*frontOfQueue)
	before := asked[List](w)
	w.until("a listing has just been made", func() bool { return asked[List](w) > before })
	last, job := w.deals[len(w.deals)-1], w.jobs[len(w.jobs)-1]
	job.start, w.folders[job.Tag].contract.Terms.Paid = w.now.Add(3*tick), 2*tick
	w.until("it has ended", func() bool { return last.end != nil })
	if last.end.Cause != wire.EndPaidTime || len(w.agent.strikes) > 0 {
		t.Errorf("it ends as %+v, and the site has the strikes %v", last.end, w.agent.strikes)
	}
}
