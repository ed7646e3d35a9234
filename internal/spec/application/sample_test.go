package application

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

func TestSampleBudgetIsAShareOrCredits(t *testing.T) {
	path := filepath.Join(t.TempDir(), "app.yaml")
	for text, want := range map[string]*api.SampleBudget{
		"10%": {Share: 0.1}, "100 %": {Share: 1}, "2.5": {Credits: 2_500_000}, "0": {}, "0%": {},
		"101%": nil, "-1": nil, "-5%": nil, "some": nil,
	} {
		for _, work := range []string{"command: date", "stages: [{name: a, command: date}]"} {
			if err := os.WriteFile(path, []byte(work+"\nsample_budget: "+text), 0o600); err != nil {
				t.Fatal(err)
			}
			loaded, err := Load(path, time.Now())
			if want == nil && (err == nil || !strings.Contains(err.Error(), "sample_budget")) {
				t.Errorf("%s is not refused by name: %v", text, err)
			}
			if want != nil && (err != nil || *loaded.Application.SampleBudget != *want) {
				t.Errorf("%s gives %+v, %v", text, loaded.Application.SampleBudget, err)
			}
		}
	}
}

func TestSampleBudgetFromAProgramIsChecked(t *testing.T) {
	for _, budget := range []api.SampleBudget{{Credits: -1}, {Share: -0.1}, {Share: 1.5}, {Share: math.NaN()}, {Credits: 1, Share: 0.1}} {
		err := Check(api.Application{SampleBudget: &budget, Stage: api.Stage{Command: []string{"date"}}})
		if err == nil || !strings.HasPrefix(err.Error(), "sample_budget: ") {
			t.Errorf("%+v: %v", budget, err)
		}
	}
}
