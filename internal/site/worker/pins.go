package worker

import (
	"runtime"

	"github.com/gridbroker/gridbroker/internal/site/host/hostcpu"
)

// shareOf gives a slot its part of the lease's processors.
func shareOf(cpus []int, slot, slots int) []int {
	return cpus[slot*len(cpus)/slots : (slot+1)*len(cpus)/slots]
}

// pinThread ties the goroutine to its thread for good, and that to some processors.
// What it starts inherits them, so a task costs no call of its own.
func pinThread(cpus []int) {
	if len(cpus) > 0 {
		runtime.LockOSThread()
		_ = hostcpu.Pin(cpus) // If they have been taken from the account since, any will do.
	}
}
