package attempt

import "golang.org/x/sys/unix"

// newPipe makes a pipe that no child inherits by accident.
func newPipe() (readEnd, writeEnd int, err error) {
	var ends [2]int
	err = unix.Pipe2(ends[:], unix.O_CLOEXEC)
	return ends[0], ends[1], err
}
