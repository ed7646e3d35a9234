package agentcore

import (
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/units"
)

func TestOnlyAnAccountsTaskIsHeldToTheMemoryThatGoesWithItsCores(t *testing.T) {
	node := units.Resources{Cores: 4, Memory: 8 * units.GiB, Disk: units.GiB}
	for _, c := range []struct {
		account string
		asked   units.Resources
		want    record.Limits
	}{
		{api.AdminAccount, units.Resources{Cores: 2}, record.Limits{Cores: 2}},
		{api.AdminAccount, units.Resources{Cores: 1, Memory: units.GiB, Disk: units.MiB}, record.Limits{Cores: 1, Memory: units.GiB, Disk: units.MiB}},
		{"lab", units.Resources{Cores: 2}, record.Limits{Cores: 2, Memory: 4 * units.GiB, Shared: true}},
		{"lab", units.Resources{Cores: 2, Memory: units.GiB}, record.Limits{Cores: 2, Memory: units.GiB, Shared: true}},
	} {
		terms := wire.Terms{Account: c.account, Program: wire.Program{Shape: wire.Shape{Resources: c.asked}}}
		if got := *limitsOn(node, terms); got != c.want {
			t.Errorf("%s asks for %+v and gets %+v", c.account, c.asked, got)
		}
	}
}
