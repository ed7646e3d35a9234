package worker_test

import (
	"archive/tar"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// addArchive adds an archive in which each file holds its own name.
func (l *lease) addArchive(entries ...tar.Header) {
	var content strings.Builder
	archive := tar.NewWriter(&content)
	for _, entry := range entries {
		if entry.Typeflag == tar.TypeReg {
			entry.Size = int64(len(entry.Name))
		}
		l.must(archive.WriteHeader(&entry))
		_, err := archive.Write([]byte(entry.Name[:entry.Size]))
		l.must(err)
	}
	l.must(archive.Close())
	program := &l.contract.Terms.Program
	program.Archives = append(program.Archives, l.addInput("", 0, content.String()).Checksum)
	program.Inputs = program.Inputs[:len(program.Inputs)-1]
}

func plainFile(name string, mode int64) tar.Header {
	return tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: mode}
}

func TestEachTaskFindsWhatIsInTheArchives(t *testing.T) {
	t.Parallel()
	l := newLease(t, script(`
		find . -type f | sort | tr '\n' ' '
		ls -ld inputs/a/1/run inputs/a/1/stdout inputs/a/2 | cut -c1-4 | tr '\n' ' '
		cat inputs/*/*/stdout > own; rm -rf inputs/b; touch inputs/a/2/litter inputs/a/1/own`, "*", "*/*/*/own*"))
	l.addArchive(plainFile("inputs/a/1/stdout", 0o644), plainFile("inputs/a/1/run", 0o4755), tar.Header{Typeflag: tar.TypeDir, Name: "inputs/a/2/"})
	l.addArchive(plainFile("inputs/b/1/stdout", 0o644))
	l.addInput("inputs/a/1/big", 0o644, large(""))
	l.feedTasks(2)
	l.start()
	want := map[string]string{
		"stdout": "./inputs/a/1/big ./inputs/a/1/run ./inputs/a/1/stdout ./inputs/b/1/stdout -r-x -r-- drwx ",
		"own":    "inputs/a/1/stdoutinputs/b/1/stdout", "inputs/a/1/own": "", "inputs/a/2/litter": "",
	}
	for ticket := range wire.Ticket(2) {
		if got := l.files(l.expect(ticket+1, wire.EventSucceeded, "")); !maps.Equal(got, want) {
			t.Errorf("task %d left %.200q", ticket+1, got)
		}
	}
}

func TestAnArchiveHoldsOnlyFilesAndFoldersOfTheTask(t *testing.T) {
	t.Parallel()
	for _, bad := range []tar.Header{
		plainFile("../a", 0o644),
		plainFile("good/../../a", 0o644),
		plainFile("good", 0o644),
		{Typeflag: tar.TypeSymlink, Name: "link", Linkname: "../good"},
		{Typeflag: tar.TypeSymlink, Name: "link", Linkname: "/good"},
		plainFile("good/below", 0o644),
		{Typeflag: tar.TypeLink, Name: "link", Linkname: "good"},
		{Typeflag: tar.TypeFifo, Name: "pipe"},
	} {
		l := newLease(t, words("true"))
		l.addArchive(plainFile("good", 0o644), bad)
		l.feedTasks(1)
		l.start()
		l.expectEnd(wire.EndSiteFault, fmt.Sprintf("%q: ", bad.Name))
		if len(l.journal.Events) > 0 {
			t.Errorf("with %s it did %+v", bad.Name, l.journal.Events)
		}
	}
}

// BenchmarkArchive gives two tasks 10,000 folders of a file each, side by side with tar and cp -al.
func BenchmarkArchive(b *testing.B) {
	var entries []tar.Header
	for i := range 10_000 {
		entries = append(entries, plainFile(fmt.Sprintf("inputs/map/%d/stdout", i+1), 0o644))
	}
	var worker, tools time.Duration
	for b.Loop() {
		l := newLease(b, words("true"))
		l.addArchive(entries...)
		l.feedTasks(2)
		began := time.Now()
		l.start()
		l.expect(2, wire.EventSucceeded, "")
		worker += time.Since(began)

		archive := filepath.Join(l.root, "inputs", l.contract.Terms.Program.Archives[0])
		baseline := exec.Command("sh", "-ec", `tar xf "$0"; for task in 1 2; do cp -al inputs task; rm -r task; done`, archive)
		baseline.Dir, began = b.TempDir(), time.Now()
		l.must(baseline.Run())
		tools += time.Since(began)
	}
	b.ReportMetric(worker.Seconds()/float64(b.N), "s/lease")
	b.ReportMetric(float64(worker)/float64(tools), "x-tools")
}
