package attempt

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gridbroker/gridbroker/internal/site/spool"
	"github.com/gridbroker/gridbroker/internal/site/worker/allotment"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// leaseTmp is the folder for temporary files that the tasks of a confined lease share.
	leaseTmp = "/tmp"
	// slotTmpPrefix starts the name of each slot's folder in it. The path is short, as programs make sockets there.
	slotTmpPrefix = "slot-"
)

// ownTmp gives the attempt's $TMPDIR, by which its temporary files are told from those of the tasks beside it.
// It has none where the worker holds tasks to nothing, or where they span nodes, each of which has its own /tmp.
func (a *Attempt) ownTmp() (folder string, has bool) {
	r := a.runner
	if r.enclosure == nil || r.claim.Contract().Limits == nil || len(r.Hosts) > 1 || len(a.task.Hosts) > 1 {
		return "", false
	}
	return filepath.Join(leaseTmp, slotTmpPrefix+strconv.Itoa(a.slot+1)), true
}

// isSlotTmp reports whether a name in the lease's /tmp is that of a slot's folder.
func (r *Runner) isSlotTmp(name string) bool {
	slot, err := strconv.Atoi(strings.TrimPrefix(name, slotTmpPrefix))
	return err == nil && name == slotTmpPrefix+strconv.Itoa(slot) && slot >= 1 && slot <= len(r.workspaces)
}

func (a *Attempt) makeOwnTmp() {
	if folder, has := a.ownTmp(); has {
		_ = os.Mkdir(folder, folderMode) // Tasks can spoil /tmp, which must not pass for a fault of the site.
	}
}

// emptyOwnTmp keeps what a task has left from counting against the next.
func (a *Attempt) emptyOwnTmp() {
	if folder, has := a.ownTmp(); has {
		if _, err := lstatFolder(folder); err == nil {
			if names, err := namesIn(folder); err == nil && len(names) == 0 {
				return
			}
		}
		_ = spool.RemoveAll(folder) // What stays goes with the lease.
	}
}

func (a *Attempt) ownTmpUse() units.Bytes {
	if folder, has := a.ownTmp(); has {
		return allotment.DiskUse(folder, nil)
	}
	return 0
}

// tmpShare is one slot's part of the disk that the rest of a confined lease's /tmp takes. Nothing tells which task wrote a file there.
func (a *Attempt) tmpShare() (total units.Bytes) {
	r := a.runner
	if !r.confined() {
		return 0
	}
	_, slotsHaveOwn := a.ownTmp()
	names, _ := namesIn(r.enclosure.Tmp) // Tasks may change it meanwhile.
	for _, name := range names {
		if !slotsHaveOwn || !r.isSlotTmp(name) {
			total += allotment.DiskUse(filepath.Join(r.enclosure.Tmp, name), nil)
		}
	}
	return total / units.Bytes(len(r.workspaces))
}
