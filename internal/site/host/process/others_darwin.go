package process

import "context"

// Meter measures nothing: macOS has no sysctl for the use that other processes make of it.
type Meter struct{ CPUs []int }

// Measure gives an idle host.
func (*Meter) Measure(context.Context) Others { return Others{} }

// NiceSession does nothing: macOS does not weigh sessions.
func NiceSession(pid, nice int) {}
