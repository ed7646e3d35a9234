package display

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/cell"
	"github.com/gridbroker/gridbroker/units"
)

// Accounts lists accounts with their money.
func Accounts(accounts []api.Account) string {
	t := newTable("lrrl", "ACCOUNT", "BALANCE", "HELD", "ALLOWANCE")
	for _, account := range accounts {
		t.add(account.Name, fixedCredits(account.Balance), fixedCredits(account.Held), allowance(account.Allowance))
	}
	if !slices.ContainsFunc(accounts, func(account api.Account) bool { return account.Allowance.Level > 0 }) {
		t.dropColumn(3)
	}
	return paragraphs(t.String(), "The balance is what can still be spent: what is held for open leases is already taken off.")
}

// Statement lists the movements of an account's money.
func Statement(statement api.StatementPage, now time.Time) string {
	account := statement.Account
	heading := fmt.Sprintf("Account %s: %s to spend, %s held\n", Line(account.Name), Credits(account.Balance), Credits(account.Held))
	if len(statement.Entries) == 0 {
		return heading
	}
	t, balance := newTable("llrrrlll", "WHEN", "KIND", "CREDITS", "BALANCE", "APPLICATION", "SITE", "LEASE", "WHY"), units.Credits(0)
	for _, entry := range statement.Entries {
		balance += entry.Amount
		t.add(timestamp(entry.At, now), entry.Kind, fixedCredits(entry.Amount), fixedCredits(balance), entry.Application, entry.Site, entry.Lease, entry.Explanation)
	}
	return paragraphs(heading, t.String())
}

// StatementCSV is Statement for a spreadsheet.
func StatementCSV(statement api.StatementPage) string {
	rows, balance := [][]string{{"time", "kind", "credits", "balance", "application", "site", "lease", "explanation"}}, units.Credits(0)
	for _, e := range statement.Entries {
		balance += e.Amount
		rows = append(rows, []string{e.At.Format(time.RFC3339), e.Kind, e.Amount.String(), balance.String(), e.Application, cell.Text(e.Site), e.Lease, cell.Text(e.Explanation)})
	}
	var text strings.Builder
	_ = csv.NewWriter(&text).WriteAll(rows) // A Builder cannot fail.
	return text.String()
}

func allowance(a api.Allowance) string {
	switch {
	case a.Level == 0:
		return "-"
	case a.Every == 0:
		return fmt.Sprintf("refilled to %s as it spends", a.Level)
	}
	return fmt.Sprintf("refilled to %s every %s", a.Level, seconds(a.Every))
}

// Tokens lists tokens.
func Tokens(tokens []api.Token, now time.Time) string {
	t := newTable("lllll", "ID", "ROLE", "NAME", "CREATED", "REVOKED")
	for _, token := range tokens {
		revoked := "-"
		if !token.Revoked.IsZero() {
			revoked = timestamp(token.Revoked, now)
		}
		t.add(token.ID, string(token.Role), token.Name, timestamp(token.Created, now), revoked)
	}
	return t.String()
}

// Holder gives "an admin", "the account lab-a" or "the site lyon".
func Holder(caller api.Caller) string {
	if caller.Role == api.RoleAdmin {
		return "an admin"
	}
	return Line(fmt.Sprintf("the %s %s", caller.Role, caller.Name))
}
