//go:build linux && browser

package main

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"strings"
	"testing"
)

// atLogEnd holds when the last line of stderr is in view in its box, which is too small for all of it.
const atLogEnd = `((log) => log.scrollHeight > log.clientHeight &&
	Math.abs(log.firstChild.getBoundingClientRect().bottom - log.getBoundingClientRect().bottom) < 20)(document.querySelector("#stderr .log"))`

func TestATasksPageFollowsItsLogAndUpdatesInEveryState(t *testing.T) {
	t.Parallel()
	broker := serveOpenSite(t)
	member := broker.member("lab")
	member.write("work", `#!/bin/sh
await() { until test -e "`+member.path("")+`/$1"; do sleep 0.1; done; }
if test -e "`+member.path("mended")+`"; then echo '{"loss": 0.25}' > "$GRIDBROKER_RESULT"; echo all is well; exit; fi
seq -f 'step %g of a long run' 20000 >&2
printf 'epoch 10%%\repoch 60%%\repoch 99%%\n' >&2
await second; echo the second part >&2
await third; seq -f 'later %g' 50 >&2; echo the third part >&2; echo beside it
await fourth; printf '\033[1;31mError: the matrix is singular\033[0m\n' >&2; exit 3
`)
	member.write("app.yaml", "name: solver\nretries: 0\nsweep: {size: [64]}\ninputs: [work]\ncommand: sh work\n")
	member.run(0, "submit", "app.yaml")
	b := member.browse(broker.url).logInAs(member).open("/applications/1/tasks/1").sees("stderr, its end, live", "epoch 99%").until(atLogEnd)
	if text := b.text(); strings.Contains(text, "60%") || strings.Contains(text, "step 1 of") {
		t.Error("the log has an earlier state of the progress bar, or more than its end")
	}
	member.write("second", "")
	b.sees("the second part").until(atLogEnd).inspect("task-running")

	b.script(`document.querySelector("#stderr .log").scrollTop = -500`).sees("Go to the latest output")
	member.write("third", "")
	if b.sees("beside it"); b.holds(atLogEnd) || strings.Contains(b.text(), "the third part") {
		t.Error("the log moved under a reader who had scrolled up")
	}
	b.click("#stderr .follow").sees("the third part").until(atLogEnd)

	b.click("#cancel-task summary").click("#cancel-task button").sees("Retry this task", "cancelled")
	member.write("fourth", "")
	b.click("#retry-task button").sees("Error: the matrix is singular", "Exit code\n3", "Retry this task")
	b.open("/applications/1/tasks/1").until(atLogEnd).inspect("task-failed")
	if !b.holds(`document.querySelector("#stderr").innerText.includes("\nError: the matrix")`) {
		t.Error("the stored log lacks its end")
	}
	for _, page := range []string{"/applications/1", "/applications/1/tasks", "/applications/1/tasks/1"} {
		if strings.Contains(b.open(page).sees("the matrix is singular").text(), "[1;31m") {
			t.Errorf("%s shows colour codes", page)
		}
	}

	member.write("mended", "")
	member.run(0, "retry", "1", "1", "--out", "out")
	b.sees("all is well", "loss\n0.25", "succeeded")
	if b.holds(`document.querySelector("#retry-task, #cancel-task, #stderr")`) {
		t.Error("a task that is done still has a button, or the log of an earlier attempt")
	}
}

func TestATasksOutputIsShownAndNeverRuns(t *testing.T) {
	t.Parallel()
	broker := serveOpenSite(t)
	member := broker.member("lab")
	const script = `<script>localStorage.ran = location.pathname</script>`
	const drawing = `<svg xmlns="http://www.w3.org/2000/svg" width="320" height="200" onload="localStorage.ran = 1">` + script +
		`<path d="M10 190 Q 60 20 310 10" style="fill: none; stroke: teal; stroke-width: 4"/></svg>`
	var picture bytes.Buffer
	member.must(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 200, 120))))
	files := map[string]string{
		"curve.svg": drawing, "page.html": "<!doctype html>" + script + markup, "page.png": "<html>" + script, "drawing.xml": drawing,
		"odd #1?.png": picture.String(), "picture.html": picture.String() + script, "notes.txt": strings.Repeat("a line of notes\n", 1000) + "the last note",
	}
	for name, content := range files {
		member.write("made/"+name, content)
	}
	member.runShared("inputs: [made]\noutputs: [out]\ncommand: cp -r made out\n").exits(0)

	const task = "/applications/1/tasks/1"
	b := member.browse(broker.url).logInAs(member).open(task).sees("the last note", script+markup, "up to 24 images").inspect("task-outputs")
	b.script(`document.querySelector("#images").scrollIntoView()`)
	b.until(`[...document.querySelectorAll("#images img")].map((image) => image.naturalWidth).join() === "320,200,200"`)

	// Each address either says that it is to be saved, or is opened. The browser then shows an image or a refusal.
	for _, name := range []string{"curve.svg", "page.html", "page.png", "drawing.xml", "picture.html"} {
		for _, address := range []string{task + "/files/out/" + name, task + "/images/out/" + name} {
			b.open(task).script(fmt.Sprintf(`fetch(%q).then((answer) => (window.answer = answer))`, address)).until("window.answer")
			if !b.holds(`answer.headers.get("X-Content-Type-Options") === "nosniff" && (!answer.ok || answer.headers.get("Content-Security-Policy").startsWith("sandbox;"))`) {
				t.Errorf("%s may be sniffed, or shares our origin", address)
			}
			if b.holds(`answer.headers.get("Content-Disposition")?.startsWith("attachment")`) {
				continue
			}
			if b.open(address); !b.holds(`document.contentType === "image/png" && origin === "null"`) && !strings.Contains(b.text(), "is not a PNG") {
				t.Errorf("%s opens as a document", address)
			}
		}
	}
	if b.open(task).holds("localStorage.ran") {
		t.Error("a task's script has run")
	}
}

func TestResultsArePlottedWhileTheyCome(t *testing.T) {
	t.Parallel()
	broker := serveOpenSite(t)
	member := broker.member("lab")
	member.write("work", `until test -e "`+member.path("go")+`"; do sleep 0.1; done
case "$1 $2" in "0.1 sgd") echo '{"loss": "diverged"}';; "1 sgd") echo '{"loss": 0}';;
  "1 adam") echo '{"loss": 900}';;
  *) echo "{\"loss\": $(awk "BEGIN { print $1 * 3 + ${#2} }")}";; esac > "$GRIDBROKER_RESULT"`)
	member.write("app.yaml", "name: tuning\nsweep: {rate: [0.001, 0.01, 0.1, 1], method: [sgd, '"+markup+"', adam]}\ninputs: [work]\ncommand: sh work {{rate}} {{method}}\n")
	member.run(0, "submit", "app.yaml")
	b := member.browse(broker.url).logInAs(member).open("/applications/1/plot")
	b.sees("0 of 12 tasks are plotted", "12 tasks failed or are not done yet").inspect("plot-empty")
	member.write("go", "")
	b.sees("11 of 12 tasks are plotted", "1 task had no number for result.loss.", "Highest: 900, task 12")
	pick := func(name, value string) *browser {
		return b.script(fmt.Sprintf(`choices.%s.value = %q, choices.dispatchEvent(new Event("change"))`, name, value))
	}
	b.click("[name=logx]")
	pick("color", "parameter.method").until(`document.querySelectorAll("#legend rect").length === 3`).sees("0.001").inspect("plot")
	b.click("[name=logy]").sees("1 task had zero or less")
	pick("x", "parameter.method")
	pick("color", "parameter.rate").until(`document.querySelectorAll("#legend rect").length === 4 && document.querySelectorAll(".rows text").length === 3`).inspect("plot-words")
	b.script(`document.querySelector("#t12").focus()`).sees("Task 12: method = adam, result.loss = 900, rate = 1").press("\r").sees("loss\n900")
	b.open("/applications/1/plot?y=result.nothing&stage=x").sees("have no result.nothing", "11 of 12 tasks")
}
