package api

import (
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

// Advice is one way to get an application going: what to do, and which limits to change as it is done.
// In a list each works alone, and the first is the one to prefer.
type Advice struct {
	Action Action `json:"action"`
	// Amendment has the new limits, with a Budget or SiteBudgets but not both.
	// For work that is not running the deadline is a duration, which counts from when the advice is taken, so that it does not expire.
	Amendment
	// Memory and Walltime are the new limits of each task, for ActionRetry.
	Memory   units.Bytes   `json:"memory,omitempty"`
	Walltime units.Seconds `json:"walltime_s,omitempty"`
	// Credits is what the account lacks, for ActionGrant. It is zero if that is not known.
	Credits units.Credits `json:"credits,omitempty"`
}

// Action names what to do. Most are a request of the same name.
type Action string

const (
	// ActionSubmit is to submit a refused application again, with other limits.
	ActionSubmit Action = "submit"
	ActionAmend  Action = "amend"
	ActionResume Action = "resume"
	ActionRetry  Action = "retry"
	ActionClose  Action = "close"
	// ActionClean frees storage, for an account that is past its quota.
	ActionClean Action = "clean"
	// ActionGrant is for an admin, and ActionRaiseAllocation for whoever sets a site's allocation. A resume must follow.
	ActionGrant           Action = "grant"
	ActionRaiseAllocation Action = "raise_allocation"
)

// BudgetText gives the new budget in the form that --budget takes, or nothing.
func (a Amendment) BudgetText() string {
	if len(a.SiteBudgets) > 0 || a.Budget == nil {
		return a.SiteBudgets.String()
	}
	return a.Budget.String()
}

// DeadlineText gives the new deadline in the form that --deadline takes, or nothing. It rounds nothing.
func (a Amendment) DeadlineText() string {
	switch {
	case a.Deadline.After != 0:
		return exactly(a.Deadline.After)
	case !a.Deadline.At.IsZero():
		return a.Deadline.At.Format(time.RFC3339)
	}
	return ""
}

// WalltimeText gives the new walltime in the form that --walltime takes, or nothing.
func (a Advice) WalltimeText() string {
	if a.Walltime == 0 {
		return ""
	}
	return exactly(a.Walltime)
}

// MemoryText gives the new memory in the form that --memory takes, or nothing.
func (a Advice) MemoryText() string {
	if a.Memory == 0 {
		return ""
	}
	return strings.ReplaceAll(a.Memory.String(), " ", "")
}

// Flags gives the changes as the command line takes them.
func (a Advice) Flags() (flags []string) {
	for _, flag := range [][]string{{"--budget", a.BudgetText()}, {"--deadline", a.DeadlineText()}, {"--memory", a.MemoryText()}, {"--walltime", a.WalltimeText()}} {
		if flag[1] != "" {
			flags = append(flags, flag...)
		}
	}
	return flags
}

// Limits gives the limits that buy a plan.
func (p Plan) Limits() Amendment {
	limits := Amendment{SiteBudgets: p.SiteBudgets, Deadline: units.Deadline{After: p.Deadline}}
	if len(p.SiteBudgets) == 0 {
		limits.Budget = &p.Budget
	}
	return limits
}

func exactly(length units.Seconds) string {
	text := units.FormatDuration(length.Duration())
	if read, _ := units.ParseDuration(text); read != length.Duration() {
		return length.Duration().String()
	}
	return text
}
