package core

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// An order is full at this many tasks, or once its tasks have this many inputs, or bring this many bytes of their own.
const tasksPerOrder, inputsPerOrder, bytesPerOrder = wire.MaxEvents, 4096, 256 << 10

// order gives the state that a lease should be in. reported is nil if its site does not have it.
func (l *lease) order(now time.Time, reported *wire.LeaseReport) wire.Order {
	order := wire.Order{Tag: l.Tag, Recall: l.Recall, Cancel: l.cancelledTickets(), Stop: l.stopping(), Stored: l.Events}
	if l.Longest > 0 && l.started() {
		order.Paid = l.Paid
	}
	switch {
	case reported != nil:
		order.Tasks = l.tasksAfter(reported.Fed)
		order.Last = l.endsWith(reported.Fed, order.Tasks)
	case !l.started():
		order.Terms, order.Tasks = l.terms(now), l.tasksAfter(0)
		order.Last = l.endsWith(0, order.Tasks)
	}
	return order
}

// endsWith reports whether no task will follow these. An order may be too full to carry all that the lease
// was handed, and a lease of a co-allocation must stay for the task that its lead runs.
func (l *lease) endsWith(fed wire.Ticket, tasks []wire.Task) bool {
	return l.last && l.Lead == 0 && fed+wire.Ticket(len(tasks)) == l.LastTicket
}

func (l *lease) terms(now time.Time) *wire.Terms {
	s, spec := l.stage, l.boughtFor().stage.spec
	terms := &wire.Terms{
		Account: string(l.app.Account), Cluster: l.Cluster, Price: l.Price, Slots: l.Slots,
		Paid: l.Paid, Longest: l.Longest, StartWithin: l.StartBy.Sub(now), Class: l.Class, HeartbeatTimeout: l.HeartbeatTimeout,
		Program: wire.Program{
			Command: spec.Command, Script: spec.Script, Batch: spec.Batch, Parameters: sweep.Columns(spec.Sweep), Env: spec.Env, Setup: atSite(spec.Setup, l.site.id.Name), Data: s.data,
			Inputs: slices.Concat(spec.Inputs, s.carrying.Files), Archives: s.carrying.Archives, OwnCopies: s.OwnCopies,
			Outputs: spec.Outputs, Carried: s.read, Walltime: spec.Walltime.Duration(), Checkpoint: spec.Checkpoint, Shape: l.Shape,
		},
	}
	terms.Program.Workdir, terms.Program.Container = workdirAt(spec, l.site), spec.Container
	if spec.Container.IsAddress() {
		// A tag may move, so each application fetches it anew, and keeps to what it got.
		terms.Program.Container.Version = fmt.Sprint(l.app.ID, " ", l.app.Submitted.Unix())
	}
	if spec.Interactive {
		// Its walltime is the length of the lease.
		terms.Program.Interactive, terms.Program.Walltime = true, 0
	}
	if l.app.Open {
		terms.Standby, terms.Program.Command = l.site.standby(), noCommand()
	}
	if l.Lead != 0 {
		terms.Reserved = max(l.Reserved.Sub(now), 1)
	}
	return terms
}

func (l *lease) tasksAfter(fed wire.Ticket) (tasks []wire.Task) {
	var hosts []wire.Host
	if l.Lead != 0 {
		hosts = l.coAllocatedHosts()
	}
	if l.stopping() || l.Lead != 0 && hosts == nil {
		return nil
	}
	next, _ := l.findAssignment(fed + 1)
	inputs, bytes := 0, 0
	for _, assignment := range l.Assignments[next:] {
		values := sweep.Values(l.stage.spec.Sweep, assignment.Task)
		task, whole := l.stage.withOwnInputs(wire.Task{
			Ticket: assignment.Ticket, Index: assignment.Task, Attempt: l.stage.tried[assignment.Task].attempts + 1,
			Values: values, Walltime: l.stage.ownWalltime(values), Needs: assignment.Needs, Hosts: hosts,
			Checkpoint: assignment.From.Checkpoint, Ran: assignment.From.Runtime, Stalls: l.stage.tried[assignment.Task].stalls,
		})
		if l.app.Open {
			task = l.stage.intake.withCommand(task)
		}
		if !whole || bytes >= bytesPerOrder || len(tasks) == tasksPerOrder || inputs >= inputsPerOrder {
			break
		}
		tasks, inputs = append(tasks, task), inputs+len(task.Inputs)
		bytes += len(task.Stdin) + len(strings.Join(task.Command, "")) + len(strings.Join(task.Env, ""))
	}
	return tasks
}
