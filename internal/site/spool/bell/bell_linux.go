package bell

import (
	"context"
	"net"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// address is that of an abstract socket, which leaves no file behind.
func (n Name) address() string { return "@" + string(n) }

// Listen calls rung after each ring, on a goroutine of its own, until ctx ends. Rings that come within a pause of a call get one call after it.
func (n Name) Listen(ctx context.Context, pause time.Duration, rung func()) error {
	socket, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Net: "unixgram", Name: n.address()})
	if err != nil {
		return err
	}
	raw, _ := socket.SyscallConn() // It fails only for a closed socket.
	context.AfterFunc(ctx, func() { socket.Close() })
	go func() {
		for raw.Read(takeRings) == nil {
			rung()
			time.Sleep(pause)
		}
	}()
	return nil
}

func takeRings(socket uintptr) (some bool) {
	const most = 1024
	for range most {
		if _, err := unix.Read(int(socket), make([]byte, 1)); err != nil {
			break
		}
		some = true
	}
	return some
}

var ringer = sync.OnceValues(func() (int, error) {
	return unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
})

// Ring never waits.
func (n Name) Ring() {
	if n == "" {
		return
	}
	if socket, err := ringer(); err == nil {
		// Nobody may listen, or they have rings waiting already.
		_ = unix.Sendto(socket, []byte{0}, 0, &unix.SockaddrUnix{Name: n.address()})
	}
}
