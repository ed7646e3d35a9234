package world

import (
	"fmt"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
)

// order notes in which commit things happened to applications with stages. It shows whether
// a task could have read the latest results of its sources, whatever the core believes.
type order struct {
	commit int
	leases table[*leaseOrder]
	// results has the latest result of each task.
	results taskTable[resultOrder]
	// latest has the task of each stage that last got a result.
	latest map[stageKey]int
}

type leaseOrder struct {
	stage      int
	bought     int
	lastTicket wire.Ticket
	// assigned is in order of ticket.
	assigned []assignmentOrder
}

// assignmentOrder has the commit that assigned a task, which is numbered within its stage.
type assignmentOrder struct{ task, commit int }

// lastAssigned gives the commit that last assigned a task, or zero.
func (l *leaseOrder) lastAssigned(task int) int {
	for _, assignment := range slices.Backward(l.assigned) {
		if assignment.task == task {
			return assignment.commit
		}
	}
	return 0
}

type resultOrder struct {
	commit int
	lease  market.LeaseID
}

func newOrder() order {
	return order{latest: map[stageKey]int{}}
}

func (o *order) note(changes core.Changes) {
	o.commit++
	for _, lease := range changes.Leases {
		if lease.StageName == "" {
			continue
		}
		seen := *o.leases.at(int(lease.ID))
		if seen == nil {
			seen = &leaseOrder{stage: lease.Stage, bought: o.commit}
			o.leases[lease.ID] = seen
		}
		for _, assignment := range lease.Assignments {
			if assignment.Ticket > seen.lastTicket {
				seen.lastTicket, seen.assigned = assignment.Ticket, append(seen.assigned, assignmentOrder{assignment.Task, o.commit})
			}
		}
	}
	for _, attempt := range changes.Attempts {
		if attempt.Final && *o.leases.at(int(attempt.Lease)) != nil {
			*o.results.at(taskKey{attempt.Application, attempt.Task}) = resultOrder{o.commit, attempt.Lease}
			o.latest[stageKey{attempt.Application, o.leases[attempt.Lease].stage}] = attempt.Task
		}
	}
}

func (a *auditor) definitionOf(app core.Application, task int) api.NamedStage {
	return a.store.definitions[app.Definition].AllStages()[app.StageOf(task)]
}

func (a *auditor) readsOthers(key taskKey) bool {
	return len(a.definitionOf(a.store.applications[key.application-1], key.task).Sources()) > 0
}

// checkOrder fails if a task got its inputs before the latest result of a task that it reads.
// Inputs from the stages in "after" come with the lease. Inputs from "each" come with the assignment.
func (a *auditor) checkOrder(app core.Application, task int) error {
	stage, index := a.definitionOf(app, task), task-app.Stages[app.StageOf(task)].Offset
	if len(stage.After) == 0 && stage.Each == "" {
		return nil
	}
	lease := a.order.leases[a.order.results.at(taskKey{app.ID, task}).lease]
	for i, source := range app.Stages {
		var read, got int
		switch {
		case slices.Contains(stage.After, source.Name):
			read, got = a.order.latest[stageKey{app.ID, i}], lease.bought
		case stage.Each != "" && stage.Each == source.Name:
			read, got = source.Offset+index, lease.lastAssigned(index)
		default:
			continue
		}
		if a.order.results.at(taskKey{app.ID, read}).commit > got {
			return fmt.Errorf("the result of %s/%d is older than that of %s/%d, which it reads", stage.Name, index, source.Name, read-source.Offset)
		}
	}
	return nil
}
