//go:build linux

package main

import (
	"net/url"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

// waitOnPage loads a page until it has some text or, if wanted is false, no longer has it.
func (v *visitor) waitOnPage(path, text string, wanted bool) {
	v.Helper()
	v.waitFor(text+" to come or go", func() bool { return strings.Contains(v.get(path, 200), text) == wanted })
}

func TestOnlyAnAdminIsOfferedTheGrantThatAnApplicationNeeds(t *testing.T) {
	t.Parallel()
	owner := newUser(t)
	owner.write("grid.yaml", twoSites)
	broker := owner.serve("--grid", "grid.yaml")
	ada := broker.member("lab")
	stopped := decode[api.Status](ada.runShared("command: sleep 0.5\nsweep: {n: 1..60}\nestimate: 10ms\n").exits(3))
	credits := stopped.Advice[0].Credits.String()

	member := ada.logIn(broker.url, ada.read("token"), 200)
	member.waitOnPage("/applications/1", "grant the account lab about "+credits+" credits", true)
	member.post("/applications/1/grant", url.Values{"proof": {member.proof}, "credits": {credits}}, 403)

	admin := owner.logIn(broker.url, broker.guest("--admin").read("token"), 200)
	admin.waitOnPage("/applications/1", `name="credits" value="`+credits+`"`, true)
	admin.post("/applications/1/grant", url.Values{"proof": {admin.proof}, "credits": {credits}}, 200)
	ada.waitFor("more work", func() bool { status := ada.status(); return status.Spent+status.Held > stopped.Spent })
}

func TestAnApplicationPastItsStorageQuotaIsFreedFromItsPage(t *testing.T) {
	t.Parallel()
	const page, full = "/applications/2", "so no more of its tasks start"
	broker := newUser(t).serve("--local")
	ada := broker.member("lab")
	ada.write("data", strings.Repeat("x", 100_000))
	ada.runShared("command: wc -c data\ninputs: [data]\nestimate: 1s\n").exits(0)
	ada.write("slow.yaml", "command: sleep 600\nsweep: {n: 1..200}\nestimate: 1s\n")
	ada.run(0, "run", "slow.yaml", "--detach", "--out", "slow")
	member := ada.logIn(broker.url, ada.read("token"), 200)
	admin := ada.logIn(broker.url, broker.guest("--admin").read("token"), 200)

	broker.run(0, "account", "quota", "lab", "--storage", "50K")
	member.waitOnPage(page, "Remove the files", true)
	admin.post(page+"/clean", url.Values{"proof": {admin.proof}}, 400)
	member.post(page+"/clean", url.Values{"proof": {member.proof}}, 200)
	member.waitOnPage(page, full, false)

	broker.run(0, "account", "quota", "lab", "--storage", "1B")
	admin.waitOnPage(page, "Raise the quota", true)
	admin.post(page+"/quota", url.Values{"proof": {admin.proof}, "storage": {"1G"}}, 200)
	member.waitOnPage(page, full, false)
	if use := decode[api.QuotaUse](ada.run(0, "account", "quota", "--json")); use.Quota.Storage != units.GiB || use.Storage.Uploads != 0 {
		t.Errorf("it has %+v of %+v", use, use.Quota)
	}
}
