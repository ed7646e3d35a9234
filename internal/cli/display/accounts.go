package display

import (
	"fmt"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/present/wording"
)

// Accounts lists accounts with their money.
func Accounts(accounts []api.Account) string {
	t := newTable("lrrl", "ACCOUNT", "BALANCE", "HELD", "ALLOWANCE")
	for _, account := range accounts {
		balance := wording.Fixed(account.Balance)
		if account.Name == api.AdminAccount {
			balance = "no limit"
		}
		t.add(account.Name, balance, wording.Fixed(account.Held), allowance(account.Allowance))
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
	if account.Name == api.AdminAccount {
		heading = fmt.Sprintf("Account %s: no limit, %s held\nIt is granted whatever its holds need, so its balance is only what they have left over.\n", account.Name, Credits(account.Held))
	}
	if len(statement.Entries) == 0 {
		return paragraphs(heading, "The statement has no lines.")
	}
	t := newTable("llrrrlll", "WHEN", "KIND", "CREDITS", "BALANCE", "APPLICATION", "SITE", "LEASE", "WHY")
	for _, line := range wording.StatementLines(statement.Entries) {
		t.add(timestamp(line.At, now), line.Kind, wording.Fixed(line.Amount), wording.Fixed(line.Balance), line.Application, line.Site, line.Lease, line.Explanation)
	}
	return paragraphs(heading, t.String())
}

// Spending lists what accounts have been charged.
func Spending(spending api.Spending, query api.SpendingQuery) string {
	if len(spending.Rows) == 0 {
		return fmt.Sprintf("Nothing was charged (%s).\n", wording.Days(query.Days))
	}
	t := newTable("lllrr", "PERIOD", "ACCOUNT", "SITE", "LEASES", "CREDITS")
	for _, row := range spending.Rows {
		t.add(wording.Days(row.Period), row.Account, row.Site, wording.Number(row.Leases), wording.Fixed(row.Amount))
	}
	t.add("Total", "", "", "", wording.Fixed(spending.Total))
	if !query.BySite {
		t.dropColumn(2)
	}
	return paragraphs(t.String(), "A lease counts on the day that it was charged. What is held for open leases is left out.")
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
