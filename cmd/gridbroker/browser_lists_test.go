//go:build linux && browser

package main

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
)

// listsRows waits until a list has exactly these rows, each named by its first link.
func (b *browser) listsRows(want ...any) *browser {
	b.Helper()
	rows := strings.TrimSpace(fmt.Sprintln(want...))
	return b.until(`[...document.querySelectorAll("#list tbody td:first-child a")].map((a) => a.textContent).join(" ") === ` + strconv.Quote(rows))
}

func (b *browser) choose(menu, value string) *browser {
	b.Helper()
	return b.script(fmt.Sprintf(`document.querySelector("select[name=%s]").value = %q`, menu, value))
}

func TestThreeFailedTasksAreFoundAmongMany(t *testing.T) {
	t.Parallel()
	broker := newUser(t).serve("--grid", demoGrid(t))
	member := broker.member("lab")
	member.write("app.yaml", `name: screen
stages:
  - name: measure
    sweep: {sample: 1..30, tissue: [Liver, Kidney]}
    max_failures: 9
    script: |
      case $PARAM_sample$PARAM_tissue in 9Liver|27Kidney) exit 3;; 14Liver) exit 4;; esac
      echo "{\"score\": $((PARAM_sample * 5))}" > $GRIDBROKER_RESULT
  - name: report
    sweep: {kind: [table, figure]}
    command: "true"
`)
	member.run(1, "run", "app.yaml", "--out", "out")
	b := member.browse(broker.url).logInAs(member)

	b.open("/applications/1").click(`a[href*="cause="][href*="3&"]`).sees("2 of 62 tasks", "exit code 3").listsRows(17, 54)
	b.open("/applications/1/tasks?state=failed").sees("3 of 62 tasks", "exit code 4").listsRows(17, 27, 54).inspect("tasks-failed")
	b.fill("[name=q]", "kidney").click(".filters button").sees("1 of 62 tasks").listsRows(54)
	b.choose("state", "").retype("[name=q]", "sample=9").click(".filters button").listsRows(17, 18)
	b.retype("[name=q]", markup).click(".filters button").sees("0 of 62 tasks", "No task matches").inspect("tasks-none")
	b.open("/applications/1/tasks?q=liver&sort=scor").sees("no column").inspect("tasks-refused")
	if typed := b.typed("[name=q]"); typed != "liver" {
		t.Errorf("after a refusal, the search is %q", typed)
	}

	// As text, 5 would go after 10 and 100.
	b.open("/applications/1/tasks?q=sample=1+sample=2+sample=20").click(`th a[href*="result.score"]`).until(`document.querySelector("[aria-sort=ascending] a").text === "result.score"`)
	b.listsRows(1, 2, 3, 4, 39, 40).click(`th a[href*="result.score"]`).listsRows(39, 40, 3, 4, 1, 2).inspect("tasks-sorted")

	// A page goes on into the next stage, and Previous skips nothing.
	b.open("/applications/1/tasks").click("[rel=next]").listsRows(51, 52, 53, 54, 55, 56, 57, 58, 59, 60, 1, 2).inspect("tasks-stages")
	b.click("[rel=prev]").sees("1 to 50 of 62")
	b.open("/applications/1/tasks?state=failed&after=900").listsRows(17, 27, 54)

	b.click("#retry-27").until(`location.search.includes("state=failed")`)
	member.waitFor("the second attempt", func() bool {
		return strings.Contains(member.run(0, "tasks", "1", "--cause", "exit code 4", "--json").stdout.String(), `"attempts":2`)
	})
	if listed := member.run(0, "tasks", "1", "--search", "kid", "--sort", "-result.score").stdout.String(); !strings.HasPrefix(strings.Split(listed, "\n")[1], "  measure/60") {
		t.Errorf("the command lists:\n%s", listed)
	}

	member.waitFor("the end of the retry", func() bool { return strings.Contains(member.run(0, "status", "1").stdout.String(), "(screen): failed") })
	member.run(1, "run", "app.yaml", "--out", "out")
	b.open("/applications/2/tasks?q=sample=9+sample=1&state=done&sort=-result.score").listsRows(18, 1, 2).sees("reused").inspect("tasks-reused")

	member.write("slow.yaml", "name: slow\nsweep: {n: 1..2}\ncommand: sleep 600\n")
	member.run(0, "run", "slow.yaml", "--detach", "--out", "slow")
	b.open("/applications/3/tasks?q=%232").click("#cancel-2").sees("1 of 2 tasks", "cancelled on request")
	b.open("/applications/3/tasks").inspect("tasks-busy")
	member.run(0, "cancel", "3")
}

func TestApplicationsAreSearchedAndPagedBothWays(t *testing.T) {
	t.Parallel()
	broker := newUser(t).serve("--grid", demoGrid(t))
	member := broker.member("lab")
	const scientist = "👩\u200d🔬"
	for i := 1; i <= 52; i++ {
		name := fmt.Sprint("run-", i)
		if i == 2 {
			name = scientist + "-liver"
		}
		member.run(0, "open", "--name", name)
	}
	member.run(0, "cancel", "7")
	b := member.browse(broker.url).logInAs(member)
	b.open("/").sees("52 applications", "Older").click("[rel=next]").listsRows(scientist+"-liver", "run-1").sees("Newer").inspect("applications-older")
	b.click("[rel=prev]").sees("1 to 50 of 52")
	b.fill("[name=q]", "LIVER").click(".filters button").sees("1 of 52 applications").listsRows(scientist + "-liver")
	b.retype("[name=q]", "run").choose("state", "cancelled").click(".filters button").listsRows("run-7")
	b.open("/?q=run-5").click(`th a[href*="sort=name"]`).listsRows("run-5", "run-50", "run-51", "run-52")
	if listed := member.run(0, "status", "2").stdout.String(); !strings.Contains(listed, scientist) {
		t.Errorf("the terminal shows:\n%s", listed)
	}
}
