package partial

import (
	"cmp"
	"io"

	"github.com/gridbroker/gridbroker/units"
)

// flushEvery is large enough for the syncs to cost little, and small enough for the last one to be short.
const flushEvery = 32 * units.MiB

// flusher syncs a large file in the background while it is written, so that the disk works during the transfer.
type flusher struct {
	io.Writer
	sync      func() error
	unflushed units.Bytes
	// running gives the result of the sync that is under way, if one is.
	running chan error
}

func (f *flusher) Write(content []byte) (int, error) {
	f.unflushed += units.Bytes(len(content))
	if idle := f.running == nil || len(f.running) > 0; idle && f.unflushed > flushEvery {
		if err := f.wait(); err != nil {
			return 0, err
		}
		result := make(chan error, 1)
		f.running, f.unflushed = result, 0
		go func() { result <- f.sync() }()
	}
	return f.Writer.Write(content)
}

// finish makes all that was written durable.
func (f *flusher) finish() error { return cmp.Or(f.wait(), f.sync()) }

// wait ends the sync that is under way. Its error counts, since the kernel tells of a failed write only once.
func (f *flusher) wait() error {
	running := f.running
	if running == nil {
		return nil
	}
	f.running = nil
	return <-running
}
