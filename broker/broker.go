package broker

import (
	"context"
	"errors"
	"net"
	"net/http"

	"github.com/rs/zerolog"

	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/broker/store/statedir"
	"github.com/gridbroker/gridbroker/internal/run/instance"
)

// Options says which broker to open, and what for.
type Options struct {
	// State is the state folder. It is made if it is not there.
	State string
	// Buy must be set to submit or resume applications. It makes this process the folder's owner
	// until Close, unless `gridbroker serve` owns it. Without Buy, Open connects to any owner.
	Buy bool
	// Executable is the program that leases run as their worker. Empty is this one.
	Executable string
	Log        zerolog.Logger
}

// ErrOwned is a state folder that another process runs applications in.
var ErrOwned = statedir.ErrOwned

// Broker is the broker of a state folder, in this process or in the folder's owner.
type Broker struct {
	client    *client.Client
	transport *http.Transport
	shared    bool
	// embedded and release are nil when the broker is another process.
	embedded *instance.Instance
	release  func() error
}

// Open gives the broker of a state folder. It waits for a process that only reads the folder.
func Open(ctx context.Context, options Options) (*Broker, error) {
	dir, err := statedir.Prepare(options.State)
	if err != nil {
		return nil, err
	}
	switch lock, owner, err := dir.Acquire(ctx); {
	case err != nil:
		return nil, err
	case lock != nil:
		return embed(ctx, options, dir, lock)
	case options.Buy && !owner.Serving:
		return nil, owner.Refusal(dir)
	default:
		return connect(owner), nil
	}
}

func embed(ctx context.Context, options Options, dir statedir.Dir, lock *statedir.Lock) (*Broker, error) {
	database, err := dir.OpenStore(ctx, "")
	if err != nil {
		return nil, errors.Join(err, lock.Release())
	}
	release := func() error { return errors.Join(database.Close(), lock.Release()) }
	embedded, err := instance.Start(ctx, instance.Options{Dir: dir, Store: database, Executable: options.Executable, Log: options.Log})
	if err != nil {
		return nil, errors.Join(err, release())
	}
	var self statedir.Owner
	if self.Socket, err = embedded.Listen(lock); err == nil && options.Buy {
		err = lock.Announce(self)
	}
	b := connect(self)
	b.embedded, b.release = embedded, release
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

func connect(owner statedir.Owner) *Broker {
	transport := &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", owner.Socket)
	}}
	return &Broker{
		client:    client.New(client.Options{URL: "http://broker", HTTP: &http.Client{Transport: transport}}),
		transport: transport, shared: owner.Serving,
	}
}

// Client speaks to the broker until Close.
func (b *Broker) Client() *client.Client { return b.client }

// Shared reports whether the broker is `gridbroker serve`, which has sites of its own and outlives Close.
func (b *Broker) Shared() bool { return b.shared }

// Pause stops the applications that this process buys for, and waits until
// their leases are settled. Resume goes on from there.
func (b *Broker) Pause(ctx context.Context) error {
	if b.embedded == nil {
		return nil
	}
	return b.embedded.Engine.Pause(ctx)
}

// Close releases the state folder. Leases that are still open finish the
// tasks that they have, and are settled by the next Resume or Cancel.
func (b *Broker) Close() error {
	b.transport.CloseIdleConnections()
	if b.embedded == nil {
		return nil
	}
	b.embedded.Close()
	b.embedded = nil
	return b.release()
}
