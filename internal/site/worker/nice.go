package worker

import (
	"runtime"
	"syscall"
)

// niceThread ties the goroutine to its thread for good, and lowers that thread's priority. What it starts inherits that.
func niceThread(nice int) {
	if nice > 0 {
		runtime.LockOSThread()
		_ = syscall.Setpriority(syscall.PRIO_PROCESS, 0, nice) // It fails only for one that is nicer already.
	}
}
