package web

import (
	"cmp"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/textfile"
	"github.com/gridbroker/gridbroker/internal/spec/application"
	"github.com/gridbroker/gridbroker/units"
)

// draftForm is what is typed into the form of a quote.
type draftForm struct {
	// Text is the content of File, which is the application among the draft's files.
	Text, File string
	// These take the place of the application's own, as the flags of the same names do.
	Budget, Deadline, Estimate string
}

// formProblem is a message that stands beside a field.
type formProblem struct {
	Field, Message string
	// Line counts from 1 in the text, and is 0 for none. Excerpt is that line.
	Line    int
	Excerpt string
	status  int
}

func (p *formProblem) Error() string { return p.Message }

func problemIn(field string, err error) *formProblem {
	return &formProblem{Field: field, Message: err.Error(), status: http.StatusBadRequest}
}

// load reads the application from the draft's files, and applies the fields.
func (f draftForm) load(root *os.Root, now time.Time) (application.Loaded, *formProblem) {
	var limits api.Amendment
	var estimate time.Duration
	var err error
	if f.Budget != "" {
		if limits.Budget, limits.SiteBudgets, err = application.ParseBudget(f.Budget); err != nil {
			return application.Loaded{}, problemIn("budget", err)
		}
	}
	if f.Deadline != "" {
		if limits.Deadline, err = units.ParseDeadline(f.Deadline, now); err != nil {
			return application.Loaded{}, problemIn("deadline", err)
		}
	}
	if f.Estimate != "" {
		if estimate, err = units.ParseDuration(f.Estimate); err != nil || estimate <= 0 {
			return application.Loaded{}, problemIn("estimate", cmp.Or(err, invalid("give a time above zero, or leave it empty")))
		}
	}
	if !filepath.IsLocal(f.File) {
		return application.Loaded{}, problemIn("files", notFound("file in the upload"))
	}
	// Messages name files as the user does.
	relative := strings.NewReplacer(root.Name()+"/", "")
	loaded, err := application.LoadUploaded(filepath.Join(root.Name(), f.File), now, application.Options{Deadline: limits.Deadline})
	if err != nil {
		return loaded, f.problemInText(relative.Replace(err.Error()))
	}
	for i, note := range loaded.Notes {
		loaded.Notes[i] = relative.Replace(note)
	}
	setLimits(&loaded.Application, limits)
	if estimate > 0 {
		application.SetEstimates(&loaded.Application, units.Seconds(estimate))
	}
	return loaded, nil
}

// setLimits changes those that are given. A plain budget leaves the caps by site in force.
func setLimits(app *api.Application, limits api.Amendment) {
	if len(limits.SiteBudgets) > 0 {
		app.Budget, app.SiteBudgets = nil, limits.SiteBudgets
	}
	app.Budget, app.Deadline = cmp.Or(limits.Budget, app.Budget), cmp.Or(limits.Deadline, app.Deadline)
}

// takeChoice puts the limits that a button carries in their fields.
func (f *draftForm) takeChoice(choice string) {
	deadline, budget, _ := strings.Cut(choice, " ")
	f.Deadline, f.Budget = cmp.Or(deadline, f.Deadline), cmp.Or(budget, f.Budget)
}

var placeInFile = regexp.MustCompile(`(?s)^(.*?):(\d+):(?:\d+:)? (.*)`)

// problemInText finds the line that a message is about, if that is one of the text's.
func (f draftForm) problemInText(message string) *formProblem {
	if place := placeInFile.FindStringSubmatch(message); place != nil && place[1] == f.File {
		line, _ := strconv.Atoi(place[2])
		return f.problemAt(line, place[3])
	}
	return f.problemAt(0, message)
}

func (f draftForm) problemAt(line int, message string) *formProblem {
	problem := &formProblem{Field: "text", Message: message, Line: line, status: http.StatusBadRequest}
	if lines := strings.Split(f.Text, "\n"); line > 0 && line <= len(lines) {
		problem.Excerpt = lines[line-1]
	}
	return problem
}

// problemWithLimits puts the refusal of a quote beside the limit that its advice changes.
func (f draftForm) problemWithLimits(quote api.Quote) *formProblem {
	key, typed := "budget", f.Budget
	if slices.ContainsFunc(quote.Advice, func(advice api.Advice) bool { return advice.DeadlineText() != "" }) {
		key, typed = "deadline", f.Deadline
	}
	problem := f.problemAt(0, cmp.Or(quote.Problem, quote.Reason))
	if at := strings.Index("\n"+f.Text, "\n"+key+":"); len(quote.Advice) > 0 && typed != "" {
		problem.Field = key
	} else if len(quote.Advice) > 0 && at >= 0 {
		problem = f.problemAt(textfile.LineOf(f.Text, at), problem.Message)
	}
	// The quote itself is a good answer.
	problem.status = http.StatusOK
	return problem
}
