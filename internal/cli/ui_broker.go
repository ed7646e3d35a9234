package cli

import (
	"context"
	"errors"
	"sync"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
)

// uiBroker keeps the broker of a state folder open between the dashboard's requests.
type uiBroker struct {
	cli    *cli
	mutex  sync.Mutex
	opened openedBroker
}

func (u *uiBroker) acquire(ctx context.Context) (_ *client.Client, release func(), err error) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	// A link waits for its `serve` to come back, but the dashboard outlives one that is stopped.
	if u.opened != nil && u.opened.Shared() {
		if _, err := u.opened.Client().Caller(context.WithoutCancel(ctx)); err != nil {
			u.opened = nil
		}
	}
	if u.opened == nil {
		if u.opened, err = u.cli.openLocal(ctx, false); err != nil {
			return nil, nil, &api.Error{Code: api.CodeConflict, Message: err.Error()}
		}
	}
	return u.opened.Client(), func() {}, nil
}

func (u *uiBroker) shared() bool {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	return u.opened != nil && u.opened.Shared()
}

// shutDown stops the applications that were started here, as Ctrl-C does for a run, and closes the broker.
func (u *uiBroker) shutDown(started bool) (err error) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	if u.opened == nil {
		return nil
	}
	if started && !u.opened.Shared() {
		u.cli.notef("Stopping and settling the leases; `%s` goes on. Press Ctrl-C again to quit without waiting.", u.cli.commandLine("resume", "ID"))
		err = u.opened.Pause(context.Background())
	}
	return errors.Join(err, u.opened.Close())
}
