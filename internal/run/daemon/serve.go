package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/rs/zerolog"

	"github.com/gridbroker/gridbroker/internal/broker/store"
	"github.com/gridbroker/gridbroker/internal/broker/store/statedir"
	"github.com/gridbroker/gridbroker/sites"
)

// ErrSettings marks an error in the settings, which the operator must fix before the broker can start.
var ErrSettings = errors.New("the broker cannot start")

func badSettings(err error) error { return fmt.Errorf("%w: %w", ErrSettings, err) }

// Options describes a broker.
type Options struct {
	State, Listen string
	// DB is the DSN of a MySQL database. Empty is SQLite, in the state folder.
	DB              string
	TLSCert, TLSKey string
	// Insecure allows plain HTTP beyond loopback.
	Insecure bool
	// Secrets lists the files and folders that no confined task may see, wherever they lie.
	Secrets []string
	// Grid has the sites that run in the broker's own process. It may be empty.
	Grid sites.Grid
	Log  zerolog.Logger
	// Notify is called with each line that the operator must see, whatever the log's level.
	Notify func(line string)
	// Listening is called once, when the broker first serves or stands by.
	Listening func(url string)
}

type daemon struct {
	Options
	dir   statedir.Dir
	store *store.Store
	// lock is the state folder's lock. A broker on MySQL can run without it, but then has no socket.
	lock     *statedir.Lock
	frontend *frontend
}

// Serve runs a broker until ctx ends. Open leases go on, and the next broker settles them.
func Serve(ctx context.Context, options Options) (err error) {
	d := &daemon{Options: options}
	if d.frontend, err = openFrontend(options); err != nil {
		return badSettings(err)
	}
	defer d.frontend.close()
	if err := d.open(ctx); err != nil {
		return err
	}
	defer d.close()
	for {
		err := d.lead(ctx)
		switch {
		case ctx.Err() != nil:
			return nil
		case !errors.Is(err, store.ErrFenced):
			return err
		}
		d.Notify("Another broker has taken over.")
	}
}

// open opens the state folder and the store. With SQLite, the folder's lock decides who owns them.
// With MySQL, the leader election in the database decides.
func (d *daemon) open(ctx context.Context) (err error) {
	if d.dir, err = statedir.Prepare(d.State); err != nil {
		return badSettings(err)
	}
	if d.DB == "" {
		var owner statedir.Owner
		d.lock, owner, err = d.dir.Request(ctx)
		if err == nil && d.lock == nil {
			err = owner.Refusal(d.dir)
		}
		if err != nil {
			return badSettings(err)
		}
	}
	if d.store, err = d.dir.OpenStore(ctx, d.DB); err != nil {
		d.releaseFolder()
		return badSettings(err)
	}
	return nil
}

func (d *daemon) bind() error {
	if d.DB == "" {
		return nil
	}
	return d.dir.Bind(d.store)
}

func (d *daemon) close() {
	_ = d.store.Close()
	d.releaseFolder()
}

func (d *daemon) releaseFolder() {
	if d.lock != nil {
		_ = d.lock.Release()
		d.lock = nil
	}
}

// processName describes this process in the messages of other brokers.
func processName() string {
	host, _ := os.Hostname()
	return fmt.Sprintf("process %d on %s", os.Getpid(), host)
}
