//go:build linux && browser

package main

import (
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/gridbroker/gridbroker/broker/api"
)

func TestALoginUnderTLSSaysWhatHappenedAndLeadsOn(t *testing.T) {
	t.Parallel()
	inEachBrowser(t, func(t *testing.T, browse func(*user, string) *browser) {
		u := newUser(t)
		u.writeCertificate()
		tls := []string{"--tls-cert", "cert.pem", "--tls-key", "key.pem"}
		broker := u.serve(tls...)
		ours, theirs := broker.member("ours"), broker.member("theirs")
		enter := func(member *user) string { return strings.TrimSpace(member.read("token")) + kb.Enter }
		b := browse(ours, broker.url)

		b.open("/grid/").sees("Log in").script(`document.querySelector("[name=token]").value = "gb_\u0001x"`).click("#login button").sees("control character")
		b.fill("[name=token]", enter(ours)).sees("Log out ours").until(`location.pathname === "/grid" && document.cookie === ""`)
		b.open("/nowhere").sees("no such page").inspect("no-such-page").click("main a").sees("No application yet")

		b.open("/accounts/ours").sees("Balance").click("header form button").sees("You have logged out").back()
		// A browser may show the page from its memory, until that is asked for again.
		b.open("/accounts/ours").sees("Log in").fill("[name=token]", enter(theirs)).sees("Log out theirs", "No application yet")
		b.open("/accounts/ours").sees("You are logged in as theirs")

		const typed = "name: typed-before\nestimate: 1s\ncommand: echo"
		b.open("/quote").fill("textarea[name=text]", typed)
		broker.terminate(0)
		broker = broker.again(tls...)
		b.click("#upload button.primary").sees("Your login has ended", "Its text is kept").inspect("login-ended")
		b.fill("[name=token]", "gb_wrong"+kb.Enter).sees("did not issue").fill("[name=token]", enter(theirs))
		b.sees("Send the form again?", "typed-before").inspect("unsent").click("#unsent button").sees("Quote for typed-before")

		for _, token := range decode[[]api.Token](broker.run(0, "token", "list", "--json")) {
			if token.Name == "theirs" {
				broker.run(0, "token", "revoke", token.ID)
			}
		}
		b.open("/quote").sees("Your token was revoked")
	})
}

func TestOldFiguresLookOldAndASelectionStopsNoUpdate(t *testing.T) {
	t.Parallel()
	broker := newUser(t).serve()
	member := broker.member("lab")
	submit := func(name string) {
		member.write(name+".yaml", "name: "+name+"\ncommand: echo\n")
		member.run(0, "submit", name+".yaml")
	}
	submit("first-one")
	b := member.browse(broker.url).logInAs(member).sees("first-one", "done")

	b.script(`getSelection().selectAllChildren([...document.querySelectorAll("main a")].find((a) => a.textContent === "first-one"))`)
	submit("second-one")
	if !b.sees("second-one").holds(`getSelection().toString() === "first-one"`) {
		t.Error("the update took the selection away")
	}

	b.script(`document.body.append(Object.assign(document.createElement("p"), {innerText: "\n".repeat(200)}))`).script("scrollTo(0, 2000)")
	b.must(broker.Process.Signal(syscall.SIGSTOP))
	b.sees("The broker does not answer. These figures are from")
	if !b.holds(`scrollY > 0 && document.getElementById("old").getBoundingClientRect().top === 0 && getComputedStyle(document.querySelector("[data-live]")).opacity < 1`) {
		t.Error("the banner is out of view, or the figures look fresh")
	}
	b.inspect("broker-silent").must(broker.Process.Signal(syscall.SIGCONT))
	b.until(`!document.querySelector("[data-old]")`)

	broker.terminate(0)
	broker.again()
	b.sees("Your login has ended. These figures are from", "second-one").click("#old a").sees("A login lasts 12 hours")
}
