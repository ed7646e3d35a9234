package process

import (
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

// clocksOf always moves, as macOS does not tell whether another process has run.
func clocksOf([]int) time.Duration { return time.Duration(time.Now().UnixNano()) }

// Nor does it tell what one uses.
func useOf(int) (time.Duration, units.Bytes) { return 0, 0 }
func heldMemoryOf(descendant) units.Bytes    { return 0 }

// Pin does nothing: macOS lets nobody choose a thread's processor.
func (Sample) Pin([]int) {}

// Pin does nothing either.
func (*Child) Pin([]int) {}

// RemovedFiles finds none.
func (Sample) RemovedFiles(string) []fs.FileInfo { return nil }

func intoCgroup(attributes *syscall.SysProcAttr, _ *os.File) *syscall.SysProcAttr { return attributes }

func exitSignal(int) (int, error) { return 0, syscall.ENOSYS }
