package builtin

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/host/process"
)

const (
	// An order to suspend is renewed at each turn. It lapses after lapseQuanta of them and lapseMargin.
	lapseQuanta, lapseMargin = 5, 10 * time.Second
	// suspendTimeout bounds the wait for a worker to stop its tasks.
	suspendTimeout = 5 * time.Second
)

// switchTurns suspends the jobs whose turn it is not, and only then resumes the others.
func (d *Driver) switchTurns() {
	var waiting, due []string
	for tag, r := range d.running {
		switch suspended := d.site.Suspended(tag) && !d.closed; {
		case r.killed || r.suspension == "":
		case suspended:
			waiting = append(waiting, tag)
		case r.suspended:
			due = append(due, tag)
		}
	}
	d.suspend(waiting)
	d.resume(due)
}

// suspend returns when the jobs' workers have stopped their tasks, or have left.
// A job that cannot be told runs on: that slows its neighbours, but loses nothing.
func (d *Driver) suspend(tags []string) {
	until := time.Now().Add(lapseQuanta*d.site.Quantum() + lapseMargin)
	tags = slices.DeleteFunc(tags, func(tag string) bool {
		r := d.running[tag]
		r.suspended = true
		return r.suspension.Order(until) != nil
	})
	obeyed := func(tag string) bool { return !d.running[tag].suspension.Pending() }
	giveUp := time.Now().Add(suspendTimeout)
	for pause := time.Millisecond; len(tags) > 0 && time.Now().Before(giveUp); pause = min(2*pause, 50*time.Millisecond) {
		tags = process.SendContinue(tags)
		time.Sleep(pause)
		tags = slices.DeleteFunc(tags, obeyed)
	}
}

func (d *Driver) resume(tags []string) {
	if len(tags) == 0 {
		return
	}
	for _, tag := range tags {
		if r := d.running[tag]; r.suspension != "" {
			r.suspended = r.suspension.Lift() != nil // The next turn tries again.
		}
	}
	process.SendContinue(tags)
}

// setAlarm has the jobs scheduled again when the local manager next needs that. The time
// since they last were is added, or on a slow host the change of turns could use up each turn.
func (d *Driver) setAlarm(scheduled time.Time) {
	if d.alarm != nil {
		d.alarm.Stop()
	}
	if wake := d.site.Wake(); !wake.IsZero() && !d.closed {
		d.alarm = time.AfterFunc(wake.Sub(scheduled), func() {
			d.mutex.Lock()
			defer d.mutex.Unlock()
			d.startJobs()
		})
	}
}
