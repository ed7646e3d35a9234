package worker_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gridbroker/gridbroker/internal/base/needs"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// smallDisk gives a file system of 1 MiB. Mounting one takes a namespace, so the
// test runs again inside one, and the first run gets no folder.
func smallDisk(t *testing.T) (folder string) {
	const variable = "WORKER_TEST_DISK"
	folder = os.Getenv(variable)
	if folder != "" {
		if err := syscall.Mount("none", folder, "tmpfs", 0, "size=1m"); err != nil {
			needs.Missing(t, "cannot mount a small disk: "+err.Error())
		}
		return folder
	}
	again := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	again.Env = append(os.Environ(), variable+"="+t.TempDir())
	again.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	output, err := again.CombinedOutput()
	switch {
	case again.ProcessState == nil:
		needs.Missing(t, "cannot make a namespace: "+err.Error())
	case err != nil:
		t.Fatalf("%s", output)
	case bytes.Contains(output, []byte("--- SKIP")):
		needs.Missing(t, string(output))
	}
	return ""
}

func TestTheDiskFillsUnderAnOutput(t *testing.T) {
	t.Parallel()
	disk := smallDisk(t)
	if disk == "" {
		return
	}
	l := newLeaseIn(t, disk, script(`head -c 600000 /dev/zero > out`, "out"))
	l.runOne(wire.EventInterrupted, "no space left")
	l.expectEnd(wire.EndSiteFault, "no space left")
}

func TestTheDiskFillsUnderTheJournal(t *testing.T) {
	t.Parallel()
	disk := smallDisk(t)
	if disk == "" {
		return
	}
	l := newLeaseIn(t, disk, script(`echo > "$HOME/started"; until [ -e "$HOME/full" ]; do sleep 0.01; done; seq 1500`))
	home := l.mailbox()
	l.feedTasks(1)
	l.start()
	l.awaitLine(home, "started")
	if err := os.WriteFile(filepath.Join(disk, "filler"), make([]byte, 1<<20), 0o600); err == nil {
		t.Fatal("the disk is not full")
	}
	l.must(os.WriteFile(filepath.Join(home, "full"), nil, 0o600))
	l.expectEnd(wire.EndSiteFault, "write the journal")
	// The record that was torn in the middle is there all the same.
	if got := l.files(l.expect(1, wire.EventSucceeded, ""))["stdout"]; !strings.HasSuffix(got, "\n1500\n") {
		t.Errorf("stdout has %d bytes", len(got))
	}
}
