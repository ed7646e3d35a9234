package application

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

// ParseSampleBudget reads a share of the budget, such as 10%, or an amount of credits.
func ParseSampleBudget(text string) (*api.SampleBudget, error) {
	if match := percentage().FindStringSubmatch(text); match != nil {
		if percent, _ := strconv.ParseFloat(match[1], 64); percent <= 100 {
			return &api.SampleBudget{Share: percent / 100}, nil
		}
	} else if credits, err := units.ParseCredits(text); err == nil {
		return &api.SampleBudget{Credits: credits}, nil
	}
	return nil, fmt.Errorf("%q is neither an amount of credits nor a percentage up to 100; write it like 2.5 or 10%%", text)
}

func checkSampleBudget(budget *api.SampleBudget) error {
	switch {
	case budget == nil:
		return nil
	case budget.Credits != 0 && budget.Share != 0:
		return errors.New("give credits or a share, not both")
	case !(budget.Share >= 0 && budget.Share <= 1):
		return fmt.Errorf("a share of %v is out of range; give from 0 to 1", budget.Share)
	}
	return checkAmount(budget.Credits, units.MaxCredits)
}

// CheckMeasurable says why no sample can be taken of an application, if that is so.
func CheckMeasurable(app api.Application) error {
	if app.SampleBudget != nil && *app.SampleBudget == (api.SampleBudget{}) {
		return errors.New("a sample_budget of 0 pays for no sample; raise it, or quote without measuring")
	}
	reused := ReusedIn(&app)
	if !slices.ContainsFunc(app.AllStages(), func(stage api.NamedStage) bool {
		first := slices.Index(reused[stage.Name], false)
		return first >= 0 && slices.Contains(reused[stage.Name][first+1:], false)
	}) {
		return errors.New("a lone task cannot be sampled, as that would run all of it; quote it on an estimate, or run it with a budget")
	}
	return nil
}
