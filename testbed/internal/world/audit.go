package world

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// A broker that buys more than spareLeases, plus maxLeasesPerTask for each task and each checkpoint, is stuck in a loop.
const spareLeases, maxLeasesPerTask = 200, 5

// auditor keeps its own accounts of what is stored, and compares them with what really ran.
type auditor struct {
	world    *World
	store    *store
	balances map[market.Account]units.Credits
	leases   table[leaseRecord]
	tasks    taskTable[taskRecord]
	// tried counts the tasks that have had an attempt.
	tried   int
	workers map[wire.Tag]*worker
	// retired keeps only the count of successes of a settled lease's worker: a long run cannot keep every worker.
	retired map[wire.Tag]int
	order   order
	// copied has the tasks of each stage that have run twice at once.
	copied map[stageKey]map[int]bool
	// used has what each application had spent or held at the last check.
	used map[core.ApplicationID]units.Credits
}

type leaseRecord struct {
	// escrowed is what the lease has put in escrow and not taken out.
	escrowed units.Credits
	// successes counts its stored successful attempts.
	successes int32
	settled   bool
}

func (a *auditor) lease(id market.LeaseID) *leaseRecord { return a.leases.at(int(id)) }

type stageKey struct {
	application core.ApplicationID
	stage       int
}

type taskRecord struct {
	attempts int32
	// endedIn is one more than the round in which the task last got a result. Zero means no result yet.
	endedIn   int32
	succeeded bool
}

func newAuditor(w *World) *auditor {
	return &auditor{
		world: w, store: w.Broker.store, balances: map[market.Account]units.Credits{},
		workers: map[wire.Tag]*worker{}, retired: map[wire.Tag]int{}, order: newOrder(), copied: map[stageKey]map[int]bool{},
		used: map[core.ApplicationID]units.Credits{},
	}
}

func (a *auditor) started(tag wire.Tag, w *worker) error {
	if _, ran := a.workerSuccesses(tag); ran {
		return fmt.Errorf("lease %s runs twice", tag)
	}
	a.workers[tag] = w
	return nil
}

// workerSuccesses gives what a lease's worker has counted, if it ever had a worker.
func (a *auditor) workerSuccesses(tag wire.Tag) (successes int, ran bool) {
	if w := a.workers[tag]; w != nil {
		return w.folder.successes, true
	}
	successes, ran = a.retired[tag]
	return successes, ran
}

// checkCommit checks one commit, without reading the whole store.
func (a *auditor) checkCommit(changes core.Changes) (err error) {
	a.order.note(changes)
	err = a.checkCheckpoints(changes)
	for _, transfer := range changes.Transfers {
		err = errors.Join(err, a.post(transfer))
	}
	for _, lease := range changes.Leases {
		a.noteCopies(lease)
		if lease.Settled() {
			err = errors.Join(err, a.settle(lease))
		}
	}
	for _, attempt := range changes.Attempts {
		err = errors.Join(err, a.record(attempt))
	}
	return err
}

func (a *auditor) noteCopies(lease *core.Lease) {
	key := stageKey{lease.Application, lease.Stage}
	for _, assignment := range lease.Assignments {
		if !assignment.Speculative {
			continue
		}
		if a.copied[key] == nil {
			a.copied[key] = map[int]bool{}
		}
		a.copied[key][assignment.Task] = true
	}
}

func (a *auditor) post(t market.Transfer) error {
	a.balances[t.From] -= t.Amount
	a.balances[t.To] += t.Amount
	lease := a.lease(t.Lease)
	if t.To == market.Escrow {
		lease.escrowed += t.Amount
	}
	if t.From == market.Escrow {
		lease.escrowed -= t.Amount
	}
	switch {
	case lease.settled || lease.escrowed < 0:
		return fmt.Errorf("lease %d is settled twice", t.Lease)
	case t.Amount <= 0 || t.From != market.Mint && a.balances[t.From] < 0:
		return fmt.Errorf("%+v overdraws an account", t)
	}
	return nil
}

func (a *auditor) settle(lease *core.Lease) error {
	var ran time.Duration
	if w := a.workers[lease.Tag]; w != nil {
		// A worker that starts while its site is cut off gets no task.
		if w.left.IsZero() && (lease.HeartbeatTimeout == 0 || lease.LastTicket > 0) {
			return fmt.Errorf("lease %d is settled while its worker runs", lease.ID)
		}
		ran = w.age()
		if !w.left.IsZero() {
			a.retired[lease.Tag] = w.folder.successes
			delete(a.workers, lease.Tag)
		}
	}
	record := a.lease(lease.ID)
	record.settled = true
	switch price := lease.Price.Float() * lease.BilledCores * ran.Hours(); {
	case record.escrowed != 0:
		return fmt.Errorf("lease %d is settled, but still holds %s", lease.ID, record.escrowed)
	case lease.Charge > lease.Hold || lease.Charge.Float() > price+1e-6:
		return fmt.Errorf("lease %d is charged %s, on a hold of %s, for %s that are worth %f", lease.ID, lease.Charge, lease.Hold, ran, price)
	}
	return nil
}

func (a *auditor) record(attempt core.Attempt) error {
	key := taskKey{attempt.Application, attempt.Task}
	record, round := a.tasks.at(key), int32(attempt.Round+1)
	if record.attempts == 0 {
		a.tried++
	}
	record.attempts++
	if attempt.Number != int(record.attempts) {
		return fmt.Errorf("attempt %d at task %v is numbered %d", record.attempts, key, attempt.Number)
	}
	if record.endedIn == round && !a.wasRequeued(key, attempt.Number-1) || record.succeeded && !a.readsOthers(key) {
		return fmt.Errorf("task %v has a result, and another attempt after it", key)
	}
	if record.endedIn == round {
		record.endedIn = 0
	}
	if attempt.Final {
		record.succeeded, record.endedIn = attempt.Outcome == core.Succeeded, round
	}
	if attempt.Outcome == core.Succeeded {
		a.lease(attempt.Lease).successes++
	}
	return nil
}

// wasRequeued reports whether a retry by name may have taken back a task's result, after so many attempts: its own, or that of a task which it reads.
func (a *auditor) wasRequeued(key taskKey, attempts int) bool {
	app := a.store.applications[key.application-1]
	stage := app.Stages[app.StageOf(key.task)]
	return slices.ContainsFunc(stage.Outdatings, func(o core.Outdating) bool { return o.Tasks.Has(key.task - stage.Offset) }) ||
		slices.ContainsFunc(stage.Requeued, func(r core.Requeued) bool { return r.Attempts == attempts && r.Tasks.Has(key.task-stage.Offset) })
}

// check compares the whole store with the auditor's own accounts.
func (a *auditor) check() error {
	for account := range a.store.balances {
		a.balances[account] += 0 // An account is opened with no transfer.
	}
	if !maps.Equal(a.balances, a.store.balances) {
		return fmt.Errorf("the balances are %v, but the transfers add up to %v", a.store.balances, a.balances)
	}
	bought := len(a.store.leases)
	for _, site := range a.world.Sites {
		bought -= len(site.manager.lost) // Those had to be bought again.
	}
	if bought > spareLeases+(a.tried+len(a.world.checkpoints))*maxLeasesPerTask {
		return fmt.Errorf("leases are bought without end; the latest were:\n%s", describeLeases(a.store.allLeases()[len(a.store.leases)-12:]))
	}
	spent, held := make([]units.Credits, len(a.store.applications)), make([]units.Credits, len(a.store.applications))
	for c := range a.store.charges() {
		spent[c.application-1] += c.amount
		held[c.application-1] += a.lease(c.lease).escrowed
	}
	for i, app := range a.store.applications {
		if app.Spent != spent[i] || app.Budget != nil && spent[i]+held[i] > *app.Budget {
			return fmt.Errorf("application %s shows %s spent; it was charged %s and holds %s, on a budget of %v", app.ID, app.Spent, spent[i], held[i], app.Budget)
		}
		if err := a.checkSample(app, spent[i]+held[i]); err != nil {
			return err
		}
	}
	return a.checkCaps()
}

// checkSample checks what an application has spent or holds, while it runs a sample or is paused after one.
func (a *auditor) checkSample(app core.Application, used units.Credits) error {
	limit := cmp.Or(app.SampleBudget, &api.SampleBudget{Share: 0.1})
	most := limit.Credits
	if limit.Share > 0 && app.Budget == nil {
		most = units.MaxCredits
	} else if limit.Share > 0 {
		most = units.Credits(limit.Share * float64(*app.Budget))
	}
	// A budget that is lowered cannot take back what the sample was given before.
	before := a.used[app.ID]
	a.used[app.ID] = used
	if (app.Measuring || app.Doubted) && used > max(most, before) {
		return fmt.Errorf("the sample of application %s has spent or holds %s, on a budget of %s", app.ID, used, most)
	}
	return nil
}

// checkEnd checks what must hold once every application is at rest and every site is empty.
func (a *auditor) checkEnd() error {
	if escrow := a.balances[market.Escrow]; escrow != 0 {
		return fmt.Errorf("%s credits are still held", escrow)
	}
	for _, app := range a.store.applications {
		leases := a.store.leasesOf(app.ID)
		for _, id := range a.store.bought[app.ID] {
			if err := a.checkSuccesses(leases[id]); err != nil {
				return err
			}
		}
		if err := a.checkRows(app, leases); err != nil {
			return fmt.Errorf("application %s: %w", app.ID, err)
		}
	}
	return nil
}

// checkSuccesses compares the stored successes of a lease with what its worker has counted.
func (a *auditor) checkSuccesses(lease core.Lease) error {
	// Of two copies of a task that both succeed, only one is stored.
	successes, ran := a.workerSuccesses(lease.Tag)
	stored := int(a.lease(lease.ID).successes)
	if dropped := successes - stored; ran && lease.State != core.LeaseWrittenOff && (dropped < 0 || dropped > len(a.copied[stageKey{lease.Application, lease.Stage}])) {
		return fmt.Errorf("lease %d had %d successes, and %d are stored", lease.ID, successes, stored)
	}
	return nil
}

// checkRows compares an application's results, as a user gets them, with its totals.
func (a *auditor) checkRows(app core.Application, leases map[market.LeaseID]core.Lease) error {
	attempts := make([][]core.Attempt, app.Total+1)
	all := a.store.attempts[app.ID].all(app.ID)
	for i, attempt := range all {
		if own := &attempts[attempt.Task]; *own == nil {
			*own = all[i : i+1 : i+1]
		} else {
			*own = append(*own, attempt)
		}
	}
	var cost units.Credits
	counts, cancelled := map[api.TaskState]int{}, 0
	for index := 1; index <= app.Total; index++ {
		task := app.DescribeTask(index, 0, attempts[index], leases, false)
		cost += task.Cost
		counts[task.State]++
		if task.Cancelled {
			cancelled++
		} else if task.State == api.TaskDone || task.State == api.TaskFailed {
			if err := a.checkOrder(app, index); err != nil {
				return err
			}
		}
	}
	results := 0
	for _, site := range app.Sites {
		results += site.Tasks
	}
	if cost != app.Spent || results+cancelled != app.Done+app.Failed || counts[api.TaskDone] != app.Done || counts[api.TaskFailed] != app.Failed {
		return fmt.Errorf("its rows are %v and cost %s, but it shows %d done, %d failed and %s spent", counts, cost, app.Done, app.Failed, app.Spent)
	}
	return nil
}
