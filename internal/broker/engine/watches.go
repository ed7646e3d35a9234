package engine

import (
	"sync"

	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
)

// watchList has the requests that wait for tasks of open applications. Hundreds may wait at once,
// so a commit wakes only those that it concerns.
type watchList struct {
	mutex   sync.Mutex
	watches map[chan struct{}]taskWatch
}

type taskWatch struct {
	id    core.ApplicationID
	tasks taskset.Set
}

// add gives a channel that tells when there is news of some tasks, until stop is called.
func (l *watchList) add(id core.ApplicationID, tasks taskset.Set) (_ <-chan struct{}, stop func()) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.watches == nil {
		l.watches = map[chan struct{}]taskWatch{}
	}
	news := make(chan struct{}, 1)
	l.watches[news] = taskWatch{id, tasks}
	return news, func() {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		delete(l.watches, news)
	}
}

// wake is called after a commit that changed an application. c is nil if that failed, which is news to all.
func (l *watchList) wake(c *core.Core, id core.ApplicationID) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for news, watch := range l.watches {
		if watch.id == id && (c == nil || c.HasNews(id, watch.tasks)) {
			select {
			case news <- struct{}{}:
			default:
			}
		}
	}
}
