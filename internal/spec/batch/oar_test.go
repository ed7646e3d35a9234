package batch

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

func TestOARResources(t *testing.T) {
	type r = units.Resources
	type s = api.Spread
	for lines, want := range map[string]size{
		"-l /nodes=2/core=4,walltime=1:30":                  {r{Cores: 4}, s{Nodes: 2}},
		"-lhost=2,walltime=1:30:00":                         {r{}, s{Nodes: 2, Exclusive: true}},
		"--resource=core=12,walltime=01:30 # a dozen":       {r{}, s{Ranks: 12}},
		`-l "/nodes=1/cpu=2/core=3, walltime=1:30"`:         {r{Cores: 6}, s{Nodes: 1}},
		"-l walltime=1:30,nodes=1/gpu=2":                    {r{Cores: 2, GPUs: 2}, s{Nodes: 1}},
		"--reso /switch=2/nodes=2/core=1\n-l walltime=1:30": {r{Cores: 1}, s{Nodes: 4}},
		"-l core=2,walltime=1:30\n-l core=4,walltime=1":     {r{}, s{Ranks: 2}},
	} {
		job := parsed(t, scriptOf(oarPrefix, lines))
		if (size{job.Resources, job.Spread}) != want || job.Walltime.Duration() != 90*time.Minute {
			t.Errorf("%s gives %+v and %+v for %v, want %+v", lines, job.Resources, job.Spread, job.Walltime, want)
		}
	}
}

func TestOARPropertiesBecomeLabels(t *testing.T) {
	for _, lines := range []string{`-p cluster='grisou' AND gpu='YES'`, `-p "cluster = 'grisou' and gpu='YES'"`, "-p grisou AND gpu", `-l {cluster='grisou' AND gpu='YES'}/core=1`} {
		if job := parsed(t, scriptOf(oarPrefix, lines)); !slices.Equal(job.Labels, []string{"grisou", "gpu"}) {
			t.Errorf("%s gives %v", lines, job.Labels)
		}
	}
	if job := parsed(t, scriptOf(oarPrefix, "-p ssd\n-l {grisou}/core=1")); !slices.Equal(job.Labels, []string{"ssd", "grisou"}) {
		t.Errorf("a property and one in the resources give %v", job.Labels)
	}
}

func TestOARTypesAndQueues(t *testing.T) {
	job := parsed(t, "# no interpreter\ntrue\n#OAR -t besteffort\n#OAR -t idempotent\n#OAR -q production\n#OAR -n two words\n")
	expectNotes(t, job, "job.sh:4: -t idempotent has no effect", "job.sh:5: -q production has no effect")
	if job.Class != market.BestEffort || job.Batch.JobName != "two words" || job.Script[:2] != "#!" {
		t.Errorf("got %+v", job)
	}
}

func TestABadOARDirectiveIsRefused(t *testing.T) {
	for lines, want := range map[string]string{
		"-l nodes=ALL": "whole number", "-l cpu=1": "differs from site to site", "-l nodes=1+core=2": "joined by +", "-l pdu=1": "not known", "-l core=2/nodes=1": "come last",
		"-l walltime=2h": "as hours", "-p memnode > 4096": "become labels", "-p gpu='NO'": "become labels", "-t deploy": "submit it with oarsub", "-a 12": "cannot wait",
		"--array 0": "from 1 to", "--array-param-file none.txt": "no such file", "--arr 2": "could be",
	} {
		expectRefusal(t, scriptOf(oarPrefix, lines), "^job.sh:2: .*"+regexp.QuoteMeta(want))
	}
}

func TestAParameterFileSavedOnWindows(t *testing.T) {
	path := filepath.Join(t.TempDir(), "p.txt")
	if err := os.WriteFile(path, []byte("\ufeff# size\r\n1 a\r\n \r\n2 'b c' # last"), 0o644); err != nil {
		t.Fatal(err)
	}
	job := parsed(t, scriptOf(oarPrefix, "--array-param-file "+path))
	if want := [][]string{{"1", "1 a"}, {"2", "2 'b c'"}}; !reflect.DeepEqual(job.Sweep.Table.Unpack(), want) {
		t.Errorf("got %q, want %q", job.Sweep.Table.Unpack(), want)
	}
	expectRefusal(t, scriptOf(oarPrefix, "--array-param-file "+path+"\n--array 2"), "^job.sh:3: .*exclude each other")
}
