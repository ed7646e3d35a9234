//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/broker/store/files"
)

const stateFolder = ".local/state/gridbroker"

var checksumName = regexp.MustCompile(`^[0-9a-f]{64}`)

// victim is a user whose state folder gets damaged, by each harm in turn from a seeded start.
type victim struct {
	*user
	random *rand.Rand
	turn   int
}

func newVictim(t *testing.T, seed uint64) *victim {
	return &victim{user: newUser(t), random: rand.New(rand.NewPCG(seed, 0)), turn: int(seed)}
}

// harm truncates a stored file, flips one of its bits, or removes it. Its mode and its time stay.
func (v *victim) harm(name string) {
	v.Helper()
	path := v.path(filepath.Join(stateFolder, "files", name))
	info, err := os.Stat(path)
	v.must(err)
	content, err := os.ReadFile(path)
	v.must(err)
	at := v.random.IntN(len(content))
	v.turn++
	switch v.turn % 3 {
	case 0:
		content = content[:at]
	case 1:
		content[at] ^= 1
	default:
		v.must(os.Remove(path))
		return
	}
	v.must(os.WriteFile(path, content, 0o600))
	v.must(os.Chtimes(path, info.ModTime(), info.ModTime()))
}

// stored lists the files of a shelf.
func (v *victim) stored(shelf string) []string {
	names, err := fs.Glob(os.DirFS(v.path(stateFolder+"/files")), shelf+"/*")
	v.must(err)
	return names
}

// emptyCaches makes the site ask the broker for every input.
func (v *victim) emptyCaches() {
	v.must(filepath.WalkDir(v.path(stateFolder+"/spool"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && checksumName.MatchString(entry.Name()) {
			return os.Remove(path)
		}
		return err
	}))
}

func (v *victim) exists(name string) bool {
	_, err := os.Stat(v.path(name))
	return err == nil
}

func (v *victim) has(name, want string) {
	v.Helper()
	if got := v.read(name); got != want {
		v.Errorf("%s has %d bytes, which are not the %d expected: %.80q", name, len(got), len(want), got)
	}
}

// dashboardSays looks for a word on a page of the first application, and in the refusal of a download.
func (v *victim) dashboardSays(word, page, download string) {
	v.Helper()
	broker := v.serve()
	visitor := v.logIn(broker.url, strings.TrimSpace(v.read(stateFolder+"/admin.token")), http.StatusOK)
	for path, status := range map[string]int{page: http.StatusOK, download: http.StatusGone} {
		if text := visitor.get("/applications/1"+path, status); !strings.Contains(text, word) {
			v.Errorf("%s does not say %q:\n%s", path, word, text)
		}
	}
	broker.terminate(0)
}

func numbers(last int) string {
	var text strings.Builder
	for n := 1; n <= last; n++ {
		fmt.Fprintln(&text, n)
	}
	return text.String()
}

func storedAs(shelf, content string) string { return shelf + "/" + checksum.Of([]byte(content)) }

func TestADamagedOutputCostsOnlyItselfAndRetryMakesItAgain(t *testing.T) {
	t.Parallel()
	v := newVictim(t, 1)
	v.write("app.yaml", `stages:
  - name: make
    script: seq ${PARAM_n}000 > big; seq ${PARAM_n}001; echo $PARAM_n >> $HOME/runs
    sweep: {n: [5, 6]}
    outputs: [big]
  - name: count
    after: [make]
    script: cat inputs/make/*/big | wc -l
`)
	v.run(0, "run", "app.yaml", "--out", "out")
	for round := range 3 {
		name, content := "big", numbers(5000)
		if round == 1 {
			name, content = "stdout", numbers(5001)
		}
		v.harm(storedAs("outputs/1", content))
		out := fmt.Sprint("out", round)
		v.run(1, "fetch", "1", "--out", out).says("tasks/make/1/"+name, "gridbroker retry 1")
		v.has(out+"/tasks/make/1/"+name, "")
		v.has(out+"/tasks/make/2/big", numbers(6000))
		if rows := strings.Count(v.read(out+"/results.jsonl"), "\n"); rows != 3 {
			t.Errorf("the table has %d rows", rows)
		}
		if name == "stdout" {
			v.run(1, "logs", "1").says("make/1/stdout", "6001\n", "11000\n")
			if printed := v.run(1, "logs", "1", "make/1").stdout.String(); printed != "" {
				t.Errorf("logs printed %d bytes of a damaged stream", len(printed))
			}
			v.dashboardSays("damaged", "/tasks/1", "/tasks/1/files/stdout")
			v.run(1, "backup", "backup.tar").says(storedAs("files/outputs/1", content))
			v.run(1, "backup", "backup.tar").says("backup.tar.incomplete")
			v.run(0, "restore", "backup.tar", "--state", "restored")
		}
		v.write("runs", "")
		v.run(0, "retry", "1", "--out", out)
		v.has("runs", "5\n")
		v.has(out+"/tasks/make/1/"+name, content)
		v.has(out+"/tasks/count/1/stdout", "11000\n")
	}
	v.run(0, "backup", "backup.tar")

	v.run(0, "clean", "1")
	v.run(0, "fetch", "1", "--out", "out")
	v.run(1, "fetch", "1", "--out", "late").says("tasks/make/1/big", "tasks/make/2/stdout", "cleaned")
	v.has("late/tasks/count/1/stdout", "11000\n")
}

func TestADamagedInputStopsItsApplicationUntilItIsSentAgain(t *testing.T) {
	t.Parallel()
	v := newVictim(t, 2)
	v.write("app.yaml", "script: test -e $HOME/go && wc -l < data\ninputs: [data]\n")
	for round := range 3 {
		id, data := fmt.Sprint(round+1), numbers(5000+round)
		v.write("data", data)
		v.must(os.RemoveAll(v.path("go")))
		v.run(1, "run", "app.yaml", "--out", "out"+id)
		v.write("go", "")
		v.harm(storedAs("inputs/admin", data))
		v.emptyCaches()
		if round > 0 { // The first is mended before any read has found the damage.
			v.run(1, "retry", id).says(`the input "data"`, "--refresh-inputs")
		}
		v.run(0, "retry", id, "--refresh-inputs")
		v.has("out"+id+"/tasks/1/stdout", fmt.Sprintln(5000+round))
	}
}

// The broker leaves the first check of a large input to the site.
func TestDamageInALargeInputIsFoundAndNamed(t *testing.T) {
	t.Parallel()
	v := newVictim(t, 0)
	data := strings.Repeat("0123456789abcdef", 5<<20/16)
	v.write("app.yaml", "script: test -e $HOME/go && touch $HOME/ran\ninputs: [data]\n")
	v.write("data", data)
	v.run(1, "run", "app.yaml", "--out", "out")
	v.write("go", "")
	v.harm(storedAs("inputs/admin", data))
	v.emptyCaches()
	v.run(1, "retry", "1").says(`the input "data"`, "--refresh-inputs")
	if _, err := os.Stat(v.path("ran")); err == nil {
		t.Error("a task ran on the damaged input")
	}
}

func TestWhatAStageHandsOnIsMadeAgainWhenDamaged(t *testing.T) {
	t.Parallel()
	for seed, link := range []string{"after", "each", "after"} {
		t.Run(link, func(t *testing.T) {
			v, large := newVictim(t, uint64(seed)), seed == 2
			v.write("app.yaml", `stages:
  - {name: make, script: seq 5000 > big; echo small, outputs: [big]}
  - name: use
    `+link+`: make
    script: |
      test -e $HOME/started || { touch $HOME/started; sleep 600; }
      cat inputs/make/1/big inputs/make/1/stdout
`)
			run := v.start("run", "app.yaml", "--out", "out")
			v.waitFor("the second stage", func() bool { return v.exists("started") })
			for _, name := range v.stored("outputs/1") {
				if large == (name == storedAs("outputs/1", numbers(5000))) {
					v.harm(name)
				}
			}
			// The next lease finds nothing at its site.
			v.emptyCaches()
			v.kill(process.isWorker)
			if large {
				run.exits(1).says(`"inputs/make/1/big"`, "gridbroker retry 1")
				run = v.start("retry", "1")
			}
			run.exits(0)
			v.has("out/tasks/use/1/stdout", numbers(5000)+"small\n")
		})
	}
}

func TestADamagedStartOfAnUploadIsSentAgain(t *testing.T) {
	t.Parallel()
	v := newVictim(t, 3)
	data := numbers(700_000)
	v.write("data", data)
	v.write("app.yaml", "script: wc -l < data\ninputs: [data]\n")
	shelf := files.Store(v.path(stateFolder + "/files")).Inputs(api.AdminAccount)
	if shelf.Put(checksum.Of([]byte(data)), io.MultiReader(strings.NewReader(data[:1<<20]), iotest.ErrReader(io.ErrUnexpectedEOF))) == nil {
		t.Fatal("an upload that was cut was taken")
	}
	v.harm(v.stored("partial")[0])
	v.run(0, "run", "app.yaml", "--out", "out")
	v.has("out/tasks/1/stdout", "700000\n")
}

func TestADamagedDefinitionStopsOnlyItsApplication(t *testing.T) {
	t.Parallel()
	v := newVictim(t, 4)
	v.write("app.yaml", "script: echo $PARAM_n; test $PARAM_n = 1 || { touch $HOME/started; until test -e $HOME/go; do sleep 0.05; done; }\nsweep: {n: 1..2}\n")
	for round := range 3 {
		id := fmt.Sprint(3*round + 1)
		v.must(errors.Join(os.RemoveAll(v.path("go")), os.RemoveAll(v.path("started"))))
		broker := v.serve()
		v.run(0, "submit", "app.yaml")
		v.waitFor("the first result", func() bool {
			return v.exists("started") && decode[api.Status](v.run(0, "status", id, "--json")).Tasks.Done == 1
		})
		v.must(broker.Process.Kill())
		broker.end()
		for _, name := range v.stored("definitions") {
			if strings.Contains(v.read(stateFolder+"/files/"+name), "started") {
				v.harm(name)
			}
		}

		if round == 0 {
			v.run(0, "cancel", id).says("definition")
		}
		broker = v.serve()
		v.run(0, "run", "--", "echo", "another")
		v.waitFor("the settlement", func() bool { return decode[api.Status](v.run(0, "status", id, "--json")).AtRest() })
		v.run(0, "status", id).says("files/definitions/", "submitting the same application again")
		v.run(1, "fetch", id, "--out", "out"+id).says("definition")
		v.has("out"+id+"/tasks/1/stdout", "1\n")
		v.run(1, "retry", id).says("definition")
		v.run(0, "clean", fmt.Sprint(3*round+2))

		v.write("go", "")
		v.run(0, "run", "app.yaml")
		v.run(0, "retry", id, "--out", "out"+id)
		v.has("out"+id+"/tasks/2/stdout", "2\n")
		broker.terminate(0)
	}
}
