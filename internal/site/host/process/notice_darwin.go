package process

import "golang.org/x/sys/unix"

// signalsOf tells how a process takes signals. macOS does not count its switches here.
func signalsOf(pid int) (handling signals, switches int64, alive bool) {
	const zombie = 5
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || info.Proc.P_stat == zombie {
		return signals{}, 0, false
	}
	return signals{caught: uint64(info.Proc.P_sigcatch), ignored: uint64(info.Proc.P_sigignore)}, 0, true
}
