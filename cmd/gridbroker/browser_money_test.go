//go:build linux && browser

package main

import (
	"fmt"
	"strings"
	"testing"
)

// seesInOrder waits until the elements that a selector finds have these texts.
func (b *browser) seesInOrder(selector string, texts ...string) *browser {
	b.Helper()
	return b.until(fmt.Sprintf(`[...document.querySelectorAll(%q)].map((e) => e.innerText).join() === %q`, selector, strings.Join(texts, ",")))
}

func TestTheGridPageComparesWhatAnAccountCanReallyBuy(t *testing.T) {
	t.Parallel()
	host := newUser(t)
	host.write("grid.yaml", `sites:
- {name: closed, allow: [other], clusters: [{name: bargain, cores_per_node: 2, price: 0.1}]}
- {name: lyon, clusters: [{name: slow, cores_per_node: 2, price: 1, speed: 0.5}, {name: fast, cores_per_node: 4, price: 3, speed: 3}]}
- {name: nancy, allocation: 500, clusters: [{name: gpu, cores_per_node: 2, price: 4, gpus_per_node: 2, gpu_price: 10}]}
- {name: rennes, clusters: [{name: bids, cores_per_node: 2, price: {base: 1.5, auction: 30s}}]}
`)
	broker := host.serve("--grid", "grid.yaml")
	member := broker.member("lab")
	broker.member("other")
	b := member.browse(broker.url).logInAs(member)

	b.open("/grid").seesInOrder("#on-sale h2 a", "lyon/fast", "rennes/bids", "lyon/slow", "nancy/gpu").seesInOrder("#others h2 a", "closed/bargain")
	b.sees("lyon/fast cheapest", "lab is not on the site's allow list", "2 GPUs, at 10 each per hour", "auctioned every 30s, starting at 1.5", "Prices go from 0 to 4").inspect("grid-compared")
	b.click(`th a[href*="sort=price"]`).seesInOrder("#clusters h2 a", "lyon/slow", "rennes/bids", "lyon/fast", "nancy/gpu", "closed/bargain")
	b.open("/grid?q=nowhere").sees("No cluster matches")

	b.click("header form button").sees("Log in").logInAs(broker.guest("--admin"))
	b.open("/grid?account=other").sees("On sale to other", "closed/bargain cheapest")
}

func TestEachChargeIsALineAndAnAdminSeesWhoSpendsWhat(t *testing.T) {
	t.Parallel()
	broker := newUser(t).serve("--grid", demoGrid(t))
	ada, bob, admin := broker.member("lab-a"), broker.member("lab-b"), broker.guest("--admin")
	b := admin.browse(broker.url).logInAs(admin)
	b.open("/spending").sees("Nothing was charged").inspect("spending-empty")
	ada.runShared("command: sleep 1\nsweep: {n: 1..2}\n").exits(0)
	// This task outlasts its budget, so its lease uses its whole hold.
	bob.runShared("command: sleep 600\nbudget: 0.001\n").end()
	b.open("/accounts/lab-b").until(`document.querySelector("tr.charge [data-label=Lease]").innerText`)

	b.open("/accounts/lab-a").sees("charge", "its hold comes back", "Storage").inspect("statement")
	b.fill("[name=application]", "seven").click("#statement button").sees("is not the ID of an application").inspect("statement-refused")
	b.retype("[name=application]", "2").click(".filters button").sees("No line matches")
	b.open("/spending?per=day&by_site=true").sees("lab-a", "lab-b", "Total").inspect("spending")

	admin.run(0, "account", "quota", "lab-b", "--storage", "0M", "--applications", "0")
	b.open("/accounts?q=LAB&sort=-name").seesInOrder(".accounts td a", "lab-b", "lab-a").open("/accounts").inspect("accounts-quotas")
	b.open("/accounts/lab-b").sees("past its storage quota", "at its quota of applications").inspect("account-full")
}
