package partial

import (
	"cmp"
	"io"
	"sync/atomic"
	"syscall"
	"testing"
)

func TestNoErrorOfASyncIsLost(t *testing.T) {
	chunk := make([]byte, flushEvery+1)
	// However many run in the background, there is a first one, and the last.
	for _, failing := range []int32{0, 1, 2} {
		var syncs atomic.Int32
		f := &flusher{Writer: io.Discard, sync: func() error {
			if syncs.Add(1) == failing {
				return syscall.EIO
			}
			return nil
		}}
		var err error
		for i := 0; i < 3 && err == nil; i++ {
			_, err = f.Write(chunk)
		}
		if err = cmp.Or(err, f.finish()); (err == syscall.EIO) != (failing > 0) || syncs.Load() < 2 {
			t.Errorf("with a failure of sync %d of %d, it gave %v", failing, syncs.Load(), err)
		}
	}
}
