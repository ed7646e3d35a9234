package overssh

import (
	"bytes"
	"cmp"
	"debug/elf"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/internal/base/needs"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// script stands for the program. Its comment gives a compressor something to do.
var script = "#!/bin/sh\necho " + marker + "ready\necho running\n" + strings.Repeat("# a comment\n", 10_000)

// site is a home with few programs, behind an ssh that runs its command on this machine.
type site struct{ home, program string }

func newSite(t *testing.T, tools ...string) site {
	s, bin := site{t.TempDir(), filepath.Join(t.TempDir(), "gridbroker")}, t.TempDir()
	must(t, os.Mkdir(filepath.Join(s.home, "bin"), 0o755))
	for _, tool := range append(tools, "uname", "touch", "mkdir", "head", "cat", "wc", "chmod", "mv", "rm") {
		must(t, os.Symlink(needs.Program(t, tool), filepath.Join(s.home, "bin", tool)))
	}
	ssh := "#!/bin/sh\nfor command; do :; done\ntee " + s.home + "/passed | env -i HOME=" + s.home + " PATH=" + s.home + "/bin /bin/sh -c \"$command\"\n"
	must(t, cmp.Or(os.WriteFile(filepath.Join(bin, "ssh"), []byte(ssh), 0o755), os.WriteFile(s.program, []byte(script), 0o755)))
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	return s
}

// send runs the program at the site, which lacks it, and gives what has crossed the link.
func (s site) send(t *testing.T) string {
	t.Helper()
	session, err := Start(t.Context(), Host{Name: "site", Terminal: new(OwnTerminal)}, s.program)
	must(t, err)
	session.WriteCloser.Close()
	if said, err := io.ReadAll(session); err != nil || string(said) != "running\n" {
		t.Fatalf("the program said %q: %v", said, err)
	}
	session.Close()
	name, err := identify(s.program)
	must(t, err)
	if copied, err := os.ReadFile(filepath.Join(s.home, ".cache/gridbroker", name)); err != nil || string(copied) != script {
		t.Fatalf("the copy has %d bytes: %v", len(copied), err)
	}
	must(t, os.RemoveAll(filepath.Join(s.home, ".cache")))
	passed, err := os.ReadFile(filepath.Join(s.home, "passed"))
	must(t, err)
	return string(passed)
}

func TestTheProgramTravelsInTheSmallestFormThatTheSiteCanUnpack(t *testing.T) {
	for unpack, tools := range map[string][]string{"xz -dc": {"gzip", "xz"}, "gzip -dc": {"gzip"}, "cat": nil} {
		t.Run(unpack, func(t *testing.T) {
			// With no home, nothing can be kept.
			t.Setenv("HOME", "")
			t.Setenv("XDG_CACHE_HOME", "")
			passed := newSite(t, tools...).send(t)
			if small := len(passed) < len(script)/10; !strings.Contains(passed, unpack+"\n") || small != (tools != nil) {
				t.Errorf("%d bytes passed: %.100q", len(passed), passed)
			}
		})
	}
}

func TestACompressedProgramIsKeptAndMadeAgainWhenDamaged(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", "")
	cache, err := os.UserCacheDir()
	must(t, err)
	s := newSite(t, "gzip")
	first := s.send(t)
	kept, _ := filepath.Glob(cache + "/gridbroker/packed/" + programPrefix + "*")
	if len(kept) != 1 {
		t.Fatalf("kept %v", kept)
	}
	before, err := os.Stat(kept[0])
	must(t, err)
	s.send(t)
	if after, err := os.Stat(kept[0]); err != nil || !os.SameFile(before, after) {
		t.Errorf("it was compressed again: %v", err)
	}
	must(t, os.WriteFile(kept[0], bytes.Repeat([]byte("x"), int(before.Size())), 0o600))
	if s.send(t) != first {
		t.Error("something else was sent after the damage")
	}
}

func TestAnELFProgramRunsWithoutWhatIsNotLoaded(t *testing.T) {
	if runtime.GOOS != "linux" {
		needs.Missing(t, "this system's programs are not ELF files")
	}
	self, err := os.ReadFile("/proc/self/exe")
	must(t, err)
	cut := func(content []byte) []byte {
		path := filepath.Join(t.TempDir(), "program")
		must(t, os.WriteFile(path, content, 0o755))
		file, err := os.Open(path)
		must(t, err)
		defer file.Close()
		program, err := imageOf(file)
		must(t, err)
		sent, err := io.ReadAll(program.reader())
		if name, _ := nameOf(bytes.NewReader(sent)); err != nil || name != program.name || int64(len(sent)) != program.size {
			t.Fatalf("%s of %d bytes was announced as %s of %d: %v", name, len(sent), program.name, program.size, err)
		}
		return sent
	}
	loaded := cut(append(self, "debug data"...))
	if parsed, err := elf.NewFile(bytes.NewReader(loaded)); err != nil || len(parsed.Sections) > 0 || len(loaded) > len(self) {
		t.Fatalf("%d of %d bytes are left: %v", len(loaded), len(self), err)
	}
	path := filepath.Join(t.TempDir(), "program")
	must(t, os.WriteFile(path, loaded, 0o755))
	if said, err := exec.Command(path, "-test.list", t.Name()).CombinedOutput(); err != nil || !strings.Contains(string(said), t.Name()) {
		t.Errorf("it said %q: %v", said, err)
	}
	for _, size := range []int{0, 20, 100, len(loaded) / 2} {
		if !bytes.Equal(cut(self[:size]), self[:size]) {
			t.Errorf("a program that ends after %d bytes was changed", size)
		}
	}
}
