package web

import (
	"crypto/rand"
	"os"

	"github.com/gridbroker/gridbroker/broker/api"
)

// draft is an application that has been quoted, and whose inputs the broker has.
type draft struct {
	// Submission has the draft's id as its key, so a second click submits nothing more.
	api.Submission
	Quote api.Quote
	Notes []string
}

func showUpload(v *pageRequest) error { return v.show("upload", "quote", "Quote", nil) }

func upload(v *pageRequest) error {
	folder, err := os.MkdirTemp("", "gridbroker-upload-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	loaded, err := v.receive(folder)
	if err != nil {
		return err
	}
	d := &draft{Submission: api.Submission{Application: loaded.Application, Key: rand.Text()}, Notes: loaded.Notes}
	if d.Grid, err = v.grid(); err != nil {
		return err
	}
	if d.Quote, err = v.broker.Quote(v.Context(), d.Submission); err != nil {
		return err
	}
	if err := v.broker.Upload(v.Context(), loaded.Sources); err != nil {
		return err
	}
	v.session.draft.Store(d)
	return v.redirect(pathOf("quote", d.Key))
}

func (v *pageRequest) draft() (*draft, error) {
	if d := v.session.draft.Load(); d != nil && d.Key == v.PathValue("draft") {
		return d, nil
	}
	return nil, &api.Error{Code: api.CodeNotFound, Message: "only your latest quote is kept; upload the application again"}
}

func showQuote(v *pageRequest) error {
	d, err := v.draft()
	if err != nil {
		return err
	}
	return v.show("quote", "quote", "Quote for "+d.Application.Name, struct {
		*draft
		Plans plans
	}{d, drawPlans(d.Quote)})
}

// submit starts the draft as it was written, or with the limits that buy one of its plans.
func submit(v *pageRequest) error {
	d, err := v.draft()
	if err != nil {
		return err
	}
	submission := d.Submission
	limits, err := v.pickedLimits()
	if err != nil {
		return err
	}
	if app := &submission.Application; !limits.Empty() {
		app.Budget, app.Deadline = limits.Budget, limits.Deadline
		if limits.SiteBudgets != nil {
			app.SiteBudgets = limits.SiteBudgets
		}
	}
	if err := v.connect(true); err != nil {
		return err
	}
	status, err := v.broker.Submit(v.Context(), submission)
	if err != nil {
		return err
	}
	return v.redirect(applicationPath(status.ID))
}
