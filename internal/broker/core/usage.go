package core

import (
	"cmp"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/units"
)

// usageOf reads what an attempt used from the event that ended it.
func usageOf(event wire.Event) api.Usage {
	return api.Usage{
		PeakMemory: min(max(cmp.Or(event.Memory, event.MemoryBound), 0), units.MaxBytes), PeakIsBound: event.Memory == 0 && event.MemoryBound > 0,
		CPUTime: units.Seconds(max(event.CPU, 0)),
	}
}
