package overssh

import "golang.org/x/sys/unix"

// widenStdin lets sshd go on decrypting while this program waits for a core. The pipe into ssh at the other end
// stays narrow: on a slow link it is always full, and every message would wait behind what it holds.
func widenStdin() {
	_, _ = unix.FcntlInt(uintptr(unix.Stdin), unix.F_SETPIPE_SZ, 1<<20) // It may be no pipe, or the system may allow less.
}
