package engine

import (
	"context"
	"fmt"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/store"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// Attempts lists the latest attempts at a task that have ended.
func (e *Engine) Attempts(ctx context.Context, app core.Application, task int) (api.AttemptList, error) {
	if task > app.Total {
		return api.AttemptList{}, &api.Error{Code: api.CodeNotFound, Message: fmt.Sprintf("application %s has no task %d; its tasks go from 1 to %d", app.ID, task, app.Total)}
	}
	var attempts []core.Attempt
	var named []market.LeaseID
	for attempt, err := range e.Store.Attempts(ctx, store.AttemptQuery{Application: app.ID, After: task - 1, Last: task}) {
		if err != nil {
			return api.AttemptList{}, err
		}
		attempts = append(attempts[max(len(attempts)+1-api.MaxAttemptsListed, 0):], attempt)
	}
	for _, attempt := range attempts {
		named = append(named, attempt.Lease)
	}
	leases, err := byID(e.Store.LeasesAmong(ctx, named))
	list := api.AttemptList{Attempts: []api.Attempt{}}
	for _, attempt := range attempts {
		list.Attempts = append(list.Attempts, describeAttempt(attempt, leases[attempt.Lease]))
	}
	return list, err
}

func describeAttempt(a core.Attempt, lease core.Lease) api.Attempt {
	described := api.Attempt{
		Number: a.Number, Outcome: string(a.Outcome), Reason: a.Reason, Site: lease.Site.Name, Cluster: lease.Cluster, Runtime: units.Seconds(a.Runtime),
	}
	if a.From.Checkpoint.Checksum != "" {
		described.From = &api.SavedWork{Runtime: units.Seconds(a.From.Runtime), Size: a.From.Checkpoint.Size}
	}
	if a.Checkpoint.Checksum != "" {
		described.Saved = &api.SavedWork{Runtime: units.Seconds(a.From.Runtime + a.Runtime), Size: a.Checkpoint.Size}
	}
	return described
}
