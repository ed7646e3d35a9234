package api

import (
	"time"

	"github.com/gridbroker/gridbroker/units"
)

// Admission is where an application of the deadline class stands with a shared broker.
type Admission string

const (
	// Admitted has a promise: its upper cost is set aside, and later arrivals give way to it.
	Admitted Admission = "admitted"
	// OnTrial runs a few tasks, since its times are in doubt. The broker then admits or refuses it.
	OnTrial Admission = "trial"
	// Unpromised runs as well as it can, with no protection.
	Unpromised Admission = "unpromised"
	// Refused was paused after its trial, as its limits cannot be kept. A resume goes on with no promise.
	Refused Admission = "refused"
)

// Forecast is the cost and the end of a whole application, each with a range that should hold nine times in ten.
type Forecast struct {
	Made      time.Time     `json:"made"`
	Basis     Basis         `json:"basis"`
	Cost      units.Credits `json:"cost"`
	CostLower units.Credits `json:"cost_lower"`
	CostUpper units.Credits `json:"cost_upper"`
	End       time.Time     `json:"end"`
	EndLower  time.Time     `json:"end_lower"`
	EndUpper  time.Time     `json:"end_upper"`
}

// Warning says that the deadline is in danger, and what would restore its chance.
// Each remedy works alone, and is left out if it would not.
type Warning struct {
	// Message says it all in plain words.
	Message string `json:"message"`
	// Problem is the Message without its commands. The Advice of the Status has those.
	Problem     string         `json:"problem,omitempty"`
	Budget      *units.Credits `json:"budget,omitempty"`
	SiteBudgets SiteBudgets    `json:"site_budgets,omitempty"`
	Deadline    time.Time      `json:"deadline,omitzero"`
}
