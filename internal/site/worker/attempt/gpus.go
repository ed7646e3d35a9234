package attempt

import (
	"fmt"
	"strings"

	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites/agent"
)

// gpusOf gives the devices that the local manager has given a lease.
func gpusOf(workerEnvironment []string, terms wire.Terms) ([]string, error) {
	wanted := terms.Slots * terms.Program.Resources.GPUs
	given, _ := process.Lookup(workerEnvironment, agent.GPUsVariable)
	devices := strings.FieldsFunc(given, func(r rune) bool { return r == ',' })
	if len(devices) < wanted {
		// A guess could put two leases on one device.
		return nil, fmt.Errorf("the lease has %d GPUs, and the local manager gave its job %s=%q", wanted, agent.GPUsVariable, given)
	}
	return devices[:wanted], nil
}

// gpusIn gives the devices of a slot, which no other has.
func (r *Runner) gpusIn(slot int) string {
	each := r.program.Resources.GPUs
	return strings.Join(r.gpus[slot*each:(slot+1)*each], ",")
}
