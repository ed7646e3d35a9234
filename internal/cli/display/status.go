package display

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/present/wording"
	"github.com/gridbroker/gridbroker/units"
)

// Status shows where one application stands, and what each site did for it.
func Status(status api.Status, now time.Time) string {
	t := newTable("ll")
	t.add("tasks", wording.TaskCounts(status.Tasks))
	t.add("spent", spent(status))
	if status.Held > 0 {
		t.add("held", fmt.Sprintf("%s for %s, of which %s are used", Credits(status.Held), wording.Count(status.OpenLeases, "lease"), wording.Rough(status.Accrued)))
	}
	switch {
	case status.State.Ended() && !status.Ended.IsZero():
		t.add("took", units.FormatDuration(status.Ended.Sub(status.Submitted)))
	case wording.ExpectsEnd(status):
		t.add("expected end", wording.Moment(status.ExpectedEnd, now))
	}
	if !status.Deadline.IsZero() {
		t.add("deadline", wording.Moment(status.Deadline, now)+wording.DeadlineVerdict(status))
	}
	if status.Chance != nil && !status.State.Ended() {
		t.add("chance", wording.Chance(*status.Chance))
	}
	if text := wording.ClassAndAdmission(status.Class, status.Admission); text != "" && !status.State.Ended() {
		t.add("class", text)
	}
	if status.Warning != nil {
		t.add("warning", status.Warning.Message)
	}
	if status.Reason != "" {
		t.add("reason", status.Reason)
	}
	if status.Out != "" {
		t.add("results", status.Out)
	}
	heading := fmt.Sprintf("Application %s (%s): %s\n", Line(status.ID), Line(status.Name), Line(wording.State(status)))
	var notes strings.Builder
	for _, note := range status.Notes {
		fmt.Fprintf(&notes, "Note: %s\n", strings.ReplaceAll(Text(note), "\n", "\n  "))
	}
	notes.WriteString(Aside(status.Out, status.Aside))
	return paragraphs(heading+t.String(), notes.String(), stageCounts(status), siteShares(status), oversized(status.Oversized))
}

func spent(status api.Status) string {
	text := Credits(status.Spent)
	if status.Budget != nil {
		text = fmt.Sprintf("%s of %s", status.Spent, Credits(*status.Budget))
	}
	if status.ExpectedCost != nil && !status.State.Ended() {
		text += fmt.Sprintf("; about %s expected in all", wording.Rough(*status.ExpectedCost))
	}
	return text
}

func stageCounts(status api.Status) string {
	if len(status.Stages) == 0 {
		return ""
	}
	t := newTable("lrrrr", "STAGE", "TASKS", "DONE", "FAILED", "RUNNING")
	for _, stage := range status.Stages {
		t.add(stage.Name, wording.Number(stage.Tasks.Total), wording.Number(stage.Tasks.Done), wording.Number(stage.Tasks.Failed), wording.Number(stage.Tasks.Running))
	}
	if status.AtRest() {
		t.dropColumn(4)
	}
	return t.String()
}

func siteShares(status api.Status) string {
	if len(status.Sites) == 0 {
		return ""
	}
	t := newTable("lrrr", "SITE", "TASKS", "CREDITS", "BUDGET")
	tasks := 0
	for _, site := range status.Sites {
		t.add(site.Name, wording.Number(site.Tasks), wording.Fixed(site.Spent), cmp.Or(site.Budget, new(units.Credits)).String())
		tasks += site.Tasks
	}
	if len(status.Sites) > 1 {
		t.add("total", wording.Number(tasks), wording.Fixed(status.Spent), cmp.Or(status.Budget, new(units.Credits)).String())
	}
	if !status.HasCaps() {
		t.dropColumn(3)
	}
	return t.String()
}

// Statuses lists applications, one to a line, with their accounts if those differ.
func Statuses(list []api.Status, now time.Time) string {
	t := newTable("rlllrrrrrl", "ID", "ACCOUNT", "NAME", "STATE", "TASKS", "DONE", "FAILED", "USED", "BUDGET", "SUBMITTED")
	for _, status := range list {
		limit := "-"
		if status.Budget != nil {
			limit = status.Budget.String()
		}
		t.add(status.ID, status.Account, status.Name, wording.State(status),
			wording.Number(status.Tasks.Total), wording.Number(status.Tasks.Done), wording.Number(status.Tasks.Failed),
			wording.Fixed(status.Spent+status.Accrued), limit, timestamp(status.Submitted, now))
	}
	if !slices.ContainsFunc(list, func(status api.Status) bool { return status.Account != list[0].Account }) {
		t.dropColumn(1)
	}
	return t.String()
}
