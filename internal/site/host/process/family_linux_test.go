package process

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// awaitPid reads the file "pid", once a script has written it.
func awaitPid(t *testing.T, folder string) (pid int) {
	await(t, "a pid", func() bool {
		content, _ := os.ReadFile(filepath.Join(folder, "pid"))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(content)))
		return pid != 0
	})
	return pid
}

func exists(pid int) bool { return syscall.Kill(pid, 0) == nil }

// orphaning is a script that leaves an orphan behind a wrapper, and only then tells its pid.
func orphaning(wrapper string) string {
	return `(` + wrapper + ` sh -c 'echo $$ > new; exec sleep 1000' &); until [ -s new ]; do sleep 0.01; done; mv new pid; exec sleep 1000`
}

func end(child *Child) {
	child.Signal(syscall.SIGTERM)
	child.Wait()
}

func TestAnOrphanEndsWithItsOwnChild(t *testing.T) {
	for _, wrapper := range []string{"", "env -i", "setsid"} {
		t.Run(wrapper, func(t *testing.T) {
			family := newFamily(t)
			first, firstFolder := start(t, family, "1", orphaning(wrapper))
			second, secondFolder := start(t, family, "2", orphaning(wrapper))
			ofFirst, ofSecond := awaitPid(t, firstFolder), awaitPid(t, secondFolder)
			end(second)
			if !exists(ofFirst) || exists(ofSecond) {
				t.Errorf("of the running child's orphan and the ended one's, these exist: %t, %t", exists(ofFirst), exists(ofSecond))
			}
			end(first)
			if exists(ofFirst) {
				t.Error("an orphan is left")
			}
		})
	}
}

func TestAnOrphanWithNoMarkEndsWithTheChildrenOlderThanIt(t *testing.T) {
	family := newFamily(t)
	older, folder := start(t, family, "1", orphaning("env -i setsid"))
	orphan := awaitPid(t, folder)
	family.Sweep()
	if !exists(orphan) {
		t.Fatal("it was killed too soon")
	}
	younger, _ := start(t, family, "2", "exec sleep 1000")
	end(older)
	if exists(orphan) {
		t.Error("it is left")
	}
	end(younger)
}

func TestSweepReapsOrphansThatExit(t *testing.T) {
	family := newFamily(t)
	child, folder := start(t, family, "1", `(sh -c 'echo $$ > pid' &); exec sleep 1000`)
	orphan := awaitPid(t, folder)
	await(t, "the zombie to go", func() bool { family.Sweep(); return !exists(orphan) })
	end(child)
}
