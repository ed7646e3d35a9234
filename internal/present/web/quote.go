package web

import (
	"cmp"
	"errors"
	"net/http"
	"os"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/spec/application"
	"github.com/gridbroker/gridbroker/units"
)

// quotePage has the form, and the plans once there is a quote.
type quotePage struct {
	*draft
	Plans plans
	// Expired says that the draft which was asked for is gone.
	Expired bool
}

func (quotePage) MaxBytes() int64 { return int64(maxUploadSize) }
func (quotePage) MaxFiles() int   { return maxUploadedFiles }

// ShortText is sent along with a plan, so that it comes back if the draft has expired. A longer text would not fit in that form.
func (p quotePage) ShortText() string {
	if len(p.Text) > maxFormSize/8 {
		return ""
	}
	return p.Text
}

// ProblemIn gives the problem that belongs beside a field, or nil.
func (p quotePage) ProblemIn(field string) *formProblem {
	if p.Problem != nil && p.Problem.Field == field {
		return p.Problem
	}
	return nil
}

// Others lists the files that are not in the text field.
func (p quotePage) Others() (files []bundledFile) {
	for _, file := range p.Files.List {
		if file.Name != p.File {
			files = append(files, file)
		}
	}
	return files
}

func (v *pageRequest) showDraft(page quotePage) error {
	status, title := http.StatusOK, "Quote"
	if page.Expired {
		status = http.StatusNotFound
	} else if page.Problem != nil {
		status = page.Problem.status
	}
	if page.Quote != nil {
		page.Plans, title = drawPlans(*page.Quote), "Quote for "+page.Title
		page.Plans.Within = page.within
	}
	// Under no-store, Firefox forgets on Back what was typed into a page.
	v.w.Header().Set("Cache-Control", "private, no-cache")
	v.w.Header().Set("Vary", "Cookie")
	return v.showAs(status, "quote", "quote", title, page)
}

func showUpload(v *pageRequest) error { return v.showDraft(quotePage{draft: &draft{}}) }

func (v *pageRequest) findDraft(id string) *draft {
	return v.dashboard.drafts.find(v.session.token, id)
}

func showQuote(v *pageRequest) error {
	d := v.findDraft(v.PathValue("draft"))
	return v.showDraft(quotePage{draft: cmp.Or(d, &draft{}), Expired: d == nil})
}

// quoteUpload makes a draft of the form, and leads to its page.
func quoteUpload(v *pageRequest) error {
	return inScratch(func(staged *os.Root) error {
		u, err := v.receive(staged)
		u.takeChoice(u.advice)
		before, typed := cmp.Or(v.findDraft(u.from), &draft{}), u.draftForm
		if err == nil {
			err = inScratch(func(root *os.Root) error {
				d, err := u.draftAfter(before, root)
				if err != nil {
					return err
				}
				return v.quoteAndKeep(d, root)
			})
		}
		if err == nil {
			return nil
		}
		// The new files are not kept, so the form goes on from the draft before.
		problem := &formProblem{Field: "files", Message: err.Error(), status: statusOf(err)}
		return v.showDraft(quotePage{draft: &draft{ID: before.ID, draftForm: typed, Files: before.Files, Problem: problem}})
	})
}

// draftAfter lays out the files of the draft before and of the upload in root, and finds the application among them.
func (u *upload) draftAfter(before *draft, root *os.Root) (*draft, error) {
	if err := before.Files.unpack(root); err != nil {
		return nil, err
	}
	candidates, err := u.layOut(root, before.Text)
	if err != nil {
		return nil, err
	}
	d := &draft{draftForm: u.draftForm}
	if u.from != before.ID {
		d.Notes = []string{"the draft that you edited had expired, so any files that came with it must be chosen again"}
	}
	switch len(candidates) {
	case 0:
		d.Text, d.File = "", ""
		d.Problem = problemIn("text", errors.New("type an application here, or choose its file"))
	case 1:
		d.Text, d.File = textOf(root, candidates[0]), candidates[0]
	default:
		if d.Candidates = candidates; !exists(root, d.File) {
			d.Text, d.File = "", ""
		}
	}
	return d, nil
}

// quoteAndKeep quotes a draft whose files are in root, unless it has a problem or a question, and leads to its page.
func (v *pageRequest) quoteAndKeep(d *draft, root *os.Root) (err error) {
	if d.Files, err = bundleOf(root.Name()); err != nil {
		return err
	}
	if d.Problem == nil && d.Candidates == nil {
		d.Problem = v.quoteDraft(d, root)
	}
	v.dashboard.drafts.add(v.session.token, d)
	return v.redirect(pathOf("quote", d.ID))
}

func (v *pageRequest) quoteDraft(d *draft, root *os.Root) *formProblem {
	d.quoted = time.Now()
	loaded, problem := d.load(root, d.quoted)
	if problem != nil {
		return problem
	}
	var quote api.Quote
	var err error
	if d.grid, err = v.grid(); err == nil {
		quote, err = v.broker.Quote(v.Context(), api.Submission{Application: loaded.Application, Grid: d.grid})
	}
	if err != nil {
		return &formProblem{Field: "text", Message: err.Error(), status: statusOf(err)}
	}
	d.Quote, d.Title, d.Notes = &quote, loaded.Application.Name, append(d.Notes, loaded.Notes...)
	d.Measurable, d.within = application.CheckMeasurable(loaded.Application) == nil, loaded.Application.Deadline.After
	if !quote.Feasible {
		return d.problemWithLimits(quote)
	}
	return nil
}

// submit starts a draft with the limits that were picked, or its sample. If the broker refuses, it quotes the draft again.
func submit(v *pageRequest) error {
	d := v.findDraft(v.PathValue("draft"))
	if d == nil || d.Quote == nil {
		return v.showDraft(quotePage{draft: &draft{draftForm: draftForm{Text: withLineFeeds(v.PostFormValue("text"))}}, Expired: true})
	}
	return inScratch(func(root *os.Root) error {
		if err := d.Files.unpack(root); err != nil {
			return err
		}
		status, err := v.submitDraft(d, root)
		refusal, refused := errors.AsType[*api.Error](err)
		if err == nil {
			return v.redirect(applicationPath(status.ID))
		} else if !refused || api.Unauthorized(err) {
			return err
		}
		again := &draft{draftForm: d.draftForm, Refusal: refusal.Message}
		if refusal.Code == api.CodeInfeasible {
			// The new quote has advice on the limits that were picked.
			again.Refusal = "these limits can no longer be kept, as time has passed or the grid has changed"
			if choice := v.PostFormValue("plan"); choice != presentLimits {
				again.takeChoice(choice)
			}
		}
		return v.quoteAndKeep(again, root)
	})
}

func (v *pageRequest) submitDraft(d *draft, root *os.Root) (api.Status, error) {
	loaded, problem := d.load(root, d.quoted)
	if problem != nil {
		return api.Status{}, problem
	}
	submission, choice := api.Submission{Application: loaded.Application, Grid: d.grid, Measure: v.PostForm.Has("measure")}, "measure"
	if !submission.Measure {
		limits, err := v.pickedLimits()
		if err != nil {
			return api.Status{}, err
		}
		setLimits(&submission.Application, limits)
		choice = choiceOf(limits)
	}
	// The same choice again, as by a double click, leads to the same application. Another choice makes another.
	submission.Key = checksum.Of([]byte(d.ID + choice))
	if err := v.connect(true); err != nil {
		return api.Status{}, err
	}
	if err := v.broker.Upload(v.Context(), loaded.Sources); err != nil {
		return api.Status{}, err
	}
	return v.broker.Submit(v.Context(), submission)
}

// adviceButton quotes a draft again with other limits.
type adviceButton struct{ Label, Choice string }

// Buttons has the advice that the user can follow here.
func (p quotePage) Buttons() (buttons []adviceButton) {
	for _, advice := range p.Plans.Advice {
		if advice.Action != api.ActionSubmit {
			continue
		}
		label, joint := "Quote", " with "
		if advice.Budget != nil {
			label, joint = label+joint+"a budget of "+advice.BudgetText(), " and "
		} else if len(advice.SiteBudgets) > 0 {
			label, joint = label+joint+"the caps "+advice.BudgetText(), " and "
		}
		if advice.Deadline != (units.Deadline{}) {
			label += joint + "a deadline of " + advice.DeadlineText()
		}
		buttons = append(buttons, adviceButton{label, choiceOf(advice.Amendment)})
	}
	return buttons
}
