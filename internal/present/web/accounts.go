package web

import (
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
)

type accountsPage struct {
	*list
	Accounts []accountRow
	Total    int
}

// accountRow is an account with its use of its quotas.
type accountRow struct {
	api.Account
	Use api.QuotaUse
}

// StorageMeter and ApplicationsMeter need a quota.
func (a accountRow) StorageMeter() meter {
	return quotaMeter("storage used", a.Use.Storage.Total(), a.Use.Quota.Storage)
}

func (a accountRow) ApplicationsMeter() meter {
	return quotaMeter("applications that have not ended", a.Use.Applications, a.Use.Quota.Applications)
}

func quotaMeter[N ~int | ~int64](label string, used, quota N) meter {
	if used >= quota {
		return meter{Label: label}.with("bad", 100)
	}
	return meter{Label: label}.with("busy", share(used, quota))
}

var accountColumns = []column[accountRow]{
	columnOf("name", "Account", func(a accountRow) string { return strings.ToLower(a.Name) }),
	columnOf("balance", "Balance", func(a accountRow) int64 { return int64(a.Balance) }),
	columnOf("held", "Held", func(a accountRow) int64 { return int64(a.Held) }),
	columnOf("storage", "Storage", func(a accountRow) int64 { return int64(a.Use.Storage.Total()) }),
	columnOf("applications", "Applications", func(a accountRow) int { return a.Use.Applications }),
}

func showAccounts(v *pageRequest) error {
	if v.caller.Role != api.RoleAdmin {
		return v.redirect(pathOf("accounts", v.caller.Name))
	}
	accounts, err := v.broker.Accounts(v.Context())
	if err != nil {
		return err
	}
	quotas, err := v.broker.Quotas(v.Context(), "")
	if err != nil {
		return err
	}
	uses := map[string]api.QuotaUse{}
	for _, use := range quotas {
		uses[use.Account] = use
	}
	page := accountsPage{list: &list{address: v.URL, usualSort: "name", Hint: "Part of a name"}, Total: len(accounts)}
	for _, account := range accounts {
		if page.matches(account.Name) {
			page.Accounts = append(page.Accounts, accountRow{account, uses[account.Name]})
		}
	}
	page.count(len(page.Accounts), page.Total, "account")
	sortRows(page.list, page.Accounts, accountColumns)
	page.Accounts, page.Paging = pageOf(v, page.Accounts, rowsPerPage)
	return v.show("accounts", "accounts", "Accounts", page)
}

// addAccountMenu lets an admin pick an account.
func (l *list) addAccountMenu(v *pageRequest, label, none string) error {
	if v.caller.Role != api.RoleAdmin {
		return nil
	}
	accounts, err := v.broker.Accounts(v.Context())
	var names []string
	for _, account := range accounts {
		if account.Name != none {
			names = append(names, account.Name)
		}
	}
	l.addFilter("account", label, none, optionsOf(names))
	return err
}
