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

// uiBroker keeps the broker of a state folder open between the dashboard's requests, and closes it when another
// command wants the folder. While it runs applications it stays open, and other commands send their requests to
// it.
type uiBroker struct {
	cli *cli
	dir statedir.Dir
	// mutex is read-locked by each request, and write-locked to open or close the broker.
	mutex  sync.RWMutex
	opened openedBroker
	buying bool
	shared atomic.Bool
}

func (u *uiBroker) acquire(ctx context.Context, buy bool) (*client.Client, func(), error) {
	for {
		u.mutex.RLock()
		if u.isUsable(ctx, buy) {
			return u.opened.Client(), u.mutex.RUnlock, nil
		}
		u.mutex.RUnlock()
		if err := u.open(ctx, buy); err != nil {
			return nil, nil, &api.Error{Code: api.CodeConflict, Message: err.Error()}
		}
	}
}

// isUsable reports whether the open broker can serve a request. If it belongs to another process, that process may
// have exited.
func (u *uiBroker) isUsable(ctx context.Context, buy bool) bool {
	if u.opened == nil || buy && !u.buying {
		return false
	}
	_, err := u.opened.Client().Caller(context.WithoutCancel(ctx))
	return err == nil
}

func (u *uiBroker) open(ctx context.Context, buy bool) (err error) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	if u.isUsable(ctx, buy) {
		return nil
	}
	if err := cmp.Or(ctx.Err(), u.close()); err != nil {
		return err
	}
	if u.opened, err = u.cli.open(context.WithoutCancel(ctx), string(u.dir), buy, u.cli.log); err == nil {
		u.buying = buy
		u.shared.Store(u.opened.Shared())
	}
	return err
}

func (u *uiBroker) close() error {
	opened := u.opened
	u.opened, u.buying = nil, false
	if opened == nil {
		return nil
	}
	return opened.Close()
}

// closeWhenIdle closes the broker whenever another process asks for the state folder, or the applications started
// here have ended. It returns when ctx ends.
func (u *uiBroker) closeWhenIdle(ctx context.Context) {
	var checked time.Time
	for sleep(ctx, 100*time.Millisecond) == nil {
		if u.shared.Load() || !u.mutex.TryLock() {
			continue
		}
		over := false
		if u.buying && time.Since(checked) > time.Second {
			checked, over = time.Now(), u.atRest(ctx)
		}
		if over || u.opened != nil && !u.buying && u.dir.ReleaseRequested() {
			_ = u.close() // The next request opens it anew, and tells of any trouble.
		}
		u.mutex.Unlock()
	}
}

// atRest reports whether no application runs. It checks the newest first, so it is quick while one runs.
func (u *uiBroker) atRest(ctx context.Context) bool {
	for query := (client.ApplicationQuery{NewestFirst: true}); ; {
		page, err := u.opened.Client().ApplicationPage(ctx, query)
		if err != nil || slices.ContainsFunc(page.Applications, func(s api.Status) bool { return !s.AtRest() && !s.Paused }) {
			return false
		}
		query.After = page.Next
		if page.Next == "" {
			return true
		}
	}
}

// shutDown stops the applications that were started here, as Ctrl-C does for a run, and closes the broker.
func (u *uiBroker) shutDown() (err error) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	if u.buying && !u.shared.Load() {
		u.cli.notef("Stopping and settling the leases; `%s` goes on. Ctrl-C again leaves at once.", u.cli.commandLine("resume", "ID"))
		err = u.opened.Pause(context.Background())
	}
	return errors.Join(err, u.close())
}
