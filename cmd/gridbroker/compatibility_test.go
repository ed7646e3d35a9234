//go:build linux

package main

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/needs"
	"github.com/gridbroker/gridbroker/internal/broker/store"
	"github.com/gridbroker/gridbroker/internal/broker/store/mysqltest"
)

var record = flag.Bool("record", false, "write the fixtures of this version's stored format into testdata")

// fixture is a broker of some version: its state folder, its dump if it was on MariaDB, and what it answered.
type fixture struct {
	*user
	folder, dsn string
}

func (f fixture) file(name string) string { return filepath.Join(f.folder, name) }

func (f fixture) serve(siteKeys string) *served {
	f.write("local.yaml", "sites: ["+builtinSite("local", 2, siteKeys)+"]")
	if f.dsn == "" {
		return f.user.serve("--grid", "local.yaml")
	}
	return f.user.serve("--grid", "local.yaml", "--db", f.dsn)
}

// questions have answers that must stay, but for keys that are added.
var questions = []string{"status", "receipt 1", "receipt 2", "account statement lab", "token list"}

func (f fixture) answers() map[string]any {
	answers := map[string]any{}
	for _, question := range questions {
		answers[question] = decode[any](f.run(0, append(strings.Fields(question), "--json")...))
	}
	f.run(0, "fetch", "1", "--out", "fetched")
	for _, name := range []string{"results.csv", "tasks/sum/1/stdout", "tasks/make/2/numbers"} {
		answers[name] = f.read("fetched/" + name)
	}
	return answers
}

func (f fixture) mariadb(program string, flags ...string) *exec.Cmd {
	config, err := mysql.ParseDSN(f.dsn)
	f.must(err)
	address := []string{"--socket", config.Addr}
	if host, port, isTCP := strings.Cut(config.Addr, ":"); isTCP {
		address = []string{"--host", host, "--port", port}
	}
	command := exec.Command(needs.Program(f, program), slices.Concat([]string{"--no-defaults", "--user", config.User}, address, flags, []string{config.DBName})...)
	command.Env, command.Stderr = []string{"MYSQL_PWD=" + config.Passwd}, os.Stderr
	return command
}

func (f fixture) record() {
	broker := f.serve("")
	member := broker.member("lab")
	member.write("greeting", "kept input\n")
	member.runShared(`
budget: 5
inputs: [greeting]
stages:
- {name: make, sweep: {n: [3000, 4000]}, script: seq $PARAM_n > numbers, outputs: [numbers]}
- {name: sum, after: [make], command: cat greeting}
`).exits(0)
	member.write("app.yaml", "sweep: {n: 1..3}\ninputs: [greeting]\nscript: cat greeting; test $PARAM_n != 2 || test -e ~/mended\n")
	member.run(1, "run", "app.yaml", "--out", "failed")
	answers, err := json.MarshalIndent(f.answers(), "", " ")
	f.must(cmp.Or(err, os.MkdirAll(f.folder, 0o755), os.WriteFile(f.file("answers.json"), answers, 0o644)))
	f.must(os.WriteFile(f.file("../openapi.json"), []byte((&visitor{user: f.user, url: broker.url}).get("/openapi.json", 200)), 0o644))
	broker.terminate(0)
	f.startProgram("tar", "-czf", f.file("state.tar.gz"), "--owner=0", "--group=0", "--exclude=owner", "--exclude=admin.token", "--exclude=spool*", ".local").exits(0)
	if f.dsn != "" {
		f.must(f.mariadb("mariadb-dump", "--skip-comments", "--hex-blob", "--result-file", f.file("dump.sql")).Run())
	}
}

func (f fixture) unpack() {
	f.startProgram("tar", "-xzf", f.file("state.tar.gz")).exits(0)
	if f.dsn != "" {
		f.must(f.mariadb("mariadb", "--execute", "source "+f.file("dump.sql")).Run())
	}
}

func (u *user) readJSON(path string) (document map[string]any) {
	text, err := os.ReadFile(path)
	u.must(cmp.Or(err, json.Unmarshal(text, &document)))
	return document
}

// lost lists where a new document lacks or changes something of an old one. Only a set may be in another order, or grow.
func lost(at string, old, now any, sets ...string) (places []string) {
	switch old := old.(type) {
	case map[string]any:
		now, _ := now.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(old)) {
			if sets == nil || key != "summary" && key != "description" {
				places = append(places, lost(at+"/"+key, old[key], now[key], sets...)...)
			}
		}
		return places
	case []any:
		now, _ := now.([]any)
		isSet := slices.Contains(sets, filepath.Base(at))
		for i, item := range old {
			switch {
			case isSet && slices.ContainsFunc(now, func(other any) bool { return lost("", item, other, sets...) == nil }):
			case isSet || len(now) != len(old):
				return []string{fmt.Sprintf("%s was %v, and is %v", at, old, now)}
			default:
				places = append(places, lost(fmt.Sprint(at, "/", i), item, now[i], sets...)...)
			}
		}
		return places
	}
	if old != now && (at != "/results.csv" || !keepsColumns(fmt.Sprint(old), fmt.Sprint(now))) {
		return []string{fmt.Sprintf("%s was %v, and is %v", at, old, now)}
	}
	return nil
}

// keepsColumns reports whether a table differs from an old one only by columns at its end.
func keepsColumns(old, now string) bool {
	return slices.EqualFunc(slices.Collect(strings.Lines(old)), slices.Collect(strings.Lines(now)), func(old, now string) bool {
		return strings.HasPrefix(now, strings.TrimSuffix(old, "\n")+",")
	})
}

func TestEveryStoredFormatOpensWholeAndItsAPIHolds(t *testing.T) {
	t.Parallel()
	for format := 1; format <= store.Format; format++ {
		for _, database := range []string{"sqlite", "mariadb"} {
			t.Run(fmt.Sprint(format, "/", database), func(t *testing.T) {
				open := func() fixture {
					folder, err := filepath.Abs(fmt.Sprintf("testdata/format-%d/%s", format, database))
					f := fixture{user: newUser(t), folder: folder}
					f.must(err)
					if database == "mariadb" {
						f.dsn = mysqltest.Database(t)
					}
					return f
				}
				if *record && format == store.Format {
					open().record()
				}
				f := open()
				f.unpack()
				// The stored task that failed looks for this file.
				broker := f.serve("setup: touch ~/mended")
				var described any
				f.must(json.Unmarshal([]byte((&visitor{user: f.user, url: broker.url}).get("/openapi.json", 200)), &described))
				for _, place := range slices.Concat(
					lost("", f.readJSON(f.file("answers.json")), f.answers()),
					lost("openapi", f.readJSON(f.file("../openapi.json")), described, "parameters", "enum", "required"),
				) {
					t.Error(place)
				}
				spent := decode[api.Receipt](f.run(0, "receipt", "1", "--json")).Spent + decode[api.Receipt](f.run(0, "receipt", "2", "--json")).Spent
				if spending := decode[api.Spending](f.run(0, "account", "spending", "lab", "--json")); spending.Total != spent {
					t.Errorf("%s were spent, but the charges are %+v", spent, spending)
				}
				f.run(0, "retry", "2", "--out", "retried")
				if got := f.read("retried/tasks/2/stdout"); got != "kept input\n" {
					t.Errorf("the retried task printed %q", got)
				}
			})
		}
	}
}

func TestAResultFromWhenNoFilesCameBackByDefaultIsNotReused(t *testing.T) {
	t.Parallel()
	folder, err := filepath.Abs("testdata/format-1/sqlite")
	f := fixture{user: newUser(t), folder: folder}
	f.must(err)
	f.unpack()
	f.run(0, "fetch", "2", "--out", "out")
	f.write("greeting", "kept input\n")
	const app = "sweep: {n: 1..3}\ninputs: [greeting]\nscript: cat greeting; test $PARAM_n != 2 || test -e ~/mended\n"
	f.write("app.yaml", app)
	f.run(0, "quote", "app.yaml", "--local", "--out", "out").says("3  the outputs changed")
	f.write("app.yaml", app+"outputs: []\n")
	f.run(0, "quote", "app.yaml", "--local", "--out", "out").says("2 reused")
}

func TestAStateOfANewerVersionIsRefusedUntouched(t *testing.T) {
	t.Parallel()
	folder, err := filepath.Abs("testdata/format-1/sqlite")
	f := fixture{user: newUser(t), folder: folder}
	f.must(err)
	f.unpack()
	const name = ".local/state/gridbroker/gridbroker.db"
	db, err := sql.Open("sqlite", f.path(name))
	f.must(err)
	_, err = db.Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (?, 1)`, store.Format+1)
	f.must(cmp.Or(err, db.Close()))
	before := f.read(name)
	for _, command := range []string{"status", "run -- true", "clean --older-than 0s", "serve --listen 127.0.0.1:0"} {
		if refused := f.start(strings.Fields(command)...); refused.end() == 0 || !strings.Contains(refused.output(), "use a newer gridbroker") {
			t.Errorf("%s is not refused:\n%s", command, refused.output())
		}
	}
	if kept, _ := filepath.Glob(f.path(".local/state/gridbroker/files/*")); f.read(name) != before || len(kept) == 0 {
		t.Error("the state has changed")
	}
}
