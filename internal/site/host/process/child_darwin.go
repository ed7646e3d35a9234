package process

import (
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// childAttributes gives a child a group of its own.
func childAttributes(terminal bool) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: !terminal, Setsid: terminal, Setctty: terminal}
}

// hasExited reports whether a child has exited, without reaping it.
func hasExited(pid int) bool {
	const zombie = 5 // SZOMB in sys/proc.h
	entry, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	return err != nil || entry.Proc.P_stat == zombie
}

// awaitExit returns when a child has exited, without reaping it.
func awaitExit(pid int) {
	for pause := 100 * time.Microsecond; !hasExited(pid); pause = min(2*pause, 50*time.Millisecond) {
		time.Sleep(pause)
	}
}
