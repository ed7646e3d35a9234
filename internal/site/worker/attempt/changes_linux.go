package attempt

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	// A folder's IN_ATTRIB also tells of its entries. A new hard link to a file is an IN_ATTRIB of that file.
	selfEvents   = unix.IN_ATTRIB | unix.IN_MOVE_SELF | unix.IN_DELETE_SELF | unix.IN_DONT_FOLLOW
	fileEvents   = selfEvents | writeEvents
	folderEvents = selfEvents | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE
)

// changeWatcher passes the kernel's events on to the change logs of a lease. They share
// one queue, since a user may have fewer queues than a node has cores.
type changeWatcher struct {
	mu    sync.Mutex
	queue int
	// inputs is nil until there is a queue.
	inputs map[watchID]watched
	// most leaves half of the user's watches to other programs.
	most   int
	buffer []byte
}

func (w *changeWatcher) start() (err error) {
	limit, err := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	if err != nil {
		return err
	}
	if _, err := fmt.Sscan(string(limit), &w.most); err != nil {
		return err
	}
	if w.queue, err = unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK); err != nil {
		return err
	}
	w.most, w.inputs, w.buffer = w.most/2, map[watchID]watched{}, make([]byte, 64<<10)
	return nil
}

func (w *changeWatcher) add(name string, folder bool, input watched) (watchID, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.inputs == nil {
		if err := w.start(); err != nil {
			return 0, err
		}
	}
	if len(w.inputs) >= w.most {
		return 0, errors.New("no more inputs may be watched")
	}
	events := uint32(fileEvents)
	if folder {
		events = folderEvents
	}
	descriptor, err := unix.InotifyAddWatch(w.queue, name, events)
	if err == nil {
		w.inputs[watchID(descriptor)] = input
	}
	return watchID(descriptor), err
}

func (w *changeWatcher) remove(watches []watchID) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for i, watch := range watches {
		delete(w.inputs, watch)
		_, _ = unix.InotifyRmWatch(w.queue, uint32(watch)) // That of a deleted file is gone already.
		// Each removal is an event, and too many would overflow the queue.
		if i%1024 == 0 || i == len(watches)-1 {
			w.drain()
		}
	}
}

// flush returns once every change so far is in its log.
func (w *changeWatcher) flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.drain()
}

func (w *changeWatcher) drain() {
	for w.inputs != nil {
		length, err := unix.Read(w.queue, w.buffer)
		if err != nil {
			if err != unix.EAGAIN {
				w.loseAll()
			}
			return
		}
		for rest := w.buffer[:length]; len(rest) > 0; {
			var event unix.InotifyEvent
			size, _ := binary.Decode(rest, binary.NativeEndian, &event) // The kernel gives whole events.
			rest = rest[size+int(event.Len):]
			if event.Mask&unix.IN_Q_OVERFLOW != 0 {
				w.loseAll()
			} else if input, found := w.inputs[watchID(event.Wd)]; found && event.Mask&unix.IN_IGNORED != 0 {
				input.log.noteLoss()
			} else if found {
				input.log.note(input.path)
			}
		}
	}
}

func (w *changeWatcher) loseAll() {
	for _, input := range w.inputs {
		input.log.noteLoss()
	}
}
