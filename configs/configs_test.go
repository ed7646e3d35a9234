package configs

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/spec/application"
	"github.com/gridbroker/gridbroker/sites"
)

func TestDemoGridLoads(t *testing.T) {
	if grid, err := sites.LoadGrid("grids/demo.yaml"); err != nil || len(grid.Sites) != 3 {
		t.Fatalf("got %+v, %v", grid, err)
	}
}

func TestSiteFilesAndExamplesLoad(t *testing.T) {
	for _, manager := range []sites.Manager{sites.OAR, sites.Slurm} {
		if site, err := sites.LoadSite("sites/" + string(manager) + ".yaml"); err != nil || site.Manager != manager {
			t.Errorf("got %+v, %v", site, err)
		}
	}
	if _, err := application.Load("examples/mpi/app.yaml", time.Now()); err != nil {
		t.Error(err)
	}
}

func TestRangesCoverTenMillionNumbersOnce(t *testing.T) {
	loaded, err := application.Load("examples/primes/app.yaml", time.Now())
	if err != nil {
		t.Fatal(err)
	}
	covered := 0
	for _, row := range loaded.Application.Sweep.Table.Unpack() {
		if row[0] != strconv.Itoa(covered+1) {
			t.Fatalf("%v does not follow %d", row, covered)
		}
		covered, _ = strconv.Atoi(row[1])
	}
	if covered != 10_000_000 {
		t.Fatalf("the ranges end at %d", covered)
	}
}

func TestSieveCountsPrimes(t *testing.T) {
	sieve, err := filepath.Abs("examples/primes/sieve")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ from, to, primes int }{{0, 1, 0}, {2, 2, 1}, {9, 9, 0}, {90, 97, 1}, {1, 10_000, 1229}, {10_001, 100_000, 9592 - 1229}} {
		cmd := exec.Command(sieve, "--from", strconv.Itoa(c.from), "--to", strconv.Itoa(c.to))
		cmd.Dir = t.TempDir()
		printed, err := cmd.Output()
		if err != nil || string(printed) != strconv.Itoa(c.primes)+"\n" {
			t.Errorf("%+v: printed %q, %v", c, printed, err)
		}
		var result struct{ Primes int }
		written, _ := os.ReadFile(filepath.Join(cmd.Dir, "primes.json"))
		if err := json.Unmarshal(written, &result); err != nil || result.Primes != c.primes {
			t.Errorf("%+v: wrote %q, %v", c, written, err)
		}
	}
}
