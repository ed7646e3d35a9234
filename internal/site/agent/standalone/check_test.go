package standalone_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/agent/standalone"
)

// check gives the findings by their step, for a site whose jobs run this program as their worker.
func check(t *testing.T, site, executable string) map[string]standalone.Finding {
	folder, found := t.TempDir(), map[string]standalone.Finding{}
	file := filepath.Join(folder, "site.yaml")
	if err := os.WriteFile(file, []byte("name: lyon\nspool: shared\n"+site), 0o600); err != nil {
		t.Fatal(err)
	}
	standalone.Check(t.Context(), standalone.CheckOptions{
		Options: standalone.Options{Executable: executable}, SiteFile: file, Timeout: 3 * time.Minute,
		Tell: func(finding standalone.Finding) { found[finding.Step] = finding }, Notify: func(string) {},
	})
	if left, _ := os.ReadDir(folder); len(left) != 1 {
		t.Errorf("the check leaves %v", left)
	}
	return found
}

func TestJobThatEndsWithoutAWorkerPointsAtTheSpool(t *testing.T) {
	noWorker, err := exec.LookPath("false")
	if err != nil {
		t.Fatal(err)
	}
	found := check(t, "clusters: [{name: c, cores_per_node: 1}]\n", noWorker)
	if job := found["job"]; job.Verdict != standalone.Failed || !strings.Contains(job.Advice, "cannot see the spool") {
		t.Errorf("got %+v", job)
	}
	if file := found["file"]; file.Verdict != standalone.Warning || !strings.Contains(file.Advice, "allow") {
		t.Errorf("with no allow list: %+v", file)
	}
}

func TestMissingManagerIsNamedAndNoJobIsTried(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for _, manager := range []string{"oar", "slurm"} {
		found := check(t, "manager: "+manager+"\nclusters: [{name: c}]\n", "")
		if queue := found["cluster c"]; queue.Verdict != standalone.Failed || !strings.Contains(queue.Advice, "PATH") || found["job"].Verdict != standalone.Skipped {
			t.Errorf("%s: %+v", manager, found)
		}
	}
}
