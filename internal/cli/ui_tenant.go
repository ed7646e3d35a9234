package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/broker/store/statedir"
)

// tenant keeps the broker of a state folder open between the dashboard's requests, but gives
// way to any command that wants the folder. While it runs applications, those speak through it.
type tenant struct {
	cli *cli
	dir statedir.Dir
	// visits is held by each request, and alone by whoever opens or closes the broker.
	visits sync.RWMutex
	opened openedBroker
	buying bool
	shared atomic.Bool
}

func (t *tenant) borrow(ctx context.Context, buy bool) (*client.Client, func(), error) {
	for {
		t.visits.RLock()
		if t.serves(ctx, buy) {
			return t.opened.Client(), t.visits.RUnlock, nil
		}
		t.visits.RUnlock()
		if err := t.open(ctx, buy); err != nil {
			return nil, nil, &api.Error{Code: api.CodeConflict, Message: err.Error()}
		}
	}
}

// serves reports whether the broker that is open will do. Another process that had it may have left.
func (t *tenant) serves(ctx context.Context, buy bool) bool {
	if t.opened == nil || buy && !t.buying {
		return false
	}
	_, err := t.opened.Client().Caller(context.WithoutCancel(ctx))
	return err == nil
}

func (t *tenant) open(ctx context.Context, buy bool) (err error) {
	t.visits.Lock()
	defer t.visits.Unlock()
	if t.serves(ctx, buy) {
		return nil
	}
	if err := cmp.Or(ctx.Err(), t.close()); err != nil {
		return err
	}
	if t.opened, err = t.cli.open(context.WithoutCancel(ctx), string(t.dir), buy, t.cli.log); err == nil {
		t.buying = buy
		t.shared.Store(t.opened.Shared())
	}
	return err
}

func (t *tenant) close() error {
	opened := t.opened
	t.opened, t.buying = nil, false
	if opened == nil {
		return nil
	}
	return opened.Close()
}

// stay lets go of the folder whenever another process knocks, or the work that was started here is over.
func (t *tenant) stay(ctx context.Context) {
	var looked time.Time
	for sleep(ctx, 100*time.Millisecond) == nil {
		if t.shared.Load() || !t.visits.TryLock() {
			continue
		}
		over := false
		if t.buying && time.Since(looked) > time.Second {
			looked, over = time.Now(), t.atRest(ctx)
		}
		if over || t.opened != nil && !t.buying && t.dir.Knocked() {
			_ = t.close() // The next request opens it anew, and tells of any trouble.
		}
		t.visits.Unlock()
	}
}

// atRest looks at the latest applications first, so it is quick while one runs.
func (t *tenant) atRest(ctx context.Context) bool {
	for query := (client.ApplicationQuery{NewestFirst: true}); ; {
		page, err := t.opened.Client().ApplicationPage(ctx, query)
		if err != nil || slices.ContainsFunc(page.Applications, func(s api.Status) bool { return !s.AtRest() && !s.Paused }) {
			return false
		}
		query.After = page.Next
		if page.Next == "" {
			return true
		}
	}
}

// leave stops what was started here, as Ctrl-C does for a run.
func (t *tenant) leave() (err error) {
	t.visits.Lock()
	defer t.visits.Unlock()
	if t.buying && !t.shared.Load() {
		t.cli.notef("Stopping and settling the leases; `%s` goes on. Ctrl-C again leaves at once.", t.cli.commandLine("resume", "ID"))
		err = t.opened.Pause(context.Background())
	}
	return errors.Join(err, t.close())
}
