package study

import "sync"

// Progress says how far a study has come.
type Progress struct {
	// Done runs have ended, of Total.
	Done, Total int
	// Percent also counts the finished part of the long runs that are under way. It never falls.
	Percent int
}

// tracker adds up the progress of runs, and reports each change, one call at a time.
type tracker struct {
	mutex  sync.Mutex
	report func(Progress)
	latest Progress
	// percents sums the percentages of all runs.
	percents int
}

// follow gives the functions by which one run tells how many percent of it are done, and that it has ended.
func (t *tracker) follow() (advance func(percent int), end func()) {
	reached := 0
	move := func(percent, ended int) {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		t.percents, reached = t.percents+percent-reached, percent
		if now := (Progress{t.latest.Done + ended, t.latest.Total, t.percents / t.latest.Total}); now != t.latest {
			t.latest = now
			t.report(now)
		}
	}
	return func(percent int) { move(min(percent, 99), 0) }, func() { move(100, 1) }
}
