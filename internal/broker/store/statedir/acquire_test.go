package statedir

import (
	"os"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/poll"
)

func TestAnOwnerHasRefusedOnlyOnceItHasReadTheRequests(t *testing.T) {
	for _, leaves := range []bool{true, false} {
		must := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		dir, err := Prepare(t.TempDir())
		must(err)
		held, _, err := dir.Acquire(t.Context())
		must(err)
		listener, err := held.Listen(APISocket)
		must(err)
		defer listener.Close()
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				conn.Close()
			}
		}()
		must(held.Announce(Owner{Socket: listener.Addr().String()}))
		host, err := os.Hostname()
		must(err)

		got := make(chan *Lock, 1)
		go func() {
			lock, _, _ := dir.acquireAs(t.Context(), contender{host: host, insist: time.Nanosecond, patience: time.Hour})
			got <- lock
		}()
		// The time to insist is over at once, as it is for an owner that was stalled.
		for range 2 {
			poll.Until(t, "a request", time.Millisecond, dir.ReleaseRequested)
		}
		if leaves {
			must(held.Release())
		}
		poll.Until(t, "the answer", time.Millisecond, func() bool { dir.ReleaseRequested(); return len(got) > 0 })
		lock := <-got
		if lock != nil != leaves {
			t.Fatalf("the owner leaves: %t, but the other gets the lock %v", leaves, lock)
		}
		if leaves {
			held = lock
		}
		must(held.Release())
	}
}
