//go:build linux

package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/site/agent/standalone"
)

const lyonSite = "name: lyon\nallow: [lab-a]\nclusters: [{name: c, cores_per_node: 2}]\n"

// federation gives a broker whose own site admits no account, a member, and the keeper of the site lyon.
func federation(t *testing.T) (broker *served, member, keeper *user) {
	broker = newUser(t).serve("--local=false")
	member, keeper = broker.member("lab-a"), broker.guest("--site", "lyon")
	keeper.write("site.yaml", lyonSite+keeper.openHomes())
	return broker, member, keeper
}

func (u *user) startAgent() *command {
	agent := u.start("agent", "--site", "site.yaml")
	agent.waitToHear("connected to the broker")
	return agent
}

func TestAgentCarriesFilesAndEarnsForItsOwner(t *testing.T) {
	broker, ada, keeper := federation(t)
	broker.run(0, "account", "add", "lab-lyon")
	keeper.write("site.yaml", lyonSite+"owner: lab-lyon\nspool: shared\n")
	agent := keeper.startAgent()
	keeper.run(1, "agent", "--site", "site.yaml").says("another agent", "shared/lyon")
	keeper.run(0, "status", "--local")

	ada.write("data", strings.Repeat("x", 300_000))
	status := decode[api.Status](ada.runShared("command: cp data copy\ninputs: [data]\noutputs: [copy]\nsweep: {n: 1..4}\n").exits(0))
	if rows := ada.settled(status); rows[0].Site != "lyon" || ada.read("out/tasks/4/copy") != ada.read("data") {
		t.Errorf("the output differs from the input, or came from elsewhere: %+v", rows)
	}
	if owner := decode[api.StatementPage](broker.run(0, "account", "statement", "lab-lyon", "--json")); owner.Account.Balance != status.Spent {
		t.Errorf("%s were spent, and the owner has %+v", status.Spent, owner)
	}
	agent.terminate(0)
}

func TestAgentRefusesATokenThatIsNotItsSites(t *testing.T) {
	broker, ada, keeper := federation(t)
	keeper.write("unknown", "no-such-token\n")
	for token, want := range map[string]string{
		"unknown":         "does not know it",
		ada.path("token"): `the account "lab-a"`,
		broker.guest("--site", "nancy").path("token"): `the site "nancy"`,
		broker.guest("--admin").path("token"):         "an admin's",
	} {
		keeper.run(2, "agent", "--site", "site.yaml", "--token-file", token).says(want, "token create --site lyon")
		keeper.run(1, "agent", "--site", "site.yaml", "check", "--token-file", token).says(want)
	}
	agent := keeper.startAgent()
	for _, token := range decode[[]api.Token](broker.run(0, "token", "list", "--json")) {
		if token.Name == "lyon" {
			broker.run(0, "token", "revoke", token.ID)
		}
	}
	agent.waitToHear("now refuses the token")
	agent.terminate(0)
}

func TestLeasesOutliveTheAgentAndTheBroker(t *testing.T) {
	broker, ada, keeper := federation(t)
	agent := keeper.startAgent()
	run := ada.runShared(gateOf(ada))
	ada.waitForRunningTasks()
	agent.terminate(0)
	broker.terminate(0)
	if !slices.ContainsFunc(keeper.processes(), process.isWorker) {
		t.Fatal("the worker left with its agent")
	}
	keeper.start("agent", "--site", "site.yaml").waitToHear("cannot be reached")
	broker.again("--local=false")
	ada.write("go", "")
	ada.settled(decode[api.Status](run.exits(0)))
}

func TestCancelledRunEndsWhileItsSiteIsAway(t *testing.T) {
	t.Parallel()
	_, ada, keeper := federation(t)
	agent := keeper.startAgent()
	run := ada.runShared(gateOf(ada))
	ada.waitForRunningTasks()
	agent.terminate(0)
	cancel := ada.start("cancel", "1")
	if status := decode[api.Status](run.exits(1).says("Still to be settled")); status.State != api.Cancelled || status.Held == 0 {
		t.Errorf("it ends as %+v", status)
	}
	keeper.startAgent()
	cancel.exits(0)
	ada.waitFor("the holds to come back", func() bool { return ada.status().Held == 0 })
}

// checked gives the findings of an `agent check` by their step, and sees that it left nothing.
func (c *command) checked(exitCode int) map[string]standalone.Finding {
	c.Helper()
	found := map[string]standalone.Finding{}
	for _, finding := range decode[struct{ Findings []standalone.Finding }](c.exits(exitCode)).Findings {
		found[finding.Step] = finding
	}
	if _, err := os.Stat(c.path("shared")); err == nil || len(c.processes()) > 0 {
		c.Errorf("the check leaves its spool, or the processes %v", c.processes())
	}
	return found
}

func (u *user) startCheck(keys string, flags ...string) *command {
	u.write("site.yaml", lyonSite+strings.ReplaceAll(keys, "$HOME", u.home)+u.openHomes())
	return u.start(append([]string{"agent", "check", "--site", "site.yaml", "--json"}, flags...)...)
}

func TestCheckRunsARealJobAndLeavesNoTrace(t *testing.T) {
	broker, _, keeper := federation(t)
	found := keeper.startCheck("spool: shared/spool\nsetup: echo ran > $HOME/setup\n").checked(0)
	for _, step := range []string{"file", "spool", "cluster c", "broker", "token", "job"} {
		if found[step].Verdict != standalone.Passed {
			t.Errorf("%s: %+v", step, found[step])
		}
	}
	if keeper.read("setup") == "" || strings.Contains(broker.run(0, "sites").output(), "lyon") {
		t.Error("the setup did not run, or the broker has heard of the site")
	}
	keeper.write("site.yaml", lyonSite)
	keeper.startAgent()
	keeper.run(0, "agent", "--site", "site.yaml", "check").says("it ran on")
}

func TestCheckExplainsWhatIsWrong(t *testing.T) {
	u := newUser(t)
	for _, fault := range []struct{ keys, step, want string }{
		{"spol: shared\n", "file", "spool"},
		{"spool: site.yaml/spool\n", "spool", "not a directory"},
		{"spool: shared\nsetup: echo no such module; false\n", "job", "no such module"},
	} {
		finding := u.startCheck(fault.keys).checked(1)[fault.step]
		if finding.Verdict != standalone.Failed || !strings.Contains(finding.Detail, fault.want) || finding.Advice == "" {
			t.Errorf("%q gives %+v", fault.keys, finding)
		}
	}
}

func TestStoppedCheckTakesItsJobBack(t *testing.T) {
	u := newUser(t)
	const slow = "spool: shared\nsetup: echo ran > $HOME/setup; sleep 1000\n"
	check := u.startCheck(slow)
	u.waitFor("the setup", func() bool { return u.read("setup") != "" })
	u.must(check.Process.Signal(os.Interrupt))
	for _, finding := range []standalone.Finding{check.checked(1)["job"], u.startCheck(slow, "--timeout", "1s").checked(1)["job"]} {
		if !strings.Contains(finding.Detail, "stopped") {
			t.Errorf("got %+v", finding)
		}
	}
}
