package sites

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

const priced = "sites:\n  - name: lyon\n    clusters:\n      - name: c\n        cores_per_node: 4\n        price:\n          "

func TestATariffGivesEachHourItsPrice(t *testing.T) {
	grid, err := load(t, priced+`base: 2
          zone: Europe/Paris
          hours:
            - {days: Mon-Fri, from: 20:00, to: 8:00, price: 1}
            - {days: [saturday, sun], from: "08:00", to: "24:00", price: 0.5}
      - {name: slow, cores_per_node: 4, speed: 0.5, price: 2}
    slow_discount: 50%
    premiums: {priority: 3}
`)
	if err != nil {
		t.Fatal(err)
	}
	site := grid.Sites[0]
	for moment, want := range map[string]float64{
		"2027-01-04T07:59:00+01:00": 2, "2027-01-04T20:00:00+01:00": 1, "2027-01-09T07:59:00+01:00": 1, "2027-01-10T23:59:00+01:00": 0.5,
	} {
		at, _ := time.Parse(time.RFC3339, moment)
		if got := site.Pricer(site.Clusters[0]).Price(at); got.Float() != want {
			t.Errorf("at %s the price is %s, not %v", moment, got, want)
		}
		if got := site.Pricer(site.Clusters[1]).Price(at); got != units.Credit*3/2 || site.Premiums.Priority != 3 {
			t.Errorf("at %s the slow cluster costs %s, under %+v", moment, got, site.Premiums)
		}
	}
}

func TestABadTariffIsRefusedAtItsLine(t *testing.T) {
	for tariff, want := range map[string][2]string{
		"zone: UTC\n          hours:\n          - {from: 22:00, to: 06:00, price: 1}\n          - {days: tue, from: 05:00, to: 09:00, price: 2}": {"grid.yaml:10", "overlap those of period 1, on Tuesday at 05:00"},
		"base: 1\n          zone: Europe/Lyon":          {"grid.yaml:8", "not a time zone"},
		"ceiling: 1\n          floor: 2":                {"grid.yaml:8", "the floor of 2 is above the ceiling of 1"},
		"hours: [{from: 22:00, to: 6:00, price: 1}]":    {"grid.yaml:7", "need a time zone"},
		"{zone: UTC, hours: [{from: 25:00, price: 1}]}": {"grid.yaml:7", "not a time of day"},
		"{zone: UTC, hours: [{days: lundi, price: 1}]}": {"grid.yaml:7", "not a day"},
		"demand: {target: 70}":                          {"grid.yaml:7", "like 25%"},
		"auction: 5":                                    {"grid.yaml:7", "unit"},
	} {
		_, err := load(t, priced+tariff+"\n")
		wantError(t, tariff, err, want[0])
		wantError(t, tariff, err, want[1])
	}
}
