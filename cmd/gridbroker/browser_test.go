//go:build linux && browser

package main

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/gridbroker/gridbroker/broker/api"
)

const markup = `<img src=x onerror=alert(1)><i>`

func TestAMemberQuotesSubmitsFollowsAndCancelsInABrowser(t *testing.T) {
	t.Parallel()
	broker := newUser(t).serve("--grid", demoGrid(t))
	member := broker.member("lab")
	b := member.browse(broker.url)

	b.open("/grid").sees("Log in").inspect("login")
	b.fill("[name=token]", "gb_guess"+kb.Enter).sees("did not issue").inspect("login-refused")
	b.fill("[name=token]", strings.TrimSpace(member.read("token"))+kb.Enter).sees("3 sites", "lyon/").inspect("grid-idle")
	b.open("/").sees("No application yet").inspect("applications-empty")

	member.write("app.yaml", "name: '"+markup+"'\nbudget: 9\ndeadline: 2h\nestimate: 1m\nsweep: cases.csv\ninputs: [work]\ncommand: ./work {{word}} {{seconds}}\n")
	member.write("cases.csv", "word,seconds\n"+markup+",0\nfails,x\n"+strings.Repeat("slow,600\n", 22))
	member.write("work", "#!/bin/sh\necho \"said $1\"\nsleep $2\n")
	b.open("/quote").inspect("upload").attach("application", member.path("app.yaml"))
	b.click("#upload button").sees("cases.csv").inspect("upload-refused")
	b.open("/quote").attach("application", member.path("app.yaml")).attach("files", member.path("cases.csv"), member.path("work"))
	b.click("#upload button").sees("Quote for "+markup, "24 tasks").click("[data-plan]:last-of-type").inspect("quote")
	b.click("#plans button").sees("Application 1 of lab", markup)
	if status := member.status(); status.Budget.String() == "9" {
		t.Errorf("the plan that was picked did not set the budget: %+v", status)
	}

	b.click("#amend summary").fill("#amend [name=budget]", "8").fill("#amend [name=deadline]", "3h").inspect("amend").press(kb.Enter).sees("of 8")
	b.sees("1 of 24 done", "Failures", "exit code 1").inspect("application")
	b.open("/applications/1/tasks").sees(markup).inspect("tasks")
	b.open("/applications/1/tasks/1").sees("said " + markup).inspect("task")
	b.open("/accounts").sees("Holds", markup).inspect("account")
	b.open("/").sees(markup, "1 of 24").inspect("applications")
	b.open("/grid").sees("busy").inspect("grid")
	b.click("#clusters h2 a").sees("Nodes now", markup).inspect("cluster")
	b.press("+").waitFor("a zoom by key", func() bool {
		address, _ := chromedp.Run(b.tab, chromedp.Location())
		return strings.Contains(address, "?")
	})

	b.open("/applications/1").click("#cancel summary").click("#cancel button").sees("cancelled", "Nothing is held").inspect("application-cancelled")
	if status := member.status(); status.State != api.Cancelled || status.Tasks.Done != 1 {
		t.Errorf("after the cancel: %+v", status)
	}
	b.click("#theme").open("/")
	if !b.holds(`document.documentElement.dataset.theme === "dark" && document.cookie === ""`) {
		t.Error("the theme is forgotten, or a script can read the cookie")
	}
	b.click("header form button").sees("Log in").open("/applications/1").sees("Log in")
}

func TestUIShowsARunBesideItAndRetriesOne(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	url, token := u.openUI("--grid", demoGrid(t))
	b := u.browse(url).open("/login#" + token).sees("No application yet")
	b.open("/accounts").sees("Accounts").inspect("accounts-empty")
	b.open("/grid").sees("lyon/").click("#clusters h2 a").sees("Nothing is booked").inspect("cluster-empty")

	b.open("/")
	u.write("app.yaml", "name: picky\nsweep: {n: 1..4}\nscript: test $PARAM_n != 2 || test -e "+u.path("mended")+"\n")
	u.run(1, "run", "app.yaml", "--grid", demoGrid(t), "--out", "out")
	b.sees("picky", "3 of 4").open("/applications/1").sees("1 failed").inspect("application-failed")
	u.write("mended", "")
	b.click("#advice .primary").sees("4 of 4 done", "Nothing is held").inspect("application-done")
	b.open("/accounts").sees("admin").inspect("accounts")
	b.open("/accounts/@site:lyon").sees("Balance").inspect("account-of-a-site")
	b.open("/applications/7").sees("That did not work").inspect("missing")
}
