package cli

import (
	"context"
	"os"

	"golang.org/x/sys/unix"
)

// awaitParent sleeps until the parent or ctx ends. It returns at once on kernels before 5.10.
func awaitParent(ctx context.Context, parent int) {
	descriptor, err := unix.PidfdOpen(parent, unix.PIDFD_NONBLOCK)
	if err != nil {
		return
	}
	file := os.NewFile(uintptr(descriptor), "parent")
	defer file.Close()
	defer context.AfterFunc(ctx, func() { file.Close() })()
	if conn, err := file.SyscallConn(); err == nil {
		// A pidfd becomes readable when its process ends. After an error, the caller polls.
		_ = conn.Read(func(uintptr) bool { return os.Getppid() != parent })
	}
}
