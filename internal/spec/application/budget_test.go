package application

import (
	"strings"
	"testing"
)

func TestCapsBySiteAreReadAsTyped(t *testing.T) {
	for _, text := range []string{"curie=50000,nancy=0.5", " nancy = 0.5 , curie = 5e4, "} {
		if total, bySite, err := ParseBudget(text); err != nil || total != nil || bySite.String() != "curie=50000,nancy=0.5" {
			t.Errorf("%q gives %v, %v, %v", text, total, bySite, err)
		}
	}
	for text, want := range map[string]string{
		"curie=50,000": "no comma inside a number", "curie:5": "is not SITE=CREDITS", "curie=5,curie=6": "two caps", "curie=-1": "negative",
		"=5": "no site", "curie=": "not a number", "a=1e9,b=1": "1000000000",
	} {
		if _, _, err := ParseBudget(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}
