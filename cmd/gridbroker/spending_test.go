//go:build linux

package main

import (
	"html"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

func TestAnAdminSeesAllSpendingAndAMemberTheirOwn(t *testing.T) {
	t.Parallel()
	broker := newUser(t).serve()
	ada, bob := broker.member("lab-a"), broker.member("lab-b")
	first := decode[api.Status](ada.runShared("command: sleep 0.1\n").exits(0))
	second := decode[api.Status](bob.runShared("command: sleep 0.1\n").exits(0))

	if all := decode[api.Spending](broker.run(0, "account", "spending", "--per", "week", "--by-site", "--json")); all.Total != first.Spent+second.Spent {
		t.Errorf("%s and %s were spent, but the admin sees %+v", first.Spent, second.Spent, all)
	}
	if own := decode[api.Spending](ada.run(0, "account", "spending", "--json")); own.Total != first.Spent || len(own.Rows) != 1 {
		t.Errorf("%s were spent, but the member sees %+v", first.Spent, own)
	}
	ada.run(0, "account", "spending").says("all time", "lab-a", "Total")
	ada.run(0, "account", "spending", "--to", "2001-01-01").says("Nothing was charged")
	ada.run(0, "account", "statement", "--application", first.ID).says("charge", "its hold comes back")
	ada.run(0, "account", "statement", "--application", second.ID).says("no lines")
	ada.run(2, "account", "spending", "lab-b").says("no account")
	ada.run(2, "account", "spending", "--per", "year").says("day, week or month")
	ada.run(2, "account", "statement", "--from", "yesterday").says("2027-01-31")

	v := ada.logIn(broker.url, strings.TrimSpace(ada.read("token")), 200)
	for path, command := range map[string]string{"/spending.csv": "spending", "/accounts/lab-a/statement.csv": "statement"} {
		if got, want := v.get(path, 200), ada.run(0, "account", command, "--csv").stdout.String(); got != want {
			t.Errorf("%s is %q, want %q", path, got, want)
		}
	}
	for _, path := range []string{"/spending?account=lab-b", "/accounts/lab-b/statement.csv", "/grid?account=lab-b"} {
		v.get(path, 404)
	}
}

func TestAStatementPagesBothWays(t *testing.T) {
	t.Parallel()
	broker := newUser(t).serve()
	broker.run(0, "account", "add", "lab")
	admin := broker.guest("--admin")
	token := strings.TrimSpace(admin.read("token"))
	v := admin.logIn(broker.url, token, 200)
	const grants = 70
	for range grants {
		v.send("POST", "/v1/accounts/lab/grants", http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}, strings.NewReader(`{"amount": 1}`), 200)
	}
	// follow gives the lines of each page, from one on, by the links with a label.
	follow := func(path, label string) (pages [][]string) {
		for {
			page := v.get(path, 200)
			pages = append(pages, regexp.MustCompile(`id="grant-\d+"`).FindAllString(page, -1))
			link := regexp.MustCompile(`href="([^"]+)"[^>]*>` + label + `<`).FindStringSubmatch(page)
			if link == nil {
				return pages
			}
			path = html.UnescapeString(link[1])
		}
	}
	older, newer := follow("/accounts/lab?from=2001-01-01", "Older"), follow("/accounts/lab?before=0", "Newer")
	slices.Reverse(newer)
	if lines := slices.Concat(older...); len(older) < 3 || len(lines) != grants || !slices.Equal(lines, slices.Concat(newer...)) {
		t.Errorf("by Older the pages are %q, and by Newer %q", older, newer)
	}
}
