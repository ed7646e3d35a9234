//go:build linux

package main

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

// served is a running `serve`, whose user is its admin.
type served struct {
	*command
	url string
}

func (u *user) serve(flags ...string) *served {
	u.Helper()
	return u.start(append([]string{"serve", "--json", "--listen", "127.0.0.1:0"}, flags...)...).listening()
}

// listening waits for a `serve --json` to tell its address.
func (c *command) listening() *served {
	c.Helper()
	s, u := &served{command: c}, c.user
	var listening struct{ URL string }
	u.waitFor("the broker's address", func() bool { return json.Unmarshal([]byte(s.stdout.String()), &listening) == nil })
	s.url = listening.URL
	if s.url == "" {
		u.Fatalf("serve does not start:\n%s", s.output())
	}
	return s
}

// again starts the broker anew at its address, once it has ended.
func (s *served) again(flags ...string) *served {
	_, address, _ := strings.Cut(s.url, "://")
	return s.serve(append(flags, "--listen", address)...)
}

func (c *command) terminate(exitCode int) *command {
	c.Helper()
	c.must(c.Process.Signal(syscall.SIGTERM))
	return c.exits(exitCode)
}

func (c *command) waitToHear(phrase string) {
	c.Helper()
	c.waitFor(phrase, func() bool { return strings.Contains(c.output(), phrase) })
}

// guest makes a user whose config file names the broker, with a token of this role.
func (s *served) guest(role ...string) *user {
	s.Helper()
	guest := newUser(s.TB)
	guest.write("token", s.run(0, append([]string{"token", "create"}, role...)...).stdout.String())
	s.must(os.MkdirAll(guest.path(".config/gridbroker"), 0o700))
	guest.write(".config/gridbroker/config.yaml", "broker: "+s.url+"\ntoken-file: ~/token\n")
	return guest
}

// member makes a guest with an account of ten credits.
func (s *served) member(account string) *user {
	s.Helper()
	s.run(0, "account", "add", account)
	s.run(0, "account", "grant", account, "10")
	return s.guest("--account", account)
}

// runShared starts an application on the broker's own sites, with its results in the folder "out".
func (u *user) runShared(app string) *command {
	u.write("app.yaml", app)
	return u.start("run", "app.yaml", "--out", "out", "--json")
}

// openHomes is the key by which a site lets confined tasks use the homes of all the test's users.
func (u *user) openHomes() string { return fmt.Sprintf("workdirs: [%q]", filepath.Dir(u.home)) }

// gateOf is an application whose tasks wait for the file "go" in a user's home.
func gateOf(u *user) string { return strings.Replace(gated, "$HOME", u.home, 1) }

func TestAnAccountPaysForItsRunAndSeesNoOther(t *testing.T) {
	broker := newUser(t).serve()
	ada, bob := broker.member("lab-a"), broker.member("lab-b")
	ada.write("data", strings.Repeat("x", 100_000))
	status := decode[api.Status](ada.runShared("command: cp data copy\ninputs: [data]\noutputs: [copy]\nsweep: {n: 1..4}\n").exits(0))
	ada.settled(status)
	if ada.read("out/tasks/4/copy") != ada.read("data") {
		t.Error("the output differs from the input")
	}
	statement := decode[api.StatementPage](ada.run(0, "account", "statement", "--json"))
	var sum units.Credits
	for _, entry := range statement.Entries {
		sum += entry.Amount
	}
	if left := 10*units.Credit - status.Spent; status.Spent <= 0 || sum != left || statement.Account.Balance != left {
		t.Errorf("%s were spent, but the statement is %+v", status.Spent, statement)
	}
	bob.run(2, "status", status.ID)
	bob.run(2, "account", "grant", "lab-b", "5")
	bob.run(0, "run", "--", "true")
	broker.run(0, "status").says("ACCOUNT", "lab-a", "lab-b")

	broker.run(0, "fetch", status.ID)
	if broker.read("results-1/results.csv") == "" {
		t.Error("the admin's fetch went to the folder that the account chose")
	}
	for _, token := range decode[[]api.Token](broker.run(0, "token", "list", "--json")) {
		if token.Name == "lab-a" {
			broker.run(0, "token", "revoke", token.ID)
		}
	}
	ada.run(2, "status").says("--token-file")
	broker.terminate(0)
}

func TestWithNoGridThisMachineIsForTheAdminOnly(t *testing.T) {
	u := newUser(t)
	t.Setenv("PATH", u.home)
	u.write("app.yaml", "command: /bin/echo\nestimate: 1s\n")
	u.run(2, "submit", "app.yaml").says("gridbroker serve")
	u.run(2, "serve", "--listen", "0.0.0.0:0").says("--insecure")
	broker := u.serve("--local=false")
	u.run(0, "run", "app.yaml")
	broker.member("lab-a").run(2, "quote", u.path("app.yaml")).says("lab-a")
	u.run(2, "serve", "--listen", "127.0.0.1:0").says("in use")
	broker.terminate(0)

	u.must(os.WriteFile(u.path("sbatch"), nil, 0o755))
	u.serve("--local=false").waitToHear("login node")
	u.run(0, "sites").says("no sites")
	u.run(1, "quote", "app.yaml").says("no site")
}

func TestSubmitWithAKeyIsHarmlessToRepeat(t *testing.T) {
	u := newUser(t)
	u.serve()
	u.write("app.yaml", "command: echo hello\n")
	for _, submission := range [][]string{{"1\n", "--key", "k"}, {"1\n", "--key", "k"}, {"2\n"}, {"3\n"}} {
		if got := u.run(0, append([]string{"submit", "app.yaml"}, submission[1:]...)...).stdout.String(); got != submission[0] {
			t.Errorf("%q prints %q", submission, got)
		}
	}
	u.run(0, "status", "1", "--watch").says("done")
	u.run(0, "logs", "1").says("hello")
}

func TestRunRidesOutARestartAndCtrlCOnlyDetaches(t *testing.T) {
	host := newUser(t)
	host.write("grid.yaml", "sites: ["+builtinSite("s", 1, host.openHomes())+"]")
	broker := host.serve("--grid", "grid.yaml")
	ada := broker.member("lab-a")
	run := ada.runShared(gateOf(ada))
	run.waitUntilUnderWay()
	ada.must(run.Process.Signal(os.Interrupt))
	run.exits(1).says("detached", "gridbroker resume 1")
	if status := ada.status(); status.State != api.Running || status.Paused {
		t.Fatalf("after Ctrl-C it is %+v", status)
	}

	run = ada.start("resume", "1", "--json")
	run.waitToHear("Running application 1")
	ada.must(broker.Process.Kill())
	broker.end()
	run.waitToHear("Waiting for the broker")
	broker.again("--grid", "grid.yaml")
	ada.write("go", "")
	ada.settled(decode[api.Status](run.exits(0)))
}

// writeCertificate writes one for 127.0.0.1, with its key.
func (u *user) writeCertificate() {
	server := httptest.NewTLSServer(nil)
	server.Close()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	u.must(err)
	u.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	u.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
}

func TestTLSNeedsATrustedCertificate(t *testing.T) {
	u := newUser(t)
	u.writeCertificate()
	broker := u.serve("--tls-cert", "cert.pem", "--tls-key", "key.pem")
	ada := broker.member("lab-a")
	ada.run(1, "status").says("--ca-file")
	ada.run(1, "status", "--broker", strings.Replace(broker.url, "https", "http", 1)).says("https")
	ada.run(0, "run", "--ca-file", u.path("cert.pem"), "--", "true")
	u.run(0, "account", "list", "--broker", broker.url, "--ca-file", "cert.pem", "--token-file", ".local/state/gridbroker/admin.token").says("lab-a")
}

func TestARestoredBackupIsTheSameBroker(t *testing.T) {
	u := newUser(t)
	broker := u.serve()
	ada := broker.member("lab-a")
	ada.runShared("script: seq $PARAM_n\nsweep: {n: [3, 50000]}\n").exits(0)
	ada.run(2, "backup", "stolen.tar")
	if left, _ := filepath.Glob(ada.path("*backup*")); len(left) > 0 || ada.read("stolen.tar") != "" {
		t.Errorf("a refused backup leaves %q", left)
	}
	u.run(0, "backup", "broker.tar")
	if info, err := os.Stat(u.path("broker.tar")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the backup is not private: %v, %v", info, err)
	}
	broker.terminate(0)

	u.write("cut.tar", u.read("broker.tar")[:2000])
	u.run(2, "restore", "cut.tar", "--state", "copy").says("cut.tar")
	u.run(0, "backup", "restore", "broker.tar", "--state", "copy")
	u.run(2, "restore", "broker.tar", "--state", "copy")
	for _, line := range []string{"status", "receipt 1", "logs 1", "account list", "account statement lab-a", "token list"} {
		words := strings.Fields(line + " --json")
		if before, after := u.run(0, words...).stdout.String(), u.run(0, append(words, "--state", "copy")...).stdout.String(); before != after {
			t.Errorf("%s was\n%.2000s\nand is restored as\n%.2000s", line, before, after)
		}
	}
	ada.run(0, "status", "1", "--broker", u.serve("--state", "copy").url).says("done")
}

func TestDetachedRunGoesOnAlone(t *testing.T) {
	u := newUser(t)
	u.write("app.yaml", gated)
	u.run(3, "run", "app.yaml", "--detach", "--budget", "0.000001").says("--budget")
	decode[struct{ Error string }](u.run(2, "run", "missing.yaml", "--detach", "--json"))
	if id := u.run(0, "run", "app.yaml", "--detach", "--out", "out").says("detached/1.log").stdout.String(); id != "1\n" {
		t.Fatalf("it prints %q", id)
	}
	u.waitForRunningTasks()
	u.run(0, "run", "app.yaml", "--detach").says("detached/2.log")
	u.write("go", "")
	u.waitFor("the end of the runs", func() bool { return len(u.processes()) == 0 })
	for _, id := range []string{"1", "2"} {
		if log := u.read(".local/state/gridbroker/detached/" + id + ".log"); strings.Count(log, "): done") != 1 {
			t.Errorf("the log of application %s is:\n%s", id, log)
		}
	}
	u.settled(u.status())
}
