package batch

import (
	"time"

	"github.com/gridbroker/gridbroker/units"
)

// Account is one that the manager lets the user charge, as `init` offers it.
type Account struct {
	Name string
	// Default says that jobs which name no account go to this one.
	Default bool
	// Allocation is how many billing-unit-hours it has left. Nil is no limit.
	Allocation *units.Credits
	// HoursLeft has what is left under its limits on single resources, such as "gres/gpu".
	HoursLeft map[string]units.Credits
	// MaxWalltime and MaxJobs limit its jobs. Zero is no limit.
	MaxWalltime time.Duration
	MaxJobs     int
	QOS         []QOS
}

// QOS is a quality of service. What a job uses under it counts UsageFactor times.
type QOS struct {
	Name        string
	UsageFactor float64
}
