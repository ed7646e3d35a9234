package engine

import (
	"maps"
	"sync"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/core"
)

const (
	// indexLifetime is how long an index is kept after its last search.
	indexLifetime = 15 * time.Minute
	// mostIndexedTasks bounds the memory of all indexes. One application alone may pass it.
	mostIndexedTasks = 4_000_000
)

// taskIndexes has an index for each application that was searched lately. The committer shares its lock, so nothing slow is done under it.
type taskIndexes struct {
	sync.Mutex
	byID map[core.ApplicationID]*keptIndex
}

type keptIndex struct {
	index *taskIndex
	tasks int
	used  time.Time
	// stored has the attempts that were stored since the last search.
	stored []storedAttempt
}

type storedAttempt struct {
	task      int
	succeeded bool
}

// of gives the index of an application, and makes room for it.
func (all *taskIndexes) of(id core.ApplicationID, tasks int) *keptIndex {
	all.Lock()
	defer all.Unlock()
	if all.byID == nil {
		all.byID = map[core.ApplicationID]*keptIndex{}
	}
	kept := all.byID[id]
	if kept == nil {
		kept = &keptIndex{index: &taskIndex{inUse: make(chan struct{}, 1)}}
	}
	delete(all.byID, id)
	for len(all.byID) > 0 {
		total, oldest := tasks, core.ApplicationID(0)
		for id, other := range all.byID {
			total += other.tasks
			if oldest == 0 || other.used.Before(all.byID[oldest].used) {
				oldest = id
			}
		}
		if total <= mostIndexedTasks {
			break
		}
		delete(all.byID, oldest)
	}
	kept.tasks, kept.used, all.byID[id] = tasks, now(), kept
	return kept
}

// takeStored gives the attempts that were stored since it was last called for an index.
func (all *taskIndexes) takeStored(kept *keptIndex) (stored []storedAttempt) {
	all.Lock()
	defer all.Unlock()
	stored, kept.stored = kept.stored, nil
	return stored
}

// noteAttempts is called after each commit, even one that failed, as that may have gone through.
func (all *taskIndexes) noteAttempts(attempts []core.Attempt) {
	all.Lock()
	defer all.Unlock()
	for i := range attempts {
		if kept := all.byID[attempts[i].Application]; kept != nil {
			kept.stored = append(kept.stored, storedAttempt{attempts[i].Task, attempts[i].Outcome == core.Succeeded})
		}
	}
}

func (all *taskIndexes) dropIdle(now time.Time) {
	all.Lock()
	defer all.Unlock()
	maps.DeleteFunc(all.byID, func(_ core.ApplicationID, kept *keptIndex) bool { return now.Sub(kept.used) > indexLifetime })
}
