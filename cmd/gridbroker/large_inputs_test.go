//go:build linux

package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

const oneSmallSite = "sites: [{name: here, clusters: [{name: c, cores_per_node: 2}]}]"

// BenchmarkGrowthOfInputFiles runs one task with many small inputs, from the command line to its result.
func BenchmarkGrowthOfInputFiles(b *testing.B) {
	benchmarkGrowth(b, 3000, func(u *user, files int) usage {
		for i := range files {
			u.write(fmt.Sprint("data/", i), fmt.Sprintln(i))
		}
		u.write("grid.yaml", oneSmallSite)
		return u.usageOf(func() {
			run := u.runApp(fmt.Sprintf("script: test $(ls data | wc -l) = %d\ninputs: [data]\n", files))
			if err := run.Wait(); err != nil { // It may outlast a test's patience.
				u.Fatal(err, run.output())
			}
		})
	})
}

// BenchmarkGrowthOfATable runs a table of short rows on a shared broker, until its first task is done.
// Memory counts above what the same steps take with a hundred rows.
func BenchmarkGrowthOfATable(b *testing.B) {
	benchmarkGrowth(b, 1_000_000, func(u *user, rows int) usage {
		idle, _ := newUser(b).startTable(100)
		used, size := u.startTable(rows)
		for _, process := range []string{"run", "serve"} {
			times := float64(used.peak[process]-idle.peak[process]) / float64(size)
			b.ReportMetric(times, fmt.Sprintf("x-file-%s-%dM", process, rows/1_000_000))
			if times > 5 {
				b.Errorf("%s took %s for a table of %s, and %s for a small one", process, used.peak[process], size, idle.peak[process])
			}
		}
		return used
	})
}

func (u *user) startTable(rows int) (usage, units.Bytes) {
	table := []byte("n\n")
	for i := range rows {
		table = fmt.Appendf(table, "%05d\n", i%100_000)
	}
	u.write("table.csv", string(table))
	u.write("app.yaml", "command: [sleep, '0.1', '0.0{{n}}']\nsweep: table.csv\nestimate: 1s\n")
	u.write("grid.yaml", oneSmallSite)
	broker := u.serve("--grid", "grid.yaml")
	defer broker.terminate(0)
	return u.usageOf(func() {
		run := u.start("run", "app.yaml", "--out", "out")
		for u.status().Tasks.Done == 0 {
			time.Sleep(time.Second)
		}
		// A run that is cancelled would write a row of results for each task.
		u.must(run.Process.Kill())
		run.end()
	}), units.Bytes(len(table))
}

// repeated is a text that is mostly one piece, many times over.
type repeated struct {
	start, piece string
	times        int
	end          string
}

// reader gives at least that many pieces, plain or as gzip.
func (r repeated) reader(compress bool) io.Reader {
	pack := func(text string) []byte {
		if !compress {
			return []byte(text)
		}
		var packed bytes.Buffer
		writer := gzip.NewWriter(&packed)
		io.WriteString(writer, text)
		writer.Close()
		return packed.Bytes()
	}
	perBlock := min(r.times, 1+int(units.MiB)/len(r.piece))
	block, parts := pack(strings.Repeat(r.piece, perBlock)), []io.Reader{bytes.NewReader(pack(r.start))}
	for done := 0; done < r.times; done += perBlock {
		parts = append(parts, bytes.NewReader(block))
	}
	return io.MultiReader(append(parts, bytes.NewReader(pack(r.end)))...)
}

func (u *user) writeRepeated(name string, text repeated) {
	u.write(name, "")
	file, err := os.Create(u.path(name))
	u.must(err)
	defer file.Close()
	_, err = io.Copy(file, text.reader(strings.HasSuffix(name, ".gz")))
	u.must(err)
}

// checkRefusal holds CPU time to the 5 s, since the machine may be loaded.
func checkRefusal(b *testing.B, used usage, process string) {
	b.ReportMetric(used.cpu.Seconds(), "cpu-s")
	b.ReportMetric(float64(used.peak[process])/1e6, "peak-MB")
	if used.cpu > 5*time.Second || used.peak[process] > 500e6 {
		b.Errorf("the refusal took %s and %s", used.cpu, used.peak[process])
	}
}

// BenchmarkRefusals hands each reader an input that is past a limit.
func BenchmarkRefusals(b *testing.B) {
	const job, million, billion = "1234567 86400000 120 3600 16 -1 -1 16 7200 -1 1 12 3 45 1 -1 -1 -1\n", 1_000_000, 1_000_000_000
	wide := strings.Repeat("x", 999) + "\n"
	stages := "command: [echo, '{{n}}']\nsweep: t.csv\nstages:\n"
	for i := range 200 {
		stages += fmt.Sprintf("- name: s%d\n", i)
	}
	for _, test := range []struct {
		name, file    string
		text          repeated
		command, says string
	}{
		{"long tables in many stages", "t.csv", repeated{"n\n", "12345\n", 9 * million, ""}, "quote stages.yaml", "10,000,000 tasks"},
		{"wide tables in many stages", "t.csv", repeated{"n\n", wide, 40_000, ""}, "quote stages.yaml", "tables of the stages"},
		{"table of many rows", "t.csv", repeated{"n\n", "1\n", 30 * million, ""}, "quote --sweep t.csv -- echo {{n}}", "10,000,000 tasks"},
		{"table of many cells", "t.csv", repeated{"n,a,b,c,d,e,f,g,h,i\n", "1,,,,,,,,,\n", 4 * million, ""}, "quote --sweep t.csv -- echo {{n}}", "30,000,000 cells"},
		{"large table", "t.csv", repeated{"n\n", wide, 100_000, ""}, "quote --sweep t.csv -- echo {{n}}", "larger than the limit"},
		{"table of comments", "t.csv", repeated{"", "#\n", 30 * million, ""}, "quote --sweep t.csv -- echo {{n}}", "only comments"},
		{"table of blank lines", "t.csv", repeated{"n\n", "\n", 60 * million, ""}, "quote --sweep t.csv -- echo {{n}}", "no row"},
		{"many commands", "list", repeated{"", "echo a b c d e f g h i j k l\n", 1_100_000, ""}, "quote --commands list", "1,000,000 commands"},
		{"list of blank lines", "list", repeated{"", "\n", 30 * million, ""}, "quote --commands list", "no command"},
		{"parameter file", "params", repeated{"", "1\n", 30 * million, ""}, "quote job.sh", "limit of 1048576"},
		{"YAML of many values", "app.yaml", repeated{"command: [", "1,", 400_000, "1]"}, "quote app.yaml", "limit"},
		{"topology file", "topology.conf", repeated{"", "SwitchName=s Nodes=n[1-99999]\n", 100_000, ""}, "quote --grid grid.yaml -- true", "topology.conf"},
		{"SWF", "log.swf", repeated{"", job, 12 * million, ""}, "sim replay log.swf", "more jobs than"},
		{"gzip of SWF", "log.gz", repeated{"", job, 12 * million, ""}, "predict eval log.gz", "more jobs than"},
		{"gzip of sacct", "log.gz", repeated{"JobIDRaw|User\n", "1234567|someone\n", 12 * million, ""}, "sim import log.gz --out out.swf", "more jobs than"},
		{"gzip of blank lines", "log.gz", repeated{"", "\n", 5 * billion, ""}, "sim replay log.gz", "blank lines"},
		{"gzip of comments", "log.gz", repeated{"", "; note\n", billion, ""}, "sim replay log.gz", "comments"},
		{"gzip of Batsim", "log.gz", repeated{`{"jobs": [`, `{"subtime":0,"res":1,"profile":"a"},`, 12 * million, "{}]}"}, "sim replay log.gz", "more jobs than"},
		{"gzip of oarstat", "log.gz", repeated{"{", " ", billion, "}"}, "predict import log.gz --site here", "larger than the limit"},
		{"gzip of gcov", "runs/1/a.gcov.json.gz", repeated{"{", " ", billion, "}"}, "predict learn one.yaml --runs runs", "larger than the limit"},
		{"gzip of a matrix", "m.gz", repeated{"2 2\n", "\n", 5 * billion, ""}, "solve m.gz", "blank lines"},
		{"table of jobs", "a.csv", repeated{"job_id,a\n", "1,2\n", 12 * million, ""}, "sim compare a.csv a.csv", "more jobs than"},
	} {
		b.Run(test.name, func(b *testing.B) {
			u := newUser(b)
			u.write("stages.yaml", stages)
			u.write("one.yaml", "command: [echo, '{{n}}']\nsweep: {n: 1..9}\n")
			u.write("runs/1/run.yaml", "parameters: {n: 1}\n")
			u.write("job.sh", "#!/bin/sh\n#OAR --array-param-file params\necho $1\n")
			u.write("grid.yaml", "sites: [{name: here, clusters: [{name: c, nodes: 2, cores_per_node: 2, topology: topology.conf}]}]")
			u.writeRepeated(test.file, test.text)
			args := strings.Fields(test.command)
			for b.Loop() {
				checkRefusal(b, u.usageOf(func() { u.run(2, args...).says(test.says) }), args[0])
			}
		})
	}
}

// BenchmarkRefusedInputs names too many inputs, through links to one folder of a thousand files.
func BenchmarkRefusedInputs(b *testing.B) {
	u := newUser(b)
	stages := "command: ['true']\ninputs: [links/*0, links/*1]\nstages:\n"
	for i := range 1000 {
		u.write(fmt.Sprint("files/", i), "")
	}
	u.must(os.Mkdir(u.path("links"), 0o755))
	for i := range 200 {
		u.must(os.Symlink("../files", u.path(fmt.Sprint("links/", i))))
		stages += fmt.Sprintf("- name: s%d\n", i)
	}
	for name, app := range map[string]string{"one stage": "command: ['true']\ninputs: [links]\n", "many stages": stages} {
		b.Run(name, func(b *testing.B) {
			u.write("app.yaml", app)
			for b.Loop() {
				checkRefusal(b, u.usageOf(func() { u.run(2, "quote", "app.yaml").says("more than the limit") }), "quote")
			}
		})
	}
}

// BenchmarkRefusedRequests sends a broker applications that the command would have refused.
func BenchmarkRefusedRequests(b *testing.B) {
	const start = `{"application": {"name": "a", "command": ["true"], `
	for name, text := range map[string]repeated{
		"rows":   {start + `"sweep": {"columns": ["n"], "rows": [`, `["1"],`, 50_000_000, `["1"]]}}}`},
		"inputs": {start + `"inputs": [`, `{"path": "a", "mode": 420},`, 10_000_000, `{}]}}`},
		"script": {start + `"script": "`, "x", 300_000_000, `"}}`},
	} {
		b.Run(name, func(b *testing.B) {
			u := newUser(b)
			broker := u.serve()
			token := strings.TrimSpace(u.run(0, "token", "create", "--admin").stdout.String())
			for b.Loop() {
				request, _ := http.NewRequest(http.MethodPost, broker.url+"/v1/quotes", text.reader(false))
				request.Header.Set("Authorization", "Bearer "+token)
				checkRefusal(b, u.usageOf(func() {
					response, err := http.DefaultClient.Do(request)
					u.must(err)
					defer response.Body.Close()
					if answer, _ := io.ReadAll(response.Body); !bytes.Contains(answer, []byte("limit")) {
						b.Errorf("%s: %.300s", response.Status, answer)
					}
				}), "serve")
			}
		})
	}
}

func TestACommandStopsWhileItReads(t *testing.T) {
	t.Parallel()
	for i, line := range []string{
		"sim replay pipe", "sim import pipe --out out.swf", "sim compare pipe pipe", "sim run pipe --out out", "solve pipe", "predict eval pipe",
		"predict import pipe --site here", "predict learn pipe --runs runs", "quote --sweep pipe -- echo {{n}}", "run --commands pipe",
	} {
		u := newUser(t)
		u.must(syscall.Mkfifo(u.path("pipe"), 0o600))
		c := u.start(strings.Fields(line)...)
		// It has a reader once it opens without waiting, and never ends while it is open.
		var pipe *os.File
		u.waitFor(line, func() bool {
			pipe, _ = os.OpenFile(u.path("pipe"), os.O_WRONLY|syscall.O_NONBLOCK, 0)
			return pipe != nil
		})
		u.must(c.Process.Signal([]os.Signal{syscall.SIGTERM, os.Interrupt}[i%2]))
		c.exits(1)
		pipe.Close()
	}
}
