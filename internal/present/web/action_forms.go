package web

import (
	"errors"
	"net/url"
	"slices"
	"strings"
)

// actionForm is something to do to an application. Verb ends the address that it is sent to.
type actionForm struct {
	// ID is unique in the page. Opener is the text of the button that opens the form, if it is folded away.
	ID, Verb, Opener string
	Note, Button     string
	Fields           []actionField
	// Class is that of its button.
	Class string
	// Failed says that it was sent and refused. Problem says why, unless a field does.
	Failed  bool
	Problem string
}

type actionField struct {
	Name, Label, Example string
	Text, Problem        string
}

// newForm gives the empty form for a verb.
func newForm(verb string) actionForm {
	limits := []actionField{
		{Name: "budget", Label: "Budget, in all or by site", Example: "500, or nancy=200"},
		{Name: "deadline", Label: "Deadline", Example: "2h, or fri 09:00"},
	}
	form := map[string]actionForm{
		"amend":  {Opener: "Amend", Fields: limits, Button: "Change the limits", Note: "An empty field stays as it is."},
		"resume": {Opener: "Resume", Fields: limits, Button: "Resume", Note: "Finished tasks are kept. An empty field stays as it is."},
		"retry": {Opener: "Retry", Button: "Run what did not succeed", Note: "Tasks that succeeded are kept. An empty field stays as it is.", Fields: []actionField{
			{Name: "memory", Label: "Memory of a task", Example: "as before, or 8G"},
			{Name: "walltime", Label: "Walltime of a task", Example: "as before, or 2h"},
		}},
		"close":  {Opener: "Close", Button: "Close the application", Note: "It then takes no more tasks, and ends once those that it has are over."},
		"cancel": {Opener: "Cancel", Button: "Cancel the application", Class: "danger", Note: "Running tasks are stopped. Results so far are kept."},
		"grant":  {Opener: "Grant", Button: "Grant and resume", Fields: []actionField{{Name: "credits", Label: "Credits to grant"}}},
		"quota":  {Opener: "Quota", Button: "Raise the quota", Fields: []actionField{{Name: "storage", Label: "Storage quota of the account"}}},
		"clean": {Opener: "Free storage", Button: "Remove the files", Class: "danger",
			Note: "This removes the inputs and the large outputs of all your applications that have ended, for good. Fetch your results first. Tables of results and bills stay."},
	}[verb]
	form.ID, form.Verb = verb, verb
	if form.Class == "" {
		form.Class = "primary"
	}
	return form
}

// filled gives the form with some text in its fields.
func (f actionForm) filled(texts url.Values) actionForm {
	f.Fields = slices.Clone(f.Fields)
	for i := range f.Fields {
		f.Fields[i].Text = texts.Get(f.Fields[i].Name)
	}
	return f
}

// failedAction is a form that was sent and refused.
type failedAction struct {
	verb  string
	typed url.Values
	err   error
}

// into puts what was typed back in a form, with the problem beside the field that it is about.
func (a *failedAction) into(form actionForm) actionForm {
	form = form.filled(a.typed)
	form.Failed = true
	message := sentence(a.err.Error())
	unread, _ := errors.AsType[fieldError](a.err)
	at := slices.IndexFunc(form.Fields, func(f actionField) bool {
		return f.Name == unread.name || unread.name == "" && f.Text != "" && strings.Contains(a.err.Error(), f.Name)
	})
	if at < 0 {
		form.Problem = message
	} else {
		form.Fields[at].Problem = message
	}
	return form
}
