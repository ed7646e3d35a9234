package broker

import (
	"context"

	"github.com/rs/zerolog"

	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/broker/store/statedir"
	"github.com/gridbroker/gridbroker/internal/run/localbroker"
)

// Options says which broker to open, and what for.
type Options struct {
	// State is the state folder. It is made if it is not there.
	State string
	// Buy must be set to submit or resume applications. They run until Close, unless `gridbroker serve` owns the folder.
	Buy bool
	// Executable is the program that leases run as their worker. Empty is this one.
	Executable string
	Log        zerolog.Logger
}

// ErrOwned is a state folder that another host has, or a process that cannot share it.
var ErrOwned = statedir.ErrOwned

// Broker is the broker of a state folder, in this process or in the folder's owner.
type Broker struct{ link *localbroker.Link }

// Open gives the broker of a state folder: the one that is running, or else one in this process. Commands and other
// programs share that until Close, and then start another.
func Open(ctx context.Context, options Options) (*Broker, error) {
	link, err := localbroker.Open(ctx, localbroker.Options{State: options.State, Buy: options.Buy, Executable: options.Executable, Log: options.Log})
	if err != nil {
		return nil, err
	}
	return &Broker{link}, nil
}

// Client speaks to the broker until Close.
func (b *Broker) Client() *client.Client { return b.link.Client() }

// Shared reports whether the broker is `gridbroker serve`, which has sites of its own and outlives Close.
func (b *Broker) Shared() bool { return b.link.Shared() }

// Pause stops the applications that were submitted or resumed through Client, and waits until
// their leases are settled. Resume goes on from there.
func (b *Broker) Pause(ctx context.Context) error { return b.link.Pause(ctx) }

// Close releases the state folder. Leases that are still open finish the tasks that they have, and are settled by
// the next Resume or Cancel. If other programs are running applications in the folder, the leases are stopped instead.
func (b *Broker) Close() error { return b.link.Close() }
