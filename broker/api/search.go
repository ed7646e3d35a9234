package api

// TaskSearch finds tasks in all the stages of an application. A task must pass every filter that is set.
type TaskSearch struct {
	// Text has words, each of which must be part of a parameter's value, in any case, or be the task's index.
	// "#7" is only the index. Conditions NAME=VALUE may follow the words, and work as in Where.
	Text string
	// State, Where and Names are as in a TaskQuery.
	State TaskState
	Where []string
	Names []string
	Stage string
	// Site keeps the tasks that run there, or last ran there.
	Site string
	// Cause keeps the failed tasks with exactly this Reason.
	Cause string
	// OtherCauses keeps the failed tasks that the application's Failures leave out.
	OtherCauses bool
	// Sort orders the tasks of each stage: by "task", "state", "site", "runtime", "attempts", "parameter.NAME" or "result.KEY".
	// A bare NAME will do, and a leading "-" reverses the order. Numbers go before text, and tasks with no value come last.
	Sort string
	// After is how many matches to skip.
	After int
	// Limit is the most tasks to give. Zero is the broker's default.
	Limit int
	// Brief leaves out Files, Outdated and Result.
	Brief bool
}

// TaskMatches is a page of the tasks that a search has found.
type TaskMatches struct {
	// Matches counts the tasks that pass the filters, and Total all those of the application.
	Matches int `json:"matches"`
	Total   int `json:"total"`
	// Stages has the page's tasks, in one part for each stage that has any. No part has a Next.
	Stages []TaskPage `json:"stages"`
	// Failures is as in an Explanation.
	Failures []Failure `json:"failures,omitempty"`
	// Next is the "after" of the next page, and zero on the last.
	Next int `json:"next,omitempty"`
}

// Paused is not the State of any Status. In a search, it stands for the applications whose Paused is set.
const Paused State = "paused"

// ApplicationSearch finds applications. One must pass every filter that is set.
type ApplicationSearch struct {
	// Text has words, each of which must be part of the name, in any case, or be the ID.
	Text string
	// State may also be Paused. Waiting and Running leave those out.
	State State
	// Account lets an admin keep only that account's applications.
	Account string
	// Sort is "id", "name", "account", "state", "progress", "credits" or "budget". A leading "-" reverses the order.
	// Empty is "-id", the newest first.
	Sort string
	// After is how many matches to skip.
	After int
	// Limit is the most applications to give. Zero is the broker's default.
	Limit int
}

// ApplicationMatches is a page of the applications that a search has found.
type ApplicationMatches struct {
	// Matches counts the applications that pass the filters, and Total all that the caller may see.
	Matches      int      `json:"matches"`
	Total        int      `json:"total"`
	Applications []Status `json:"applications"`
	// Accounts names the accounts that have any application which the caller may see, in order.
	Accounts []string `json:"accounts"`
	// Next is the "after" of the next page, and zero on the last.
	Next int `json:"next,omitempty"`
}
