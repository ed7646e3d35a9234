//go:build linux

package main

import (
	"regexp"
	"testing"

	"github.com/gridbroker/gridbroker/units"
)

func TestSharedBrokerTutorial(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.noLocalFlag = true
	c := u.follow("docs/tutorial-shared-broker.md").says("token: it speaks for the site campus", "4 of 4 done", "Hello from biology\n",
		"Account physics: ", "Account biology: ", "Account centre: ", "set aside for 1 core of main at 60 a core-hour", "earned ")

	balances := regexp.MustCompile(`(?m)^  (?:biology|centre|physics) +([\d.]+) +([\d.]+)$`).FindAllStringSubmatch(c.output(), -1)
	var total units.Credits
	for _, row := range balances {
		for _, text := range row[1:] {
			amount, err := units.ParseCredits(text)
			u.must(err)
			total += amount
		}
	}
	if len(balances) != 3 || total != 200*units.Credit {
		t.Errorf("%d accounts have %v in all, want 3 with the 200 credits that were granted:\n%s", len(balances), total, c.output())
	}
}
