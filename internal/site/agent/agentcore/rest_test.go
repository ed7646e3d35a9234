package agentcore

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/sites"
)

const testRest = 20 * time.Second

// restingWorld has a lease that has run quietly for a while. Its rests are long, so that what ends one stands out.
func restingWorld(t *testing.T) (*world, *deal) {
	w := newWorld(t, 1, sites.Limits{})
	w.pace.Rest, w.bell, w.news = testRest, "agent", 1
	w.restart()
	running := w.running()
	w.pass(testRest)
	before := asked[ReadJournal](w)
	w.until("a rest has just begun", func() bool { return asked[ReadJournal](w) > before })
	w.pass(2 * time.Second)
	return w, running
}

func TestAQuietLeaseIsReadListedAndReportedOnceInARest(t *testing.T) {
	w, _ := restingWorld(t)
	counts := func() [3]int { return [3]int{asked[ReadJournal](w), asked[List](w), asked[Exchange](w)} }
	before := counts()
	w.pass(5 * testRest)
	for i, count := range counts() {
		// The catalogue is sent now and then too.
		if count -= before[i]; count < 4 || count > 10 {
			t.Errorf("in five rests, the reads, listings and reports went from %v to %v", before, counts())
		}
	}
}

func TestNewsAndABellEndARest(t *testing.T) {
	w, running := restingWorld(t)
	running.stop = true
	w.news++
	w.pass(5 * time.Second)
	if running.end == nil {
		t.Error("a stop waits for the end of the rest")
	}
	w, _ = restingWorld(t)
	before := asked[ReadJournal](w)
	if w.handle(Rung{}); asked[ReadJournal](w) == before {
		t.Error("a ring brings no read")
	}
}

func TestAnAgentThatCanGetNoNewsKeepsReporting(t *testing.T) {
	for name, deafen := range map[string]func(*world){
		"an older broker": func(w *world) { w.news = 0 },
		"a failing wait":  func(w *world) { fail[AwaitNews](w, always, fault{err: errInjected}) },
	} {
		w, _ := restingWorld(t)
		deafen(w)
		w.pass(5 * time.Second)
		before := asked[Exchange](w)
		if w.pass(time.Minute); asked[Exchange](w)-before < 50 {
			t.Errorf("with %s there are %d reports in a minute", name, asked[Exchange](w)-before)
		}
	}
}
