package world

import (
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
)

// CancelTasks cancels some tasks, which count through all the stages.
func (b *Broker) CancelTasks(id core.ApplicationID, tasks taskset.Set) (change api.TaskChange, _ error) {
	err := b.withProgress(core.Resumption{ID: id}, func(c *core.Core, now time.Time, r core.Resumption) (err error) {
		change, err = c.CancelTasks(now, id, tasks, r.Progress)
		return err
	})
	return change, err
}

// RetryTasks runs some tasks again.
func (b *Broker) RetryTasks(id core.ApplicationID, tasks taskset.Set) (change api.TaskChange, _ error) {
	err := b.withProgress(core.Resumption{ID: id, Retry: true}, func(c *core.Core, now time.Time, r core.Resumption) (err error) {
		change, err = c.RetryTasks(now, r, tasks)
		return err
	})
	return change, err
}

// randomTaskCommand cancels or retries a few runs of an application's tasks, as a user might.
func (w *World) randomTaskCommand(id core.ApplicationID) error {
	if int(id) > len(w.Broker.store.applications) {
		return nil
	}
	total := w.Broker.store.applications[id-1].Total
	var tasks taskset.Set
	for range 1 + w.Random.IntN(3) {
		first := 1 + w.Random.IntN(total)
		tasks = tasks.Union(taskset.Range(first, min(first+w.Random.IntN(1+total/4), total)))
	}
	if w.chance(0.4) {
		return errorOf(w.Broker.RetryTasks(id, tasks))
	}
	if w.chance(0.5) {
		// This may come before the sites have heard of the cancellation.
		w.After(w.UpTo(20*time.Second), func() { w.allowRefusal(errorOf(w.Broker.RetryTasks(id, tasks))) })
	}
	return errorOf(w.Broker.CancelTasks(id, tasks))
}
