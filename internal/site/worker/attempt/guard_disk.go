package attempt

import (
	"cmp"
	"fmt"
	"io/fs"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/room"
	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/internal/site/worker/allotment"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// ownFiles allows for what the worker keeps in a task's folder, such as its script.
	ownFiles = 256 * units.KiB
	// walkShare keeps the walks of a folder with very many files to this fraction of the time.
	walkShare = 10
)

// diskWatch follows the size of a task's folder.
type diskWatch struct {
	walking  bool
	nextWalk time.Time
	// used is what the latest walk found.
	used units.Bytes
}

// watchDisk measures the task's folder in the background, if it has a limit or the disk is getting full. Its caller holds mu.
func (g *guard) watchDisk(sample process.Sample) {
	if g.disk.walking || sample.To.Before(g.disk.nextWalk) {
		return
	}
	a := g.attempt
	if disk, err := room.At(a.runner.claim.Scratch()); g.limits.Disk == 0 && (err != nil || disk.Spare() > disk.Reserve()) {
		return
	}
	g.disk.walking = true
	go func() {
		began := time.Now()
		folder, _ := filepath.EvalSymlinks(a.workspace().parent)
		used := g.diskUse(folder, sample.RemovedFiles(folder))
		g.mu.Lock()
		defer g.mu.Unlock()
		breach := g.checkDisk(used)
		g.disk = diskWatch{used: used, nextWalk: began.Add(walkShare * time.Since(began))}
		if breach != nil && !g.ended {
			g.breach = cmp.Or(g.breach, breach)
			sample.Kill()
		}
	}()
}

// diskUse gives what a task has added to the disk, given its slot's folder and the removed files that it holds open.
func (g *guard) diskUse(folder string, removed []fs.FileInfo) units.Bytes {
	a := g.attempt
	own := max(allotment.DiskUse(folder, removed)-g.inputs, 0) + a.ownTmpUse()
	share := max(a.tmpShare()-g.tmpBefore, 0)
	if len(a.runner.workspaces) == 1 {
		return own + share
	}
	// The share may all be a neighbour's, who keeps to its own limit.
	return max(own, share)
}

// checkDiskAtEnd catches a task that was too quick for the looks, before its files are copied anywhere.
func (g *guard) checkDiskAtEnd(exit process.Exit) error {
	// With no limit of its own, a task that has ended well is no danger any more.
	if g.limits.Disk == 0 && (exit.WaitStatus == 0 || !g.limits.Shared) {
		return nil
	}
	g.disk.used = 0
	return g.checkDisk(g.diskUse(g.attempt.workspace().parent, nil))
}

// checkDisk judges what a task has added to its folder.
func (g *guard) checkDisk(used units.Bytes) error {
	advice := "resources: {disk: " + typedSize(ampleSize(used/units.Bytes(g.nodes))) + "}"
	if g.limits.Disk > 0 {
		if used <= g.onAllNodes(g.limits.Disk)+ownFiles {
			return nil
		}
		return failf("it wrote more than the %v of disk that it asked for; ask for more, as in %s", g.limits.Disk, advice)
	}
	// As the reserve shrinks, the task that has most is the first to have more than is left. So workers need not confer.
	disk, err := room.At(g.attempt.runner.claim.Scratch())
	switch {
	case err != nil || disk.Spare() > 0 || used <= max(g.disk.used, disk.Free, disk.Reserve()/8):
		return nil
	case g.limits.Shared:
		return failf("it was filling the site's disk, and had asked for none; ask for what it needs, as in %s", advice)
	}
	return diskFull(syscall.ENOSPC)
}

// fileSizeCommand gives shell text that keeps any one file from filling the disk, which takes less time than lies between two looks.
// The bound is far above the task's own limit, since it also holds for sparse files and for those in memory.
func (r *Runner) fileSizeCommand() string {
	limits := r.claim.Contract().Limits
	if limits == nil || !limits.Shared || limits.Disk == 0 || r.inPlace() {
		return ""
	}
	disk, err := room.At(r.claim.Scratch())
	if err != nil {
		return ""
	}
	// bash counts in KiB, and sh in halves of that. A limit that is lower already stays.
	return fmt.Sprintf("{ ulimit -f %d 2>/dev/null || :; } && ", max(2*(limits.Disk+ownFiles), disk.Spare()/2)/units.KiB)
}
