package attempt

import (
	"encoding/binary"
	"sync"

	"golang.org/x/sys/unix"
)

// writeEvents includes the closing of a writable file, since a write through mmap makes no event.
const writeEvents = unix.IN_MODIFY | unix.IN_CLOSE_WRITE

// writeWatcher tells of writes to files, under any of their names. It lasts as long as the process.
type writeWatcher struct {
	mu    sync.Mutex
	queue int
	// onWrite is nil until there is a queue.
	onWrite map[watchID]func()
}

func (w *writeWatcher) watch(path string, onWrite func()) (_ watchID, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.onWrite == nil {
		if w.queue, err = unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK); err != nil {
			return 0, err
		}
		w.onWrite = map[watchID]func(){}
		go w.follow()
	}
	// One event for each file is enough, and cannot make the queue overflow.
	descriptor, err := unix.InotifyAddWatch(w.queue, path, writeEvents|unix.IN_ONESHOT)
	if err == nil {
		w.onWrite[watchID(descriptor)] = onWrite
	}
	return watchID(descriptor), err
}

func (w *writeWatcher) follow() {
	for {
		if _, err := unix.Poll([]unix.PollFd{{Fd: int32(w.queue), Events: unix.POLLIN}}, -1); err == nil {
			w.flush()
		}
	}
}

// flush returns once every write so far has been told.
func (w *writeWatcher) flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	// An event on a plain file carries no name, so all have one size.
	var event unix.InotifyEvent
	var buffer [unix.SizeofInotifyEvent]byte
	for w.onWrite != nil {
		if _, err := unix.Read(w.queue, buffer[:]); err != nil {
			return
		}
		_, _ = binary.Decode(buffer[:], binary.NativeEndian, &event) // The sizes are equal.
		if onWrite := w.onWrite[watchID(event.Wd)]; onWrite != nil && event.Mask&writeEvents != 0 {
			onWrite()
		}
	}
}
