package attempt

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/site/spool"
	"github.com/gridbroker/gridbroker/internal/site/worker/allotment"
	"github.com/gridbroker/gridbroker/units"
)

// coarsestTick is more than the tick of any file system's clock. Within a tick, a file can change and keep its times.
const coarsestTick = 2 * time.Second

// placement is some inputs as they were put in a task's folder.
type placement struct {
	inputs
	// versions has the version of each input, as it was placed.
	versions []version
	// size is the room that they count for.
	size units.Bytes
	// entries counts the inputs that lie directly in each folder.
	entries map[string]int
	ended   time.Time
	// clockTicked says that the clock had ticked between the placement and the start of the present task.
	clockTicked bool
}

// version tells one state of a file from another. No program can set a file's time of status change.
type version struct {
	inode   uint64
	changed unix.Timespec
}

func versionOf(path string) (version, error) {
	var status unix.Stat_t
	err := unix.Lstat(path, &status)
	return version{status.Ino, status.Ctim}, err
}

func place(ctx context.Context, ins inputs, folder string) (placement, error) {
	p := placement{inputs: ins, versions: make([]version, len(ins.all)), entries: map[string]int{}}
	for i, in := range ins.all {
		p.entries[path.Dir(in.path)]++
		p.size += allotment.Rounded(in.size)
		target := filepath.Join(folder, in.path)
		err := cmp.Or(ctx.Err(), in.place(ctx, target))
		if err == nil {
			p.versions[i], err = versionOf(target)
		}
		if err != nil {
			return placement{}, fmt.Errorf("input %s: %w", in.path, err)
		}
	}
	p.ended = time.Now()
	return p, nil
}

func (in input) place(ctx context.Context, target string) error {
	switch {
	case in.mode.IsDir():
		return cmp.Or(os.MkdirAll(target, folderMode), os.Chmod(target, in.mode))
	case in.mode == fs.ModeSymlink:
		return os.Symlink(in.target, target)
	case in.shared != nil && os.Link(in.source, target) == nil:
		return nil
	}
	// This also serves a file system that has no hard links.
	return in.copy(ctx, target)
}

// holdForks keeps processes from starting while a file of some mode is written, if that is a program. A process
// forked meanwhile would hold it open for writing until its own exec, and running it would fail with ETXTBSY.
func holdForks(mode fs.FileMode) (release func()) {
	if mode&0o111 == 0 {
		return func() {}
	}
	syscall.ForkLock.RLock()
	return syscall.ForkLock.RUnlock
}

func (in input) copy(ctx context.Context, target string) error {
	defer holdForks(in.mode)()
	source, err := os.Open(in.source)
	if err != nil {
		return err
	}
	defer source.Close()
	defer context.AfterFunc(ctx, func() { source.Close() })()
	file, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, in.mode)
	if err != nil {
		return err
	}
	found, _, err := checksum.Read(io.TeeReader(io.NewSectionReader(source, in.offset, int64(in.size)), file))
	if err := cmp.Or(err, file.Chmod(in.mode), file.Close(), os.Chtimes(target, time.Time{}, spool.InputTime())); err != nil {
		return err
	}
	return in.verify(found)
}

// untouched reports whether an entry of a task's folder is an input, as it was placed.
// Of a folder it says nothing about what is inside.
func (p *placement) untouched(folder, path string, info fs.FileInfo) bool {
	at, found := p.byPath[path]
	if !found {
		return false
	}
	in, name := p.all[at], filepath.Join(folder, path)
	if in.mode == fs.ModeSymlink {
		target, err := os.Readlink(name)
		return err == nil && target == in.target
	}
	if sameMode := info.Mode()&(fs.ModeType|fs.ModePerm) == in.mode; !sameMode || in.mode.IsDir() {
		return sameMode
	}
	now, err := versionOf(name)
	switch {
	case err != nil || now.inode != p.versions[at].inode || units.Bytes(info.Size()) != in.size || !info.ModTime().Equal(spool.InputTime()):
		return false
	case os.SameFile(in.shared, info): // Writes to it are watched.
		return true
	case p.clockTicked && now == p.versions[at]:
		return true
	}
	sum, err := spool.ChecksumOf(name)
	return err == nil && sum == in.checksum
}
