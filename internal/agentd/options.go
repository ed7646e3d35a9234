package agentd

import (
	"context"
	"io"
	"time"

	"github.com/rs/zerolog"

	"github.com/gridbroker/gridbroker/internal/agentcore"
	"github.com/gridbroker/gridbroker/internal/wire"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
)

// Options describes an agent.
type Options struct {
	Site sites.Site
	// Spool is the site's spool folder. It serves one agent at a time.
	Spool  string
	Driver agent.Driver
	Link   Link
	// Executable is the absolute path of the program that runs workers.
	Executable string
	Pace       Pace
	Log        zerolog.Logger
}

// Link is the agent's way to the broker. Its methods are called concurrently,
// and return when ctx ends. A transfer has no time limit, since a file may be
// of any size, so a link over a network must notice one that has stalled.
type Link interface {
	// Exchange sends a report, and gives the broker's answer.
	Exchange(ctx context.Context, report wire.Report) (wire.Orders, error)
	// Download gives an input of a lease.
	Download(ctx context.Context, tag wire.Tag, checksum string) (io.ReadCloser, error)
	// Upload sends an output of a lease. It may be repeated.
	Upload(ctx context.Context, tag wire.Tag, checksum string, content io.Reader) error
}

// Pace holds an agent's intervals.
type Pace = agentcore.Pace

// LocalPace suits a built-in site in the broker's own process, where every call is cheap.
func LocalPace() Pace {
	return Pace{
		SpoolPoll:      25 * time.Millisecond,
		ManagerPoll:    50 * time.Millisecond,
		Describe:       10 * time.Second,
		OpenReport:     100 * time.Millisecond,
		IdleReport:     100 * time.Millisecond,
		WorkerPatience: 3 * time.Second,
		Linger:         15 * time.Second,
	}
}
