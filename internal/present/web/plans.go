package web

import (
	"cmp"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/application"
	"github.com/gridbroker/gridbroker/units"
)

// presentLimits is the choice that buys an application with the limits that it has.
const presentLimits = "written"

// plans is what the template "plans" draws: the front and the rows of a quote, as choices of the form around it.
// The page loads plans.css and plans.js, and reads the choice with pickedLimits.
type plans struct {
	api.Quote
	Front front
	// Within is the present deadline, if that is a duration which has yet to start.
	Within units.Seconds
}

func drawPlans(quote api.Quote) plans { return plans{Quote: quote, Front: drawFront(quote.Plans)} }

// Runtimes is the quote's note, with the name of our button in place of the command.
func (p plans) Runtimes() string {
	return strings.ReplaceAll(p.Note, "quote --measure", "“Measure first”")
}

// choiceOf is the value that a form sends for some limits. It holds the limits themselves, so that what is bought is
// what was shown. The deadline of a plan or of advice is a duration, which counts from the press of the button.
func choiceOf(limits api.Amendment) string { return limits.DeadlineText() + " " + limits.BudgetText() }

func (p point) Choice() string { return choiceOf(p.Limits()) }

// pickedLimits gives the limits that buy the plan that was picked. They are empty for the present limits.
func (v *pageRequest) pickedLimits() (limits api.Amendment, err error) {
	choice := v.PostFormValue("plan")
	if choice == presentLimits {
		return limits, nil
	}
	deadline, budget, _ := strings.Cut(choice, " ")
	within, badDeadline := units.ParseDuration(deadline)
	limits.Deadline.After = units.Seconds(within)
	if limits.Budget, limits.SiteBudgets, err = application.ParseBudget(budget); cmp.Or(badDeadline, err) != nil {
		return api.Amendment{}, invalid("pick a plan")
	}
	return limits, nil
}
