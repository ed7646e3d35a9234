//go:build linux && browser

package main

import (
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

// highlighted counts the highlighted actions that are in view.
const highlighted = `[...document.querySelectorAll("main .primary")].filter((e) => e.checkVisibility()).length`

// outlastARefresh waits until a page has been updated live.
func (b *browser) outlastARefresh() *browser {
	b.Helper()
	return b.script(`document.addEventListener("refreshed", () => window.wasRefreshed = true)`).until("window.wasRefreshed")
}

func TestOutOfBudgetHasOneActionWithTheAmountFilledIn(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	stopped := decode[api.Status](u.runApp("command: sleep 0.5\nsweep: {n: 1..24}\nestimate: 10ms\nbudget: {cheap: 3, dear: 6}\noptimize: cost\n").exits(3))
	url, token := u.openUI("--grid", "grid.yaml")
	b := u.browse(url).open("/login#"+token).sees("out of budget").open("/applications/1").sees("Raise the limits and resume", "Use of the cap")
	b.until(highlighted + ` === 1 && document.querySelector("#forecast .used")`).inspect("application-out-of-budget")
	advised := stopped.Advice[0]
	if typed := b.typed("#advice [name=budget]"); typed != advised.BudgetText() || advised.SiteBudgets.Total() <= *stopped.Budget {
		t.Fatalf("the form has %q, and the advice is %v", typed, advised.Flags())
	}
	b.click("#advice .primary").sees("of " + advised.SiteBudgets.Total().String())
	b.waitFor("more work", func() bool { return u.status().Tasks.Done > stopped.Tasks.Done || u.status().Spent > stopped.Spent })
}

func TestAmendResumeAndRetryKeepTheirTextAfterAMistake(t *testing.T) {
	t.Parallel()
	inEachBrowser(t, func(t *testing.T, browse func(*user, string) *browser) {
		u := newUser(t)
		u.runApp("name: hungry\nresources: {memory: 100M}\nsweep: {n: 1..2}\nscript: test -e " + u.path("mended") + " || { echo MemoryError >&2; exit 1; }\n").exits(1).says("retry 1 --memory ")
		url, token := u.openUI("--grid", "grid.yaml")
		b := browse(u, url).open("/login#" + token).sees("hungry").open("/applications/1").sees("Tasks ran out").inspect("application-out-of-memory")
		comesBack := func(form, field, text, message string) {
			t.Helper()
			b.sees(message).outlastARefresh()
			input := form + " [name=" + field + "]"
			if b.typed(input) != text || !b.holds(`document.querySelector("`+input+`").closest(".field").querySelector(".problem").checkVisibility()`) {
				t.Errorf("%s has %q, or no message beside it", input, b.typed(input))
			}
		}

		b.click("#amend summary").fill("#amend [name=budget]", "900").fill("#amend [name=deadline]", "soonish").click("#amend button")
		comesBack("#amend", "deadline", "soonish", "is not a deadline")
		b.inspect("application-amend-refused").retype("#amend [name=deadline]", "3h").click("#amend button").sees("of 900")

		advised := b.typed("#advice [name=memory]")
		b.fill("#advice [name=walltime]", "ages").click("#advice .primary")
		comesBack("#advice", "walltime", "ages", `"ages"`)
		if typed := b.inspect("application-retry-refused").typed("#advice [name=memory]"); typed != advised || advised != u.status().Advice[0].MemoryText() {
			t.Errorf("the memory is %q, and was %q", typed, advised)
		}
		u.write("mended", "")
		b.retype("#advice [name=walltime]", "1h").click("#advice .primary").sees("2 of 2 done")

		u.write("app.yaml", "command: echo\nsweep: {n: 1..16}\n")
		u.run(0, "quote", "--measure", "app.yaml", "--grid", "grid.yaml")
		b.open("/applications/2").click("#resume summary").fill("#resume [name=budget]", "nowhere=5").click("#resume button")
		comesBack("#resume", "budget", "nowhere=5", `no site "nowhere"`)
	})
}

func TestAMeasuredQuoteIsBoughtAndItsForecastDrawn(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("grid.yaml", twoSites)
	u.write("app.yaml", "name: measured\nsweep: {n: 1..40}\nscript: if test -e "+u.path("slow")+"; then sleep 600; else sleep 0.3; fi\n")
	u.run(0, "quote", "--measure", "app.yaml", "--grid", "grid.yaml")
	u.write("slow", "")
	url, token := u.openUI("--grid", "grid.yaml")
	b := u.browse(url).open("/login#" + token).sees("measured").open("/applications/1").sees("The rest is not bought yet").until(highlighted + " === 1").inspect("application-measured")
	b.click("#buy a").sees("Quote for the rest", "Chance", "already spent").click("#plan-1").inspect("application-quote")
	b.click("#plans .primary").sees("Application 1 of")
	if status := u.status(); status.Budget == nil || status.Deadline.IsZero() || status.Sampled {
		t.Fatalf("the plan's limits were not taken: %+v", status)
	}

	// The tasks now outlast any plan. With ample money it runs on, and has a forecast to draw.
	b.open("/applications/1").click("#cancel summary").click("#cancel button").sees("cancelled", "Nothing is held")
	u.run(0, "amend", "1", "--budget", "100000", "--deadline", "5m")
	b.open("/applications/1").click("#retry summary").click("#retry button").sees("It should cost", "Where it should end").inspect("application-forecast")
	b.click("#cancel summary").click("#cancel button").sees("cancelled", "Nothing is held")

	u.run(0, "open", "--grid", "grid.yaml")
	b.open("/applications/2").sees("Close the application").inspect("application-open").click("#advice .primary").sees("Every task has succeeded")
}
