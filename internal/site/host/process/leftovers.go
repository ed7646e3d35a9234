package process

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// Leftover is a process that still runs after the child that it came from has exited.
type Leftover struct {
	// Name is the name of its program.
	Name string
	// Detached says that it has a session of its own, as a daemon does.
	Detached bool
	// CPU is the processor time that it has used, with that of the children it has waited for.
	CPU time.Duration
	// Writing holds the paths of the files that it has open for writing, without links.
	Writing []string
}

// AwaitExit returns when the child itself has exited. What it has forked goes on until [Child.Wait].
func (c *Child) AwaitExit() { awaitExit(c.pid) }

// Leftovers lists what a child that has exited left running. It costs little when there is nothing.
func (c *Child) Leftovers() (leftovers []Leftover) {
	if len(c.family.strays()) == 0 {
		return nil
	}
	roots := c.ownOrphans()
	if len(roots) == 0 {
		return nil
	}
	c.mu.Lock()
	c.lingering = true
	c.mu.Unlock()
	for _, member := range withDescendants(roots, childrenByParent()) {
		leftovers = append(leftovers, describeLeftover(member.pid))
	}
	return leftovers
}

// ownOrphans lists the living orphans that came from this child.
func (c *Child) ownOrphans() (own []descendant) {
	f := c.family
	f.sweeping.Lock()
	defer f.sweeping.Unlock()
	// One that ends during a look leaves orphans that the look has missed.
	for again := true; again; {
		own, again = nil, false
		for _, pid := range f.strays() {
			isOwn := c.owns(pid)
			if f.reapOrphan(pid, nil) == pid {
				again = true
			} else if isOwn {
				own = append(own, descendant{pid, os.Getpid()})
			}
		}
	}
	return own
}

// owns knows an orphan by its group, by its environment, or else by where it works.
func (c *Child) owns(pid int) bool {
	if group, _ := syscall.Getpgid(pid); group == c.pid {
		return true
	}
	if owner, marked := ownerIn(environmentOf(pid)); marked {
		return owner == c.owner
	}
	folder, err := filepath.EvalSymlinks(c.folder)
	return err == nil && !c.sharesFolder && strings.HasPrefix(workingFolderOf(pid)+"/", folder+"/")
}
