//go:build linux

package main

import (
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
)

// serveOpenSite starts a broker whose tasks can see the files by which a test lets them go on.
func serveOpenSite(t *testing.T) *served {
	host := newUser(t)
	host.write("grid.yaml", "sites: [{name: lyon, "+host.openHomes()+", clusters: [{name: main, cores_per_node: 4, price: 1}]}]")
	return host.serve("--grid", "grid.yaml")
}

// awaitPage loads a page until it has all the phrases.
func (v *visitor) awaitPage(path string, phrases ...string) (page string) {
	v.Helper()
	for _, phrase := range phrases {
		v.waitFor(phrase+" on "+path, func() bool { page = v.get(path, 200); return strings.Contains(page, phrase) })
	}
	return page
}

func TestATaskIsRetriedFromItsPageWithTheBudgetThatItNeeds(t *testing.T) {
	t.Parallel()
	broker := serveOpenSite(t)
	member := broker.member("lab")
	member.runShared("retries: 0\nscript: test -e " + member.path("mended") + "\n").exits(1)
	v := member.logIn(broker.url, member.read("token"), 200)
	const task = "/applications/1/tasks/1"
	form := func(key, value string) url.Values { return url.Values{"proof": {v.proof}, key: {value}} }
	if page := v.post(task+"/cancel", form("back", "/grid"), 409); !strings.Contains(page, "was not cancelled: its state is failed") || !strings.Contains(page, "Retry this task") {
		t.Errorf("a refusal is not shown in the task's page:\n%s", page)
	}
	v.post(task+"/retry", form("budget", "lots"), 400)

	member.write("mended", "")
	member.run(0, "amend", "1", "--budget", member.status().Spent.String())
	if page := v.post(task+"/retry", form("back", "//elsewhere.invalid/"), 200); !strings.Contains(page, `id="task"`) {
		t.Errorf("a foreign address to go back to is not replaced by the task's page:\n%s", page)
	}
	page := v.awaitPage(task, "Raise the budget to")
	// The advice is a forecast, which a stalled machine can miss. The page then offers more.
	for member.status().State != api.Done {
		if amount := regexp.MustCompile(`name="budget" value="(.*?)"`).FindStringSubmatch(page); amount != nil {
			v.post(task+"/retry", form("budget", amount[1]), 200)
		}
		v.waitFor("the application's rest", func() bool { return member.status().AtRest() })
		if page = v.get(task, 200); !strings.Contains(page, "Raise the budget to") && !strings.Contains(page, "succeeded") {
			t.Fatalf("the task has not run, and its page offers nothing:\n%s", page)
		}
	}
}

func TestATasksPageShowsItsCheckpoints(t *testing.T) {
	t.Parallel()
	broker := serveOpenSite(t)
	member := broker.member("lab")
	member.write("app.yaml", "checkpoint: {files: [state], signal: USR1, every: 1s, grace: 1m}\n"+
		"script: trap 'echo x >> state; exit 0' USR1; echo working; while sleep 0.1; do true; done\n")
	member.run(0, "submit", "app.yaml")
	v := member.logIn(broker.url, member.read("token"), 200)
	v.awaitPage("/applications/1/tasks/1", "working", "of work is saved, in", "Left a checkpoint of", "Went on from a checkpoint")
	if page := v.post("/applications/1/tasks/1/cancel", url.Values{"proof": {v.proof}, "back": {"/applications/1/tasks"}}, 200); strings.Contains(page, `id="task"`) {
		t.Errorf("the button did not lead back to the list:\n%s", page)
	}
	v.waitFor("the task's end", func() bool { return member.status().AtRest() })
}

func TestEachStageIsPlottedWithItsReusedTasks(t *testing.T) {
	t.Parallel()
	broker := serveOpenSite(t)
	member := broker.member("lab")
	for _, sizes := range []string{"[10, 30]", "[10, 20, 30]"} {
		member.runShared("stages:\n- {name: prepare, command: 'true'}\n- name: fit\n  sweep: {size: " + sizes + "}\n" +
			`  script: 'echo "{\"score\": $((PARAM_size * 2))}" > $GRIDBROKER_RESULT'` + "\n").exits(0)
	}
	if reused := decode[api.Status](member.run(0, "status", "2", "--json")).Tasks.Reused; reused != 3 {
		t.Fatalf("%d tasks were reused", reused)
	}
	v := member.logIn(broker.url, member.read("token"), 200)
	page := v.get("/applications/2/plot", 200) + v.get("/applications/2/plot?stage=prepare", 200)
	for _, want := range []string{
		"3 of 3 tasks are plotted", "Task 1: size = 10, result.score = 20", "Task 2: size = 20, result.score = 40", `/tasks/4">60, task 3`, "1 of 1 task is plotted",
	} {
		if !strings.Contains(page, want) {
			t.Errorf("the plots lack %q:\n%s", want, page)
		}
	}
	other := broker.member("other")
	other.logIn(broker.url, other.read("token"), 200).get("/applications/2/plot", 404)
}

func TestOnlyTheEndOfALongOutputIsSentIfAsked(t *testing.T) {
	t.Parallel()
	broker := serveOpenSite(t)
	member := broker.member("lab")
	member.write("app.yaml", "script: head -c 1000000 /dev/zero; echo the-end; sleep 1000\n")
	member.run(0, "submit", "app.yaml")
	member.logIn(broker.url, member.read("token"), 200).awaitPage("/applications/1/tasks/1", "the-end", "stdout, its end, live")
	c := client.New(client.Options{URL: broker.url, Token: strings.TrimSpace(member.read("token"))})
	session, err := c.OpenSession(t.Context(), "1", 1, api.SessionRequest{Output: &api.OutputRequest{Last: 8}})
	member.must(err)
	defer session.Close()
	var frames []api.Frame
	for len(frames) < 2 {
		more, err := session.Receive(t.Context())
		member.must(err)
		frames = append(frames, more...)
	}
	if first := frames[1]; first.Skipped != 1_000_000 || string(first.Data) != "the-end\n" {
		t.Errorf("after %d bytes come %.20q", first.Skipped, first.Data)
	}
	member.run(0, "cancel", "1")
}
