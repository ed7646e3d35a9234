package web

import (
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

func describeForms(forms []actionForm) string {
	var words []string
	for _, form := range forms {
		words = append(words, form.Verb)
		for _, field := range form.Fields {
			if field.Text != "" {
				words = append(words, field.Name+"="+field.Text)
			}
		}
	}
	return strings.Join(words, " ")
}

func TestAdviceBecomesAFormThatIsFilledIn(t *testing.T) {
	more := api.Amendment{Budget: new(62 * units.Credit)}
	later := api.Amendment{Deadline: units.Deadline{At: time.Date(2031, 1, 2, 9, 30, 0, 0, time.Local)}}
	resume := api.Advice{Action: api.ActionResume}
	list := func(advice ...api.Advice) []api.Advice { return advice }
	broke := api.Status{State: api.OutOfBudget, Advice: list(api.Advice{Action: api.ActionGrant, Credits: 9 * units.Credit}, resume)}
	full := api.Status{State: api.Waiting, Advice: list(api.Advice{Action: api.ActionClean})}
	for name, c := range map[string]struct {
		status          api.Status
		role            api.Role
		advised, others string
	}{
		"out of budget": {status: api.Status{State: api.OutOfBudget, Advice: list(api.Advice{Action: api.ActionResume, Amendment: more})}, advised: "resume budget=62", others: "amend cancel"},
		"at a cap": {status: api.Status{State: api.OutOfBudget, Advice: list(api.Advice{Action: api.ActionResume, Amendment: api.Amendment{SiteBudgets: api.SiteBudgets{"a": units.Credit}}})},
			advised: "resume budget=a=1", others: "amend cancel"},
		"in danger": {status: api.Status{State: api.Running, Advice: list(api.Advice{Action: api.ActionAmend, Amendment: more}, api.Advice{Action: api.ActionAmend, Amendment: later})},
			advised: "amend budget=62 amend deadline=2031-01-02 09:30:00", others: "amend cancel"},
		"out of memory":       {status: api.Status{State: api.Failed, Advice: list(api.Advice{Action: api.ActionRetry, Memory: 2 * units.GiB})}, advised: "retry memory=2GiB", others: "amend"},
		"paused":              {status: api.Status{State: api.Waiting, Paused: true, Advice: list(resume)}, advised: "resume", others: "amend cancel"},
		"measured":            {status: api.Status{State: api.Waiting, Paused: true, Sampled: true, Advice: list(resume)}, others: "resume amend cancel"},
		"open and idle":       {status: api.Status{State: api.Waiting, Open: true, Advice: list(api.Advice{Action: api.ActionClose})}, advised: "close", others: "amend cancel"},
		"an empty account":    {status: broke, others: "resume amend cancel"},
		"the same, as admin":  {status: broke, role: api.RoleAdmin, advised: "grant credits=9", others: "resume amend cancel"},
		"past its quota":      {status: full, advised: "clean", others: "amend cancel"},
		"the quota, as admin": {status: full, role: api.RoleAdmin, advised: "quota storage=2 GiB", others: "amend cancel"},
		"done":                {status: api.Status{State: api.Done}},
	} {
		got := actionsFor(c.status, api.Caller{Role: c.role}, units.GiB)
		if advised, others := describeForms(got.Advised), describeForms(got.Others); advised != c.advised || others != c.others {
			t.Errorf("%s: it advises %q, and offers %q", name, advised, others)
		}
		if len(got.Advised) > 1 && slices.ContainsFunc(got.Advised[1:], func(f actionForm) bool { return f.Class != "" }) {
			t.Errorf("%s: more than one action is highlighted", name)
		}
	}
}

func TestAFormThatIsNoLongerOnOfferComesBackWithItsText(t *testing.T) {
	got := actionsFor(api.Status{State: api.Done}, api.Caller{}, 0)
	got.restore(&failedAction{"amend", url.Values{"form": {"amend"}, "deadline": {"3h"}}, invalid("it is done")})
	if describeForms(got.Others) != "amend deadline=3h" || got.Others[0].Problem != "It is done" {
		t.Errorf("got %+v", got.Others)
	}
}

func TestTheForecastIsDrawnAgainstTheLimits(t *testing.T) {
	start := time.Date(2031, 1, 2, 9, 0, 0, 0, time.UTC)
	after := func(minutes time.Duration) time.Time { return start.Add(minutes * time.Minute) }
	status := api.Status{State: api.Running, Submitted: start, Deadline: after(50), Budget: new(100 * units.Credit), Spent: 20 * units.Credit, Forecast: &api.Forecast{
		Cost: 80 * units.Credit, CostLower: 60 * units.Credit, CostUpper: 120 * units.Credit, End: after(60), EndLower: after(40), EndUpper: after(90),
	}}
	c := drawForecast(status, nil, after(10))
	if !(c.Now.X < c.Deadline.At && c.Deadline.At < c.End.X && c.Budget.At < c.End.Y && c.End.Y < c.Now.Y) {
		t.Errorf("late but within the budget is drawn as %+v, ending at %+v", c, c.End)
	}
	if c = drawForecast(status, nil, after(120)); c.End.X < c.Now.X {
		t.Errorf("an old forecast ends in the past: %+v", c)
	}
	status.Budget, status.Forecast = new(1_000_000*units.Credit), nil
	if c = drawForecast(status, nil, after(10)); c.Budget.Drawn || !c.Budget.Beyond || c.End != nil || c.Now.Y > 50 {
		t.Errorf("a far budget and no forecast are drawn as %+v", c)
	}
	if status.Spent = 0; drawForecast(status, nil, after(10)) != nil {
		t.Error("there is a chart of nothing")
	}
}
