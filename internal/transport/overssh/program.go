package overssh

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
)

const (
	programPrefix = "gridbroker-"
	// programRetention is how long a copy stays on a machine after its last use.
	programRetention = 14 * 24 * time.Hour
)

// programFor gives the build for a system, as uname names it: this program, or one that lies beside it.
func programFor(uname, executable string) (string, error) {
	system, machine, _ := strings.Cut(strings.ToLower(uname), " ")
	architecture := cmp.Or(map[string]string{"x86_64": "amd64", "aarch64": "arm64"}[machine], machine)
	if system == runtime.GOOS && architecture == runtime.GOARCH {
		return executable, nil
	}
	if !platformForm.MatchString(system + "-" + architecture) {
		return "", fmt.Errorf("it runs %.60q, for which there is no gridbroker", uname)
	}
	beside := filepath.Join(filepath.Dir(executable), programPrefix+system+"-"+architecture)
	if _, err := os.Stat(beside); err != nil {
		return "", fmt.Errorf("it runs %s/%s, and this gridbroker is for %s/%s; put a build of the same version at %s, from a release or by\n"+
			"  CGO_ENABLED=0 GOOS=%[1]s GOARCH=%[2]s go build -o %[6]s ./cmd/gridbroker",
			system, architecture, runtime.GOOS, runtime.GOARCH, beside, shellescape.Quote(beside))
	}
	return beside, nil
}

var platformForm = regexp.MustCompile(`^(linux|darwin)-[a-z0-9]+$`)

// identify gives the name that a copy should have.
func identify(path string) (string, error) {
	program, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer program.Close()
	return nameOf(program)
}

func removeOldPrograms(folder string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasPrefix(entry.Name(), programPrefix) && time.Since(info.ModTime()) > programRetention {
			_ = os.Remove(filepath.Join(folder, entry.Name())) // The next start tries again.
		}
	}
}

// KeepProgram marks a program as used each day, so that no other version removes it under a link that lasts.
func KeepProgram(ctx context.Context, path string) {
	for days := time.Tick(24 * time.Hour); ; {
		select {
		case <-ctx.Done():
			return
		case now := <-days:
			_ = os.Chtimes(path, now, now) // If it is gone, the next link sends it again.
		}
	}
}
