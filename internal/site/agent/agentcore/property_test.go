package agentcore

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

// The world checks its rules at every step; once the faults end, all must settle.
func TestAnyFaultsLeaveNothingBehind(t *testing.T) {
	const seeds = 300
	causes, ran := map[wire.Cause]bool{}, 0
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := storm(t, seed)
			w.heal()
			w.finish()
			ran++
			for _, d := range w.deals {
				causes[d.end.Cause] = true
			}
		})
	}
	for _, cause := range []wire.Cause{wire.EndStopped, wire.EndPaidTime, wire.EndExpired, wire.EndRefused, wire.EndDied, wire.EndSiteFault} {
		if ran == seeds && !causes[cause] {
			t.Errorf("no seed ends a lease as %s", cause)
		}
	}
}

func TestOneSeedGivesOneHistory(t *testing.T) {
	first, second := storm(t, 7), storm(t, 7)
	if !maps.Equal(first.asked, second.asked) || first.random.Uint64() != second.random.Uint64() {
		t.Errorf("two runs differ: %v and %v", first.asked, second.asked)
	}
}

func storm(t *testing.T, seed uint64) *world {
	w := newWorld(t, seed, sites.Limits{Cores: int(seed % 3 * 5), Jobs: int(seed % 5), QueuedLeases: int(seed % 4)})
	w.arraySize = int(seed % 7)
	if seed%11 < 4 {
		w.pace, w.site.Poll = sparingPace(), units.Seconds(time.Duration(seed%2)*time.Second)
	} else if seed%11 < 6 {
		w.pace.Eager = tick
	}
	w.restart()
	oneIn := func(n int) bool { return w.random.IntN(n) == 0 }
	upTo := func(d time.Duration) time.Duration { return time.Duration(w.random.Int64N(int64(d))).Truncate(tick) }
	w.delay = func(Action) time.Duration {
		if oneIn(30) {
			return upTo(3 * time.Second)
		}
		return upTo(3 * tick)
	}
	rarity := 3 + w.random.IntN(30)
	w.fault = func(action Action) (how fault) {
		if _, exchange := action.(Exchange); exchange && oneIn(5) {
			how.echo = upTo(5 * time.Second)
		}
		if oneIn(rarity) {
			// A read that fails consumes nothing.
			_, read := action.(ReadJournal)
			how.err, how.anyway = errInjected, !read && oneIn(2)
			if _, submit := action.(Submit); submit && oneIn(2) {
				how.err = errAway
				if !how.anyway && oneIn(2) {
					how.err = errFull
				}
			}
		}
		return how
	}
	for range 2 * time.Minute / tick {
		switch {
		case oneIn(150):
			d := w.buy(w.random.IntN(200))
			d.terms.Slots, d.terms.Paid, d.startBy = 1+w.random.IntN(6), tick+upTo(time.Minute), w.now.Add(upTo(time.Minute))
			d.terms.Program.Inputs = []api.Input{{Checksum: fmt.Sprint(w.random.IntN(3))}, {Checksum: fmt.Sprint(w.random.IntN(9))}}
			d.uploads, w.queueWait = oneIn(3), upTo(10*time.Second)
			for oneIn(4) {
				twin := w.buy(1 + w.random.IntN(20))
				twin.terms, twin.startBy = d.terms, d.startBy
			}
		case oneIn(250):
			w.restart()
		case oneIn(500) && len(w.deals) > 0:
			w.deals[w.random.IntN(len(w.deals))].stop = true
		case oneIn(500) && len(w.jobs) > 0:
			w.jobs = slices.Delete(w.jobs, 0, 1)
		case oneIn(500) && len(w.jobs) > 0:
			w.jobs[0].state = agent.JobLost
		}
		w.step()
	}
	return w
}
