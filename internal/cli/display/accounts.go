package display

import (
	"fmt"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

// Accounts lists accounts with their money.
func Accounts(accounts []api.Account) string {
	t := newTable("lrr", "ACCOUNT", "BALANCE", "HELD")
	for _, account := range accounts {
		t.add(account.Name, billed(account.Balance), billed(account.Held))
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
	t := newTable("llrrll", "WHEN", "KIND", "CREDITS", "APPLICATION", "SITE", "LEASE")
	for _, entry := range statement.Entries {
		t.add(stamp(entry.At, now), entry.Kind, billed(entry.Amount), entry.Application, entry.Site, entry.Lease)
	}
	return paragraphs(heading, t.String())
}

// Tokens lists tokens.
func Tokens(tokens []api.Token, now time.Time) string {
	t := newTable("lllll", "ID", "ROLE", "NAME", "CREATED", "REVOKED")
	for _, token := range tokens {
		revoked := "-"
		if !token.Revoked.IsZero() {
			revoked = stamp(token.Revoked, now)
		}
		t.add(token.ID, string(token.Role), token.Name, stamp(token.Created, now), revoked)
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
