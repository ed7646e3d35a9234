package agentcore

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
)

var (
	errNoAccount = fmt.Errorf("%w: no such account", agent.ErrRefused)
	errFull      = fmt.Errorf("%w: too many jobs: %w", agent.ErrRefused, agent.ErrTemporary)
	errAway      = fmt.Errorf("the server is down: %w", agent.ErrTemporary)
)

// submissionsFail has every submission, of one job or of an array, fail with the error that is given for it.
func (w *world) submissionsFail(errorOf func(count int) error) {
	w.fault = func(action Action) fault {
		switch action.(type) {
		case Submit, SubmitArray:
			return fault{err: errorOf(w.submissions())}
		}
		return fault{}
	}
}

func (w *world) submissions() int { return asked[Submit](w) + asked[SubmitArray](w) }

func TestOneRefusalAnswersForAllLeasesLikeIt(t *testing.T) {
	for _, c := range []struct {
		name        string
		errorOf     func(int) error
		words       string
		submissions int
	}{
		{"in clear words", func(int) error { return errNoAccount }, "no such account", 1},
		{"in unknown words", func(count int) error { return fmt.Errorf("rule failed at 12:%d", count) }, "rule failed", maxSubmissions},
	} {
		for _, arraySize := range []int{0, 100} {
			t.Run(fmt.Sprint(c.name, " with arrays of ", arraySize), func(t *testing.T) {
				w := sparingWorld(t)
				w.arraySize = arraySize
				w.restart()
				w.submissionsFail(c.errorOf)
				for range 20 {
					w.buy(1)
				}
				w.pass(30 * time.Second)
				for _, d := range w.deals {
					if d.end == nil || !d.end.Lasting || !strings.Contains(d.end.Detail, c.words) {
						t.Fatalf("lease %s ends as %+v", d.tag, d.end)
					}
				}
				if w.submissions() != c.submissions {
					t.Errorf("%d submissions, want %d", w.submissions(), c.submissions)
				}
			})
		}
	}
}

func TestFailuresThatMayPassAreARefusalOnlyWhenTheyKeepComing(t *testing.T) {
	for name, upset := range map[string]func(*world){
		"errors that differ": func(w *world) {
			w.submissionsFail(func(count int) error { return errors.New(strings.Repeat("no ", count)) })
		},
		"an outdated offer": func(w *world) {
			w.submissionsFail(func(int) error { return errors.Join(agent.ErrRefused, agent.ErrOutdated) })
		},
		"jobs that start no worker": func(w *world) {
			w.queueWait = time.Hour
			w.fault = func(action Action) fault {
				if _, listing := action.(List); listing {
					for _, job := range w.jobs {
						job.state = agent.JobEnded
					}
				}
				return fault{}
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := sparingWorld(t)
			upset(w)
			for round := 1; round <= maxStrikes; round++ {
				d := w.buy(1)
				w.finish()
				if d.end.Cause != wire.EndRefused || d.end.Lasting != (round == maxStrikes) {
					t.Fatalf("lease %d ends as %+v", round, d.end)
				}
			}
		})
	}
}

func TestJobsThatAreCancelledTogetherAreNoRefusal(t *testing.T) {
	w := sparingWorld(t)
	w.queueWait = time.Hour
	for range 10 {
		w.buy(1)
	}
	w.pass(10 * time.Second)
	w.jobs = nil
	w.finish()
	for _, d := range w.deals {
		if d.end.Lasting {
			t.Errorf("lease %s ends as %+v", d.tag, d.end)
		}
	}
}

func TestAnOutdatedOfferIsRenewedAtOnce(t *testing.T) {
	w := sparingWorld(t)
	fail[Submit](w, 1, fault{err: errors.Join(agent.ErrRefused, agent.ErrOutdated)})
	w.buy(1)
	w.finish()
	if asked[Describe](w) != 2 {
		t.Errorf("%d descriptions, want 2", asked[Describe](w))
	}
}

func TestASiteWhoseQueuesAreAllClosedRefusesNothingForGood(t *testing.T) {
	w := sparingWorld(t)
	w.pass(time.Second)
	w.fault = func(action Action) fault {
		switch action.(type) {
		case Describe:
			return fault{err: errInjected}
		case Submit, SubmitArray:
			return fault{err: errors.Join(agent.ErrRefused, agent.ErrOutdated)}
		}
		return fault{}
	}
	for range 2 * maxStrikes {
		d := w.buy(1)
		w.finish()
		if d.end.Cause != wire.EndRefused || d.end.Lasting {
			t.Fatalf("lease %s ends as %+v", d.tag, d.end)
		}
	}
}

func TestLeasesWaitOutAFullLimitOrAnOutage(t *testing.T) {
	for cause, mostCommands := range map[error]int{errFull: 30, errAway: 100} {
		w := sparingWorld(t)
		w.arraySize = 0
		w.restart()
		w.submissionsFail(func(int) error { return cause })
		for range 20 {
			w.buy(1).startBy = w.now.Add(time.Hour)
		}
		w.pass(20 * time.Minute)
		for _, d := range w.deals {
			if d.end != nil || !strings.Contains(d.waits, agent.ErrTemporary.Error()) {
				t.Fatalf("lease %s has the end %+v, and waits as %q", d.tag, d.end, d.waits)
			}
		}
		w.wantCommands("in 20 minutes", mostCommands+3*2)
		w.heal()
		w.pass(longestHold + 30*time.Second)
		for _, d := range w.deals {
			if len(d.events) != 2 {
				t.Fatalf("after %q has passed, lease %s waits as %q", cause, d.tag, d.waits)
			}
		}
	}
}

func TestTheEndOfOurJobMakesRoomForTheNext(t *testing.T) {
	w := sparingWorld(t)
	first := w.running()
	w.submissionsFail(func(int) error { return map[bool]error{true: errFull}[len(w.jobs) > 0] })
	second := w.buy(0)
	w.pass(3 * time.Minute)
	before := w.submissions()
	w.until("it has just been tried", func() bool { return w.submissions() > before })
	first.stop = true
	w.pass(10 * time.Second)
	if !second.started {
		t.Errorf("it still waits, as %q", second.waits)
	}
}

func TestTheBuiltInManagerRefusesNothingForGood(t *testing.T) {
	w := newWorld(t, 1, sites.Limits{})
	w.site.Manager = sites.Builtin
	w.restart()
	w.submissionsFail(func(int) error { return errNoAccount })
	d := w.buy(1)
	w.finish()
	if d.end.Lasting {
		t.Errorf("the lease ends as %+v", d.end)
	}
}
