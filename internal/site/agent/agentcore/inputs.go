package agentcore

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/units"
)

// A fetch for tasks takes on no more of them once it has this many files, or bytes.
const filesPerFetch, bytesPerFetch = 64, 64 * units.MiB

// inputState follows a lease's inputs into the site's cache: first those of all its tasks, then each task's own.
type inputState struct {
	// missing holds the checksums that are not known to be there, sorted.
	missing []string
	// common says that the inputs which all tasks share are in the cache.
	common bool
	// readyUpTo is the last ticket whose inputs are in the cache.
	// listedUpTo is the last ticket whose inputs were added to missing.
	readyUpTo, listedUpTo wire.Ticket
	fetching              bool
	retry                 retry
	lastError             string
	// notifiedAt is when the worker last heard that tasks are coming.
	notifiedAt time.Time
}

func checksumsOf(inputs []api.Input, archives ...string) []string {
	checksums := slices.Clone(archives)
	for _, input := range inputs {
		checksums = append(checksums, input.Checksum)
	}
	slices.Sort(checksums)
	return slices.DeleteFunc(slices.Compact(checksums), func(checksum string) bool { return checksum == "" })
}

// commonChecksums lists what all the tasks of a lease need in the site's cache.
func commonChecksums(program wire.Program) []string {
	return checksumsOf(program.Inputs, slices.Concat(program.Archives, []string{program.Container.Checksum, wire.AddressKey(program.Container)})...)
}

// findMissingInputs marks the tasks whose inputs are cached as ready, and lists the inputs of the next few.
func (l *lease) findMissingInputs() {
	in := &l.inputs
	if !in.common && l.claim == claimedByWorker && !in.fetching {
		in.missing = nil // An earlier incarnation has fetched them.
	}
	if len(in.missing) > 0 || in.fetching {
		return
	}
	in.common, in.readyUpTo = true, max(in.listedUpTo, l.folder.fed.Ticket)
	var inputs []api.Input
	var archives []string
	var size units.Bytes
	for _, task := range l.unfed.Tasks {
		if task.Ticket <= in.readyUpTo {
			continue
		}
		if len(inputs) >= filesPerFetch || size >= bytesPerFetch {
			break
		}
		in.listedUpTo = task.Ticket
		if task.Ticket > max(l.unfed.Recall, l.folder.fed.Recall) && !l.unfed.Cancel.Has(task.Ticket) && !l.folder.fed.Cancel.Has(task.Ticket) {
			for _, input := range task.Inputs {
				inputs, size = append(inputs, input), size+input.Size
			}
			if saved := task.Checkpoint; saved.Checksum != "" {
				archives, size = append(archives, saved.Checksum), size+saved.Size
			}
			if task.Archive != "" {
				archives = append(archives, task.Archive)
			}
		}
		if len(inputs)+len(archives) == 0 {
			in.readyUpTo = task.Ticket
		}
	}
	if len(inputs)+len(archives) > 0 {
		in.missing = checksumsOf(inputs, archives...)
		if len(in.missing) == 0 {
			l.findMissingInputs()
		}
	}
}

// hasFirstInputs reports whether a worker could start: paid time should not go on waiting for the first tasks' inputs.
func (l *lease) hasFirstInputs() bool {
	in := &l.inputs
	return len(in.missing) == 0 || in.common && int(in.readyUpTo-l.folder.fed.Recall) >= l.contract.Terms.Slots
}

// feedable is what can be written to the feed now. Tasks that wait for their inputs are left out, and Last waits with them.
func (l *lease) feedable() record.Feed {
	feed := l.unfed
	feed.Tasks = feed.Tasks[:min(len(feed.Tasks), max(int(l.inputs.readyUpTo-l.folder.fed.Ticket), 0))]
	feed.Last = feed.Last && len(feed.Tasks) == len(l.unfed.Tasks)
	return feed
}

func (a *Agent) fetchInputs(l *lease) {
	in := &l.inputs
	running := l.claim == claimedByWorker && !l.over() && !l.stop && l.fault == nil
	if len(in.missing) == 0 || !l.wanted() && !running || !l.folder.created {
		return
	}
	if running && a.due(in.notifiedAt.Add(l.contract.Patience/3)) {
		in.notifiedAt, l.unfed.Coming = a.now, l.folder.fed.Coming+1
		a.due(in.notifiedAt.Add(l.contract.Patience / 3))
	}
	if in.fetching || !a.due(in.retry.at) || slices.ContainsFunc(in.missing, func(checksum string) bool { return a.fetching[checksum] }) {
		return
	}
	for _, checksum := range in.missing {
		a.fetching[checksum] = true
	}
	in.fetching = true
	a.do(Fetch{Tag: l.tag, Checksums: slices.Clone(in.missing), Image: l.contract.Terms.Program.Container})
}

func (a *Agent) fetched(fetch Fetch, err error) {
	for _, checksum := range fetch.Checksums {
		delete(a.fetching, checksum)
	}
	if err == nil {
		a.cached(fetch.Checksums)
	}
	l := a.changing(fetch.Tag)
	if l == nil || !l.inputs.fetching {
		return
	}
	in := &l.inputs
	in.fetching = false
	switch {
	case err == nil:
		in.retry, in.lastError = retry{}, ""
	case l.over() || l.stop:
	case errors.Is(err, ErrSpool):
		a.giveUp(l, err)
	default:
		in.lastError = err.Error()
		in.retry.fail(a.now)
		if in.retry.failures >= maxTransferFailures {
			l.abandon(fmt.Errorf("its inputs could not be fetched: %w", err))
		}
	}
}

// cached takes these inputs, which are sorted, off every lease's list.
func (a *Agent) cached(checksums []string) {
	for _, l := range a.leases {
		l.inputs.missing = slices.DeleteFunc(l.inputs.missing, func(checksum string) bool {
			_, found := slices.BinarySearch(checksums, checksum)
			return found
		})
	}
}
