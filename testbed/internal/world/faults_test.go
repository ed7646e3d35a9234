package world

import (
	"flag"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/market"
)

var (
	storms    = flag.Uint64("storms", 300, "how many fault schedules to run")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first fault schedule")
)

func runStorm(t *testing.T, seed uint64, tamper func(*core.Changes)) (*World, error) {
	t.Helper()
	w, err := Storm(seed)
	if err != nil {
		t.Fatal(err)
	}
	w.Broker.Tamper = tamper
	return w, w.RunStorm()
}

func TestNoFaultScheduleBreaksAPromise(t *testing.T) {
	const lanes = 4
	for lane := range uint64(lanes) {
		t.Run(fmt.Sprint("lane ", lane), func(t *testing.T) {
			t.Parallel()
			for seed := *firstSeed + lane; seed < *firstSeed+*storms; seed += lanes {
				if _, err := runStorm(t, seed, nil); err != nil {
					t.Errorf("%v\nreplay: go test ./testbed/internal/world -run NoFault -storms 1 -seed %d", err, seed)
				}
			}
		})
	}
}

func TestAuditorCatchesADoubleSettlement(t *testing.T) {
	for seed, caught := uint64(1), 0; caught < 5; seed++ {
		var charge *market.Transfer
		repeated := false
		_, err := runStorm(t, seed, func(changes *core.Changes) {
			if charge != nil {
				changes.Transfers, repeated = append(changes.Transfers, *charge), true
			}
			for _, transfer := range changes.Transfers {
				if transfer.Kind == market.TransferCharge {
					charge = &transfer
				}
			}
		})
		if repeated && err == nil || seed > 50 {
			t.Fatalf("seed %d passes the audit", seed)
		}
		if repeated && strings.Contains(err.Error(), "settled twice") {
			caught++
		}
	}
}

func TestOneSeedGivesOneHistory(t *testing.T) {
	for seed := range uint64(10) {
		first, _ := runStorm(t, seed, nil)
		again, _ := runStorm(t, seed, nil)
		if !reflect.DeepEqual(first.Broker.Leases(), again.Broker.Leases()) || !first.Now().Equal(again.Now()) {
			t.Errorf("seed %d gave two histories", seed)
		}
	}
}
