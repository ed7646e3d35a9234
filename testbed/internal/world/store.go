package world

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/predict"
	"github.com/gridbroker/gridbroker/units"
)

// store is what outlives a broker. It shares no memory with a core.
type store struct {
	// applications and leases are indexed by ID, less one. A lease is nil while it is in archives.
	applications []core.Application
	leases       []*core.Lease
	bought       map[core.ApplicationID][]market.LeaseID
	archives     map[core.ApplicationID]*archive
	attempts     map[core.ApplicationID]*attemptLog
	balances     map[market.Account]units.Credits
	allowances   map[market.Account]api.Allowance
	histories    map[core.Program]*predict.History
	definitions  map[string]*api.Application
}

func newStore() *store {
	return &store{
		allowances: map[market.Account]api.Allowance{}, bought: map[core.ApplicationID][]market.LeaseID{},
		archives: map[core.ApplicationID]*archive{}, attempts: map[core.ApplicationID]*attemptLog{}, balances: map[market.Account]units.Credits{},
		histories: map[core.Program]*predict.History{}, definitions: map[string]*api.Application{},
	}
}

func copyApplication(app core.Application) core.Application {
	app.Sites, app.Stages = slices.Clone(app.Sites), slices.Clone(app.Stages)
	return app
}

func copyLease(lease core.Lease) core.Lease {
	lease.Assignments = slices.Clone(lease.Assignments)
	return lease
}

func (s *store) commit(changes core.Changes) {
	for _, app := range changes.Applications {
		for len(s.applications) < int(app.ID) {
			s.applications = append(s.applications, core.Application{})
		}
		s.applications[app.ID-1] = copyApplication(*app)
	}
	for _, lease := range changes.Leases {
		isNew := int(lease.ID) > len(s.leases)
		if isNew || s.leases[lease.ID-1] == nil {
			s.reopen(lease.Application)
		}
		if isNew {
			s.bought[lease.Application] = append(s.bought[lease.Application], lease.ID)
			s.leases = append(s.leases, new(copyLease(*lease)))
			continue
		}
		stored := s.leases[lease.ID-1]
		buffer := stored.Assignments[:0]
		*stored = *lease
		// A settled lease has no assignments, so its buffer is freed.
		if lease.Assignments != nil {
			stored.Assignments = append(buffer, lease.Assignments...)
		}
	}
	for _, attempt := range changes.Attempts {
		if s.attempts[attempt.Application] == nil {
			s.attempts[attempt.Application] = &attemptLog{}
		}
		s.attempts[attempt.Application].add(attempt)
	}
	maps.Copy(s.balances, changes.Balances)
	maps.Copy(s.allowances, changes.Allowances)
	for program, history := range changes.Histories {
		s.histories[program] = history.Clone()
	}
}

func (s *store) load() (core.Stored, error) {
	stored := core.Stored{Balances: s.balances, Allowances: s.allowances, LastLease: market.LeaseID(len(s.leases)), Progress: map[core.ApplicationID]*core.Progress{}}
	for _, app := range s.applications {
		stored.Applications = append(stored.Applications, copyApplication(app))
	}
	for _, lease := range s.leases {
		if lease != nil && !lease.Settled() {
			stored.Leases = append(stored.Leases, copyLease(*lease))
		}
	}
	for _, app := range stored.ToReplay() {
		source, err := s.stageSource(app)
		if err != nil {
			return stored, err
		}
		if stored.Progress[app.ID], err = core.Replay(app, source); err != nil {
			return stored, err
		}
	}
	return stored, nil
}

// addHistory adds the history of a program to past, if the store has one.
func (s *store) addHistory(past map[core.Program]*predict.History, program core.Program) {
	if history := s.histories[program]; history != nil {
		past[program] = history.Clone()
	}
}

func (s *store) leasesOf(id core.ApplicationID) map[market.LeaseID]core.Lease {
	leases := make(map[market.LeaseID]core.Lease, len(s.bought[id]))
	for _, lease := range s.boughtBy(id) {
		leases[lease.ID] = *lease
	}
	return leases
}

func (s *store) stageSource(app core.Application) (core.StageSource, error) {
	attempts := s.attempts[app.ID].all(app.ID)
	slices.SortFunc(attempts, func(a, b core.Attempt) int {
		return cmp.Or(a.Task-b.Task, a.Number-b.Number)
	})
	past := map[core.Program]*predict.History{}
	for _, stage := range app.Stages {
		s.addHistory(past, stage.Program)
	}
	return core.StageSource{
		Definition: s.definitions[app.Definition], Past: past, Leases: s.leasesOf(app.ID),
		Attempts: func(yield func(core.Attempt, error) bool) {
			for i := 0; i < len(attempts) && yield(attempts[i], nil); i++ {
			}
		},
	}, nil
}
