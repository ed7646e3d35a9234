package world

import (
	"errors"
	"fmt"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// stormLength is how long faults and users' commands keep coming.
	stormLength = 4 * time.Minute
	// recoveryTimeout is how long the work may take once the faults have stopped. It may wait for the cheap hours of later days.
	recoveryTimeout = 72 * time.Hour
	// sharedAccount pays for some of the applications, which then compete for its credits.
	sharedAccount = "lab"
)

// Storm makes a random world from a seed, with applications, faults and users' commands to come.
func Storm(seed uint64) (*World, error) {
	w, err := New(randomOptions(seed))
	if err != nil {
		return nil, err
	}
	w.scheduleStorm(1+w.Random.IntN(3), func(*Submission) {})
	return w, nil
}

// scheduleStorm schedules some applications, each as adapt leaves it, with the faults and the commands.
func (w *World) scheduleStorm(applications int, adapt func(*Submission)) {
	w.Network = Network{Lost: w.Random.Float64() / 5, Late: w.Random.Float64() / 5, Repeated: w.Random.Float64() / 5, Lateness: w.UpTo(time.Minute)}
	w.After(stormLength, func() { w.Network = Network{} })
	w.fail(w.Broker.Grant(sharedAccount, units.Credits(1+w.Random.Int64N(int64(units.Credit)))))
	for i := range applications {
		submission := w.randomSubmission(fmt.Sprint("app-", i+1))
		adapt(&submission)
		w.After(w.UpTo(time.Duration(i)*stormLength/4), func() { w.allowRefusal(errorOf(w.Broker.Submit(submission))) })
	}
	for range w.Random.IntN(16) {
		w.After(w.UpTo(stormLength), w.injectFault)
	}
	for range w.Random.IntN(4) {
		w.After(w.UpTo(stormLength), func() { w.allowRefusal(w.randomCommand(core.ApplicationID(1 + w.Random.IntN(applications)))) })
	}
}

// RunStorm runs a storm to its end. Once the faults stop, it resumes the applications that a sample has paused,
// retries failed stages, and gives money to the applications that are out of budget. Then all the work must get done.
func (w *World) RunStorm() error {
	if err := w.RunFor(stormLength + longestFault); err != nil {
		return err
	}
	if err := w.RunToRest(recoveryTimeout); err != nil {
		return err
	}
	if err := w.resumeSampled(); err != nil {
		return err
	}
	if err := w.retryStages(); err != nil {
		return err
	}
	for _, site := range w.Sites {
		if site.Allocation != nil {
			site.Allocate(plenty)
		}
	}
	if err := w.RunFor(time.Minute); err != nil {
		return err
	}
	for _, app := range w.Broker.store.applications {
		if app.Outcome == api.OutOfBudget {
			w.fail(w.Broker.Amend(app.ID, w.lavish(app)))
			w.fail(w.Broker.Grant(sharedAccount, plenty))
			w.fail(w.Broker.Resume(app.ID, false))
		}
	}
	if err := w.RunToRest(recoveryTimeout); err != nil {
		return err
	}
	for _, app := range w.Broker.store.applications {
		if app.Outcome == "" || app.Outcome == api.OutOfBudget {
			return fmt.Errorf("application %s is stranded:\n%s", app.ID, w.Broker.describe())
		}
	}
	return nil
}

// resumeSampled resumes the applications that were measured, or that a sample refused. Any other pause is left to be found.
func (w *World) resumeSampled() error {
	for _, app := range w.Broker.store.applications {
		if app.Outcome == "" && (app.Measuring || app.Admission == api.Refused) {
			w.allowRefusal(errorOf(w.Broker.Review(app.ID)))
			w.fail(w.Broker.Resume(app.ID, false))
		}
	}
	return w.RunToRest(recoveryTimeout)
}

// retryStages retries the failed applications that have stages. It retries again while they run, and injects faults.
func (w *World) retryStages() error {
	const length = time.Minute
	retried := false
	for _, app := range w.Broker.store.applications {
		if app.Outcome == api.Failed && len(app.Stages) > 1 {
			retried = true
			w.fail(w.Broker.Resume(app.ID, true))
			w.After(w.UpTo(length), func() { w.allowRefusal(w.Broker.Resume(app.ID, true)) })
			w.After(w.UpTo(length), w.injectFault)
		}
	}
	if !retried {
		return nil
	}
	w.After(w.UpTo(length), w.Broker.CrashInCommit)
	w.After(length+w.UpTo(length), w.Broker.Start)
	if err := w.RunFor(2*length + longestFault); err != nil {
		return err
	}
	return w.RunToRest(recoveryTimeout)
}

const longestFault = 90 * time.Second

// injectFault breaks something at random, and schedules its repair.
func (w *World) injectFault() {
	site := w.Sites[w.Random.IntN(len(w.Sites))]
	forAWhile := func(broken *bool) func() {
		*broken = true
		return func() { *broken = false }
	}
	repair, lasts := func() {}, w.UpTo(longestFault)
	switch w.Random.IntN(10) {
	case 0:
		w.Broker.Crash()
		repair = w.Broker.Start
	case 1:
		w.Broker.CrashInCommit()
		repair = w.Broker.Start
	case 2:
		site.CrashAgent()
		repair = site.StartAgent
	case 3:
		repair = forAWhile(&site.CutOff)
	case 4:
		repair = forAWhile(&site.ManagerDown)
	case 5:
		repair = forAWhile(&site.DiskFull)
	case 6:
		// The clock never jumps under a running agent, but it may differ after a restart.
		site.CrashAgent()
		site.Skew = w.UpTo(2*time.Hour) - time.Hour
		repair = site.StartAgent
	case 7:
		site.KillJob(false)
	case 8:
		site.KillJob(true)
	case 9:
		// This is long enough for leases to be written off.
		repair, lasts = forAWhile(&site.CutOff), w.UpTo(15*time.Minute)
	}
	w.After(lasts, repair)
}

// randomCommand cancels, amends or resumes an application, or cancels or retries some of its tasks, as a user might.
func (w *World) randomCommand(id core.ApplicationID) error {
	switch w.Random.IntN(8) {
	case 0:
		return w.Broker.Cancel(id)
	case 1:
		return w.Broker.Amend(id, api.Amendment{Budget: new(units.Credits(w.Random.Int64N(int64(5 * units.Credit))))})
	case 2:
		return w.Broker.Amend(id, api.Amendment{Deadline: units.Deadline{After: units.Seconds(w.UpTo(stormLength))}})
	case 3, 4, 5:
		return w.randomTaskCommand(id)
	}
	return w.Broker.Resume(id, w.chance(0.5))
}

// allowRefusal lets a command be refused, but not fail in any other way.
func (w *World) allowRefusal(err error) {
	if _, refused := errors.AsType[*api.Error](err); !refused && !errors.Is(err, ErrDown) {
		w.fail(err)
	}
}

func errorOf[First any](_ First, err error) error { return err }
