package broker

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/rs/zerolog"

	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/statedir"
)

const (
	lockPoll = 10 * time.Millisecond
	// lockPatience is how long an owner that cannot be reached may hold the folder unremarked.
	lockPatience = 2 * time.Second
)

// Options says which broker to open, and what for.
type Options struct {
	// State is the state folder. It is made if it is not there.
	State string
	// Buy is for submitting and resuming: it makes this process the folder's
	// owner until Close. Without it, Open speaks to the owner if there is one.
	Buy bool
	// Executable is the program that leases run as their worker. Empty is this one.
	Executable string
	Log        zerolog.Logger
}

// ErrOwned is a state folder that another process runs applications in.
var ErrOwned = errors.New("the state folder is in use")

// Broker is the broker of a state folder, in this process or in the folder's owner.
type Broker struct {
	client    *client.Client
	transport *http.Transport
	// embedded is nil when the broker is another process.
	embedded *embedded
}

// Open gives the broker of a state folder. It waits for a process that only looks at the folder.
func Open(ctx context.Context, options Options) (*Broker, error) {
	dir, err := statedir.Prepare(options.State)
	if err != nil {
		return nil, err
	}
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	for began := time.Now(); ; {
		lock, owner, err := dir.TryLock()
		if err != nil {
			return nil, err
		}
		switch serves := owner.Host == host && reachable(owner.Socket); {
		case lock != nil:
			return embed(ctx, options, dir, lock)
		case serves && !options.Buy:
			return connect(owner.Socket), nil
		case serves:
			return nil, fmt.Errorf("%w: process %d runs an application in %s. Pass another --state, or share the folder through `gridbroker serve`",
				ErrOwned, owner.PID, dir)
		case owner.Socket != "" && time.Since(began) > lockPatience:
			return nil, fmt.Errorf("%w: process %d on %s owns %s, and cannot be reached from here. Run this on that host, pass another --state, or use `gridbroker serve`",
				ErrOwned, owner.PID, owner.Host, dir)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(lockPoll):
		}
	}
}

func reachable(socket string) bool {
	conn, err := net.Dial("unix", socket)
	return err == nil && conn.Close() == nil
}

func connect(socket string) *Broker {
	transport := &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}}
	return &Broker{transport: transport, client: client.New(client.Options{URL: "http://broker", HTTP: &http.Client{Transport: transport}})}
}

// Client speaks to the broker until Close.
func (b *Broker) Client() *client.Client { return b.client }

// Pause stops the applications that this process buys for, and waits until
// their leases are settled. Resume goes on from there.
func (b *Broker) Pause(ctx context.Context) error {
	if b.embedded == nil {
		return nil
	}
	return b.embedded.engine.Pause(ctx)
}

// Close lets go of the state folder. Leases that are still open finish the
// tasks that they have, and are settled by the next Resume or Cancel.
func (b *Broker) Close() error {
	b.transport.CloseIdleConnections()
	if b.embedded == nil {
		return nil
	}
	return b.embedded.close()
}
