package web

import (
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

// actions is all that an application's page offers to do.
type actions struct {
	// Advised has the broker's advice as forms that are filled in. Only the first is highlighted.
	Advised []actionForm
	// Wait says what somebody else must do first.
	Wait string
	// Others are folded away.
	Others []actionForm
}

// actionsFor turns a status into forms. storage is what the account takes, and matters only past its quota.
func actionsFor(status api.Status, caller api.Caller, storage units.Bytes) (a actions) {
	admin := caller.Role == api.RoleAdmin
	for i, advice := range status.Advice {
		switch {
		case advice.Action == api.ActionGrant && !admin:
			a.Wait = fmt.Sprintf("Ask an admin to grant the account %s about %s credits, and then resume.", status.Account, advice.Credits)
		case advice.Action == api.ActionRaiseAllocation:
			a.Wait = "A larger budget would not help. Resume once a site's allocation has been raised."
		case status.Sampled, i > 0 && advice.Flags() == nil:
			// Its quote leads on, or the advice changes nothing, and so is among the others.
		case advice.Action == api.ActionClose && status.Tasks.Unfinished() > 0:
		default:
			a.advise(advisedForm(advice, status, admin, storage))
		}
	}
	stopped := status.Paused || status.State == api.OutOfBudget || status.StoppedEarly
	mayRun := !status.Cleaned && status.Interactive == nil
	for _, other := range []struct {
		verb    string
		allowed bool
	}{
		{"resume", mayRun && stopped},
		{"retry", mayRun && (status.State == api.Failed || status.State == api.Cancelled)},
		{"amend", !status.Cleaned && status.State != api.Done},
		{"close", status.Open},
		{"cancel", !status.State.Ended() || status.State == api.OutOfBudget},
	} {
		if other.allowed && (other.verb == "amend" || !slices.ContainsFunc(a.Advised, func(f actionForm) bool { return f.Verb == other.verb })) {
			a.Others = append(a.Others, newForm(other.verb))
		}
	}
	return a
}

func (a *actions) advise(form actionForm) {
	// The id changes with the kind of advice, so that a live update never takes what was typed into another form.
	form.ID = fmt.Sprintf("advised-%s-%d", form.Verb, len(a.Advised)+1)
	if len(a.Advised) > 0 {
		form.Class, form.Note = "", "Or, in place of that:"
	}
	a.Advised = append(a.Advised, form)
}

func advisedForm(advice api.Advice, status api.Status, admin bool, storage units.Bytes) actionForm {
	texts := url.Values{"budget": {advice.BudgetText()}, "deadline": {advice.DeadlineText()}, "memory": {advice.MemoryText()}, "walltime": {advice.WalltimeText()}}
	if at := advice.Deadline.At; !at.IsZero() {
		texts.Set("deadline", at.Local().Format(time.DateTime))
	}
	form := newForm(string(advice.Action))
	switch {
	case advice.Action == api.ActionClean && admin:
		form = newForm("quota")
		form.Note = fmt.Sprintf("The account takes %s. With a larger quota, its tasks start again.", storage)
		texts.Set("storage", (2*storage + units.MiB).String())
	case advice.Action == api.ActionGrant:
		form.Note = fmt.Sprintf("This should pay for the rest. It goes to the account %s.", status.Account)
		texts.Set("credits", advice.Credits.String())
	case advice.Action == api.ActionResume && advice.Empty() && status.State != api.OutOfBudget:
		form.Fields, form.Note = nil, "Finished tasks are kept."
	case advice.Action == api.ActionRetry && advice.Flags() != nil:
		form.Note = "Tasks ran out of what they were given, so more is filled in. Tasks that succeeded are kept."
	case !advice.Empty():
		form.Note = "With these limits it should be able to finish. You pay only for what it uses."
		if status.Open {
			form.Note = "With this budget it can buy leases again. You pay only for what it uses."
		}
		if advice.Action == api.ActionResume {
			form.Button = "Raise the limits and resume"
		}
	}
	return form.filled(texts)
}

// restore shows a form that has failed as it was sent, even if it is no longer on offer.
func (a *actions) restore(failed *failedAction) {
	id := failed.typed.Get("form")
	for _, forms := range [][]actionForm{a.Advised, a.Others} {
		at := slices.IndexFunc(forms, func(f actionForm) bool { return f.Verb == failed.verb && (f.ID == id || id == "") })
		if at >= 0 {
			forms[at] = failed.into(forms[at])
			return
		}
	}
	a.Others = slices.DeleteFunc(a.Others, func(f actionForm) bool { return f.Verb == failed.verb })
	a.Others = append(a.Others, failed.into(newForm(failed.verb)))
}
