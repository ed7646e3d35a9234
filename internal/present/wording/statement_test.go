package wording

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

func TestEachChargeIsALineWithARunningBalance(t *testing.T) {
	for _, c := range []struct {
		name  string
		entry api.Entry
		want  string
	}{
		{"a grant", api.Entry{Kind: "issue", Amount: 100, Balance: 100}, "grant 100 100;"},
		{"a part of the hold", api.Entry{Kind: "release", Amount: 10, Charge: 20, Balance: 80}, "release 30 100;charge -20 80;"},
		{"the whole hold", api.Entry{Kind: "release", Charge: 30, Balance: 70}, "release 30 100;charge -30 70;"},
		{"none of the hold", api.Entry{Kind: "release", Amount: 30, Balance: 100}, "release 30 100;"},
		{"the whole hold, at the account's own site", api.Entry{Kind: "charge", Amount: 30, Charge: 30, Balance: 100}, "release 30 100;charge -30 70;revenue 30 100;"},
	} {
		got := ""
		for _, line := range StatementLines([]api.Entry{c.entry}) {
			got += fmt.Sprintf("%s %d %d;", line.Kind, line.Amount, line.Balance)
		}
		if got != c.want {
			t.Errorf("%s reads %q, want %q", c.name, got, c.want)
		}
	}
}

func TestNamesStayTextAndAmountsStayNumbersInASpreadsheet(t *testing.T) {
	spending := SpendingCSV(api.Spending{Rows: []api.SpendingRow{{Account: "@site:lyon", Site: "=A1", Leases: 2, Amount: units.Credit}}})
	statement := StatementCSV([]api.Entry{{Kind: "hold", Amount: -units.Credit, Site: "-A1"}})
	if !strings.HasSuffix(spending, ",,'@site:lyon,'=A1,2,1\n") || !strings.HasSuffix(statement, ",hold,-1,0,,'-A1,,,0\n") {
		t.Errorf("the tables are\n%s%s", spending, statement)
	}
}
