package agentcore

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/spool/bell"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites"
)

// Options describes one incarnation of an agent.
type Options struct {
	Site sites.Site
	// Incarnation is an id that no earlier agent of the site has had.
	Incarnation string
	Pace        Pace
	// Arrays says that the driver takes [SubmitArray].
	Arrays      bool
	Confinement Confinement
	// Bell is set if the shell listens at it, and gives [Rung].
	Bell bell.Name
	// Found holds the leases in the spool.
	Found []Found
}

// Agent is the state of one incarnation of a site's agent. It is not safe for concurrent use.
type Agent struct {
	site        sites.Site
	pace        Pace
	arrays      bool
	confinement Confinement
	bell        bell.Name
	// leases is in order of arrival.
	leases []*lease
	byTag  map[wire.Tag]*lease
	// unsteady has those that the latest pass had to look after, in the same order.
	unsteady []*lease
	// hadStandby says that some lease has had a time to stand by.
	hadStandby bool

	spool     spoolState
	manager   managerState
	catalogue catalogueState
	link      linkState
	inquiry   inquiryState
	rest      restState
	// prices is by cluster.
	prices map[string]*prices
	// billing and holds are by cluster too.
	billing map[string]billingHistory
	holds   map[string]hold
	strikes map[jobKind]strikes
	// fetching holds the checksums of the inputs that are on their way.
	fetching map[string]bool

	// These belong to the current call of Handle.
	now     time.Time
	wake    time.Time
	actions []Action
}

// New returns an agent that starts now. Its first actions come from [Agent.Handle].
func New(now time.Time, options Options) *Agent {
	a := &Agent{
		site:        options.Site,
		pace:        options.Pace.within(options.Site.Poll.Duration()),
		arrays:      options.Arrays,
		confinement: options.Confinement,
		bell:        options.Bell,
		byTag:       map[wire.Tag]*lease{},
		billing:     map[string]billingHistory{},
		holds:       map[string]hold{},
		strikes:     map[jobKind]strikes{},
		fetching:    map[string]bool{},
		prices:      map[string]*prices{},
		link:        linkState{stamp: wire.Stamp{Incarnation: options.Incarnation}, startedAt: now},
		manager:     managerState{activityAt: now},
		now:         now,
	}
	if a.confinement.Lack != "" {
		a.site.Allow = a.confinement.SoleAccount(a.site)
	}
	for _, found := range options.Found {
		if found.Err != nil {
			a.spoolFailed(found.Err)
		}
		a.add(foundLease(found), false)
	}
	return a
}

// Handle takes in what has happened, if anything, and gives what to do next.
func (a *Agent) Handle(now time.Time, events ...Event) []Action {
	a.now, a.actions = now, nil
	for _, event := range events {
		a.applyEvent(event)
		a.noteEvent(event)
	}
	// A pass over all the leases after each of a run of calls would take quadratic time. It waits for the last.
	if len(events) == 1 && onlyFreesManager(events[0]) && now.Before(a.wake) {
		a.callManager()
		if a.manager.busy {
			return a.actions
		}
	}
	a.wake = time.Time{}
	a.findUnsteady()
	for _, l := range a.unsteady {
		a.checkEnd(l)
		a.learnBilling(l)
		l.findMissingInputs()
	}
	a.admit()
	a.decideRest()
	a.scheduleTransfers()
	a.scheduleSpoolActions()
	a.callManager()
	a.listen()
	a.report()
	return a.actions
}

// onlyFreesManager reports whether an event ends a call whose effect only a later listing shows.
func onlyFreesManager(event Event) bool {
	done, _ := event.(Done)
	switch done.Action.(type) {
	case Submit, Cancel:
		return true
	}
	return false
}

// Wake gives the moment at which Handle must be called if no event comes first.
// It is zero when the agent waits for nothing but events.
func (a *Agent) Wake() time.Time { return a.wake }

func (a *Agent) applyEvent(event Event) {
	switch event := event.(type) {
	case Done:
		a.finish(event.Action, nil)
	case Failed:
		a.finish(event.Action, event.Err)
	case JournalRead:
		a.journalRead(a.changing(event.Tag), event)
	case Revoked:
		a.revoked(a.changing(event.Tag), event)
	case Described:
		a.described(event.Capacities, nil)
	case ArraySubmitted:
		a.arraySubmitted(event.Jobs, event.Tried, event.Err)
	case Listed:
		a.listed(event.Jobs)
	case Inspected:
		a.inspected(event.Answer)
	case Heard:
		a.heard(event.News)
	case Answered:
		a.answered(event.Orders)
	}
}

// finish handles an action that failed, or one that succeeded and has no data to return.
func (a *Agent) finish(action Action, err error) {
	switch action := action.(type) {
	case Create:
		a.created(a.changing(action.Tag), err)
	case MarkAttempted:
		a.marked(a.changing(action.Tag), err)
	case Feed:
		a.fed(a.changing(action.Tag), action.Feed, err)
	case ReadJournal:
		a.readFailed(a.changing(action.Tag), err)
	case Revoke:
		a.revokeFailed(a.changing(action.Tag), err)
	case SetEnd:
		a.endRecorded(a.changing(action.Tag), err)
	case Remove:
		a.removed(a.changing(action.Tag), err)
	case Probe:
		a.probed(err)
	case Describe:
		a.described(nil, err)
	case Submit:
		a.submitted(a.changing(action.Job.Tag), err)
	case SubmitArray:
		a.arraySubmitted(action.Jobs, len(action.Jobs), err)
	case List:
		a.listingEnded(err)
	case Cancel:
		a.cancelled(a.changing(wire.Tag(action.Job.Tag)), err)
	case Exchange:
		a.exchangeFailed(action.Report.Stamp)
	case AwaitNews:
		a.listeningFailed()
	case Fetch:
		a.fetched(action, err)
	case Upload:
		a.uploaded(action, err)
	}
}

func (a *Agent) do(action Action) { a.actions = append(a.actions, action) }

// due reports whether a moment has come, and if not, sets the next wake for it.
func (a *Agent) due(moment time.Time) bool {
	if !a.now.Before(moment) {
		return true
	}
	if a.wake.IsZero() || moment.Before(a.wake) {
		a.wake = moment
	}
	return false
}

func (a *Agent) add(l *lease, fresh bool) {
	l.leastPrice = a.leastPrice(l.contract.Terms, fresh)
	l.arrivedIn = a.link.applied
	if fresh {
		l.contract.Confinement = a.confinementOf(l.contract.Terms.Account)
	}
	a.leases = append(a.leases, l)
	a.hadStandby = a.hadStandby || l.contract.Terms.Standby > 0
	a.byTag[l.tag] = l
}

func (a *Agent) forget(l *lease) {
	if at := slices.Index(a.leases, l); at >= 0 {
		a.leases = slices.Delete(a.leases, at, at+1)
	}
	delete(a.byTag, l.tag)
	a.link.reportNow = true
}
