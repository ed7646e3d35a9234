package agentloop

import (
	"context"
	"io"
	"os"

	"github.com/rs/zerolog"

	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

// Options describes an agent.
type Options struct {
	Site sites.Site
	// Spool is the spool folder of a site that names none.
	Spool string
	// Cache, if set, is a folder for the inputs that outlasts the spool.
	Cache  string
	Driver agent.Driver
	Link   Link
	// Executable is the absolute path of the program that runs workers. The
	// nodes of OAR and Slurm run a copy of it in the spool.
	Executable string
	Pace       Pace
	// Remote says that the broker outlives the agent, and must be told when that stops.
	Remote bool
	Log    zerolog.Logger
}

// Link is the agent's way to the broker. Its methods are called concurrently,
// and return when ctx ends. A transfer has no time limit, since a file may be
// of any size, so a link over a network must notice one that has stalled.
type Link interface {
	// Exchange sends a report, and gives the broker's answer.
	Exchange(ctx context.Context, report wire.Report) (wire.Orders, error)
	// Download gives an input of a lease, from an offset on.
	Download(ctx context.Context, tag wire.Tag, checksum string, from units.Bytes) (io.ReadCloser, error)
	// Upload sends an output of a lease. It may be repeated.
	Upload(ctx context.Context, tag wire.Tag, checksum string, file *os.File) error
}
