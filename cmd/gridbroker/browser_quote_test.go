//go:build linux && browser

package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

const echoes = "name: echoes\nbudget: 50\nestimate: 1m\nsweep: {n: 1..40}\ncommand: echo {{n}}\n"

func (b *browser) hasText(want string) *browser {
	b.Helper()
	if got := b.typed("#text"); got != want {
		b.Fatalf("the form holds %q, want %q", got, want)
	}
	return b
}

// paste replaces the text, as a user's edit would, and is quicker than keys.
func (b *browser) paste(text string) *browser {
	b.Helper()
	return b.script(`document.querySelector("#text").select()`).script(`document.querySelector("#text").focus()`).
		script(fmt.Sprintf(`document.execCommand("insertText", false, %q)`, text)).hasText(text)
}

// newQuote waits for the page of another draft than the one that a click leaves.
func (b *browser) newQuote(button string) *browser {
	b.Helper()
	before := b.typed("[name=from]")
	return b.click(button).until(`document.querySelector("[name=from]").value !== "` + before + `"`)
}

func keepsItsText(b *browser) {
	mistake := strings.Replace(echoes, "estimate: 1m", "estimat: 1m", 1) + "inputs: [words.txt]\n"
	b.write("words.txt", "one\n")
	b.open("/quote").paste(mistake).attach("files", b.path("words.txt")).newQuote("#get-quote")
	b.sees("Line 3: ", `"estimate"`, "words.txt").hasText(mistake).inspect("quote-mistake")

	late := strings.Replace(mistake, "estimat:", "estimate:", 1) + "deadline: 1s\n"
	b.paste(late).newQuote("#get-quote").sees("Line 7: no plan ends by the deadline", "Quote with a deadline of").hasText(late).inspect("quote-late")
	if strings.Contains(b.text(), "--") {
		b.Errorf("the advice is a command to type:\n%s", b.text())
	}
	b.newQuote("[name=advice]").sees("Your limits", "50 credits, within ", "words.txt").hasText(late).inspect("quote-advised")
	if b.typed("[name=deadline]") == "" {
		b.Error("the deadline of the advice is not in its field")
	}

	// What was typed and never sent is there on Back too.
	b.fill("#text", "#unsent").click(`nav [href="/accounts"]`).until(`location.pathname.startsWith("/accounts")`)
	b.back().sees("Quote for echoes").until(`document.querySelector("#text").value.includes("#unsent")`)
	b.back().sees("Line 7: ").hasText(late)
}

func TestTheFormsOfAQuoteWorkWithHistoryAndTabs(t *testing.T) {
	t.Parallel()
	inEachBrowser(t, func(t *testing.T, browse func(*user, string) *browser) {
		broker := newUser(t).serve("--grid", demoGrid(t))
		member := broker.member("lab")
		b := browse(member, broker.url).logInAs(member)
		keepsItsText(b)

		b.open("/quote").paste(echoes).newQuote("#get-quote").sees("Plan 2", "Chance").inspect("quote-plans")
		b.back().sees("Quote an application").until(`document.querySelector("#text").value.startsWith("name: echoes")`).newQuote("#get-quote")
		other := b.newTab().open("/quote").paste("name: other-tab\ncommand: echo\n").newQuote("#get-quote").sees("Quote for other-tab").inspect("quote-unknown")

		b.click("#plan-1").click("#plans button").sees("Application 1")
		b.back().sees("Quote for echoes").click("#plan-2").click("#plans button").sees("Application 2")
		b.back().sees("Quote for echoes").click("#plan-1").click("#plans button").sees("Application 1")
		other.click("#plans button").sees("Application 3", "other-tab")
	})
}

func TestAQuoteKeepsItsTextWithoutScript(t *testing.T) {
	t.Parallel()
	broker := newUser(t).serve("--grid", demoGrid(t))
	member := broker.member("lab")
	b := member.browse(broker.url).logInAs(member)
	_, err := chromedp.Call(b.tab, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	b.must(err)
	keepsItsText(b)
}

// Firefox's automation cannot choose a folder.
func TestFoldersAndBatchScriptsAreUploadedInABrowser(t *testing.T) {
	t.Parallel()
	broker := newUser(t).serve("--grid", demoGrid(t))
	member := broker.member("lab")
	b := member.browse(broker.url).logInAs(member)
	primes, err := filepath.Abs("../../configs/examples/primes")
	b.must(err)
	b.open("/quote").attach("folder", primes).newQuote("#get-quote").sees("Quote for primes", "100 tasks").inspect("quote-primes")

	member.write("count.yaml", "inputs: [data]\nsweep: {n: 1..20}\ncommand: cat data/words.txt\n")
	member.write("data/words.txt", "from-the-folder\n")
	b.open("/quote").attach("application", member.path("count.yaml")).attach("folder", member.path("data")).newQuote("#get-quote")
	b.sees("Quote for count", "data/words.txt").click("#measure").sees("Application 1")
	member.poll("the end of the sample", func() bool { return member.status().Paused })
	if tasks := member.status().Tasks; tasks.Done == 0 || tasks.Done == tasks.Total || tasks.Failed > 0 {
		t.Errorf("the sample ran %+v", tasks)
	}

	member.write("project/job.sh", "#!/bin/sh\n#SBATCH --array=1-2\ncat words.txt\n")
	member.write("project/app.yaml", "command: echo\n")
	member.write("project/words.txt", "beside-the-script\n")
	b.open("/quote").attach("folder", member.path("project")).newQuote("#get-quote").sees("Which file is the application?").inspect("quote-which")
	b.click(`[name=pick][value="job.sh"]`).newQuote("#which button").sees("Quote for job", "2 tasks").click("#plans button").sees("Application 2", "2 of 2 done")
	b.open("/applications/2/tasks/1").sees("beside-the-script")
	b.open("/quote/GONE").sees("This quote has expired").inspect("quote-expired")
}
