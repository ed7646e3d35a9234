package agentcore

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites"
)

func TestTheSiteDecidesWhoIsConfined(t *testing.T) {
	for _, c := range []struct {
		allow, owner, trusted string
		// sole is whom it serves if it cannot confine.
		unconfined, sole string
	}{
		{allow: "a", sole: "a"},
		{allow: "a", owner: "a", unconfined: "a", sole: "a"},
		{allow: "a", owner: "b", sole: "a"},
		{allow: "a b", owner: "b", sole: "b"},
		{allow: "admin a", sole: "admin"},
		{allow: "*"},
		{allow: "* admin", owner: "a", trusted: "admin", unconfined: "admin", sole: "admin"},
		{allow: "a admin", owner: "a", trusted: "admin", unconfined: "admin", sole: "admin"},
	} {
		site := sites.Site{Allow: strings.Fields(c.allow), Owner: c.owner}
		able := New(time.Time{}, Options{Site: site, Confinement: Confinement{Trusted: c.trusted}})
		unable := New(time.Time{}, Options{Site: site, Confinement: Confinement{Trusted: c.trusted, Lack: "no kernel"}})
		for _, account := range slices.DeleteFunc([]string{"a", "b", "admin"}, func(account string) bool { return !site.Admits(account) }) {
			terms := wire.Terms{Account: account}
			if bounds := able.confinementOf(account); (bounds == nil) != (account == c.unconfined) {
				t.Errorf("%+v: %s has the bounds %+v", c, account, bounds)
			}
			if refusal := unable.refusal(terms, 0); strings.Contains(refusal, "no kernel") == (account == c.sole) {
				t.Errorf("%+v: with no confinement, %s is told %q", c, account, refusal)
			}
		}
	}
}
