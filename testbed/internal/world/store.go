package world

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/core"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/predict"
	"github.com/gridbroker/gridbroker/units"
)

// store is what outlives a broker. It shares no memory with a core.
type store struct {
	// applications and leases are indexed by ID, less one.
	applications []core.Application
	leases       []core.Lease
	attempts     map[core.ApplicationID][]core.Attempt
	balances     map[market.Account]units.Credits
	histories    map[core.Program]*predict.History
	definitions  map[string]*api.Application
}

func newStore() *store {
	return &store{
		attempts: map[core.ApplicationID][]core.Attempt{}, balances: map[market.Account]units.Credits{},
		histories: map[core.Program]*predict.History{}, definitions: map[string]*api.Application{},
	}
}

func put[Record any](records []Record, id int64, record Record) []Record {
	for int64(len(records)) < id {
		records = append(records, record)
	}
	records[id-1] = record
	return records
}

func copyApplication(app core.Application) core.Application {
	app.Sites, app.Stages = slices.Clone(app.Sites), slices.Clone(app.Stages)
	return app
}

func copyLease(lease core.Lease) core.Lease {
	lease.Stock = slices.Clone(lease.Stock)
	return lease
}

func (s *store) commit(changes core.Changes) {
	for _, app := range changes.Applications {
		s.applications = put(s.applications, int64(app.ID), copyApplication(*app))
	}
	for _, lease := range changes.Leases {
		s.leases = put(s.leases, int64(lease.ID), copyLease(*lease))
	}
	for _, attempt := range changes.Attempts {
		s.attempts[attempt.Application] = append(s.attempts[attempt.Application], attempt)
	}
	maps.Copy(s.balances, changes.Balances)
	for program, history := range changes.Histories {
		s.histories[program] = history.Clone()
	}
}

func (s *store) load() core.Stored {
	stored := core.Stored{Balances: s.balances, LastLease: market.LeaseID(len(s.leases)), Load: s.work}
	for _, app := range s.applications {
		stored.Applications = append(stored.Applications, copyApplication(app))
	}
	for _, lease := range s.leases {
		if !lease.Settled {
			stored.Leases = append(stored.Leases, copyLease(lease))
		}
	}
	return stored
}

func (s *store) past() map[core.Program]*predict.History {
	past := map[core.Program]*predict.History{}
	for program, history := range s.histories {
		past[program] = history.Clone()
	}
	return past
}

func (s *store) leasesOf(id core.ApplicationID) map[market.LeaseID]core.Lease {
	leases := map[market.LeaseID]core.Lease{}
	for _, lease := range s.leases {
		if lease.Application == id {
			leases[lease.ID] = lease
		}
	}
	return leases
}

func (s *store) work(app core.Application) (core.Work, error) {
	attempts := slices.SortedFunc(slices.Values(s.attempts[app.ID]), func(a, b core.Attempt) int {
		return cmp.Or(a.Task-b.Task, a.Number-b.Number)
	})
	return core.Work{
		Definition: s.definitions[app.Definition], Past: s.past(), Leases: s.leasesOf(app.ID),
		Attempts: func(yield func(core.Attempt, error) bool) {
			for i := 0; i < len(attempts) && yield(attempts[i], nil); i++ {
			}
		},
	}, nil
}
