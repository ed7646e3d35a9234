package runner_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/internal/base/needs"
	"github.com/gridbroker/gridbroker/internal/run/daemon"
	"github.com/gridbroker/gridbroker/internal/transport/remote"

	// The module uses the suite, so a change to the suite must outdate go test's cached result.
	_ "github.com/gridbroker/gridbroker/sites/drivertest"
)

const module = "github.com/gridbroker/gridbroker"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve starts a broker that has no sites of its own.
func serve(t *testing.T) (url, adminToken string) {
	state, urls, ended := t.TempDir(), make(chan string, 1), make(chan error, 1)
	ctx, stop := context.WithCancel(context.Background())
	t.Cleanup(stop)
	options := daemon.Options{State: state, Listen: "127.0.0.1:0", Notify: func(string) {}, Listening: func(url string) { urls <- url }}
	go func() { ended <- daemon.Serve(ctx, options) }()
	select {
	case url = <-urls:
	case err := <-ended:
		t.Fatal(err)
	}
	t.Cleanup(func() {
		stop()
		must(t, <-ended)
	})
	adminToken, err := remote.ReadToken(filepath.Join(state, "admin.token"))
	must(t, err)
	return url, adminToken
}

// This test compiles, so .ci/run runs it apart from the others, as the user who has Go's caches.
func TestAModuleOutsideTheCheckoutAddsADriver(t *testing.T) {
	goProgram, outside := needs.Program(t, "go"), t.TempDir()
	checkout, err := filepath.Abs("../..")
	must(t, err)
	must(t, os.CopyFS(outside, os.DirFS("testdata/background")))
	// With the project's own list of libraries, go needs no network.
	for _, name := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile(filepath.Join(checkout, name))
		must(t, err)
		must(t, os.WriteFile(filepath.Join(outside, name), text, 0o600))
	}
	url, adminToken := serve(t)
	agent := filepath.Join(outside, "agent")
	runGo := func(args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), goProgram, args...)
		cmd.Dir = outside
		cmd.Env = append(cmd.Environ(), "GOPROXY=off", "GOWORK=off", "AGENT="+agent, "BROKER="+url, "ADMIN_TOKEN="+adminToken)
		printed, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("go %v: %v\n%s", args, err, printed)
		}
		return string(printed)
	}
	runGo("mod", "edit", "-module=example.org/background", "-require="+module+"@v0.0.0", "-replace="+module+"="+checkout)

	packages := strings.Fields(runGo("list", "-deps", "."))
	for _, heavy := range []string{module + "/internal/broker", module + "/internal/present", module + "/ga", "database/sql", "gonum.org", "html/template"} {
		for _, name := range packages {
			if name == heavy || strings.HasPrefix(name, heavy+"/") {
				t.Errorf("the agent depends on %s", name)
			}
		}
	}
	runGo("build", "-o", agent, ".")
	printed := runGo("test", "-v", "-vet=off", "-count=1", ".")
	for _, test := range []string{"TestConformance", "TestApplication"} {
		if !strings.Contains(printed, "--- PASS: "+test+" ") {
			t.Errorf("%s did not run:\n%s", test, printed)
		}
	}
}
