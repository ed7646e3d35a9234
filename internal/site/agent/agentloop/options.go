package agentloop

import (
	"github.com/rs/zerolog"

	"github.com/gridbroker/gridbroker/internal/base/environ"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
)

// Options describes an agent.
type Options struct {
	Site sites.Site
	// Spool is the spool folder of a site that names none.
	Spool string
	// Cache, if set, is a folder for the inputs that outlasts the spool.
	Cache  string
	Driver agent.Driver
	Link   wire.Link
	// Executable is the absolute path of the program that runs workers. The
	// nodes of OAR and Slurm run a copy of it in the spool.
	Executable string
	Pace       Pace
	// Environment, if set, gives that from which the site's jobs start, in place of this process's.
	Environment func() environ.List
	// Trusted is the account whose tasks run unconfined, as its holder has started this agent. It may be empty.
	Trusted string
	// Secrets lists the files and folders that no confined task may see, wherever they lie.
	Secrets []string
	// Remote says that the broker outlives the agent, and must be told when that stops.
	Remote bool
	Log    zerolog.Logger
}
