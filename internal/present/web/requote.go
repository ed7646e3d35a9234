package web

import (
	"net/http"

	"github.com/gridbroker/gridbroker/broker/api"
)

// requotePage prices what is left of an application that is paused. It is not live: a quote asks every site for its offers.
type requotePage struct {
	Status  api.Status
	Plans   plans
	Refusal string
}

func showRequote(v *pageRequest) error {
	if err := v.connect(true); err != nil {
		return err
	}
	return v.showRequote(nil)
}

func (v *pageRequest) showRequote(refusal error) error {
	status, err := v.broker.Status(v.Context(), v.PathValue("id"))
	if err != nil {
		return err
	}
	if !status.Paused {
		return v.redirect(applicationPath(status.ID))
	}
	quote, err := v.broker.Requote(v.Context(), status.ID)
	if err != nil {
		return err
	}
	page, code := requotePage{Status: status, Plans: drawPlans(quote)}, http.StatusOK
	if refusal != nil {
		page.Refusal, code = refusal.Error(), statusOf(refusal)
	}
	return v.showAs(code, "requote", "applications", "Quote for "+status.Name, page)
}

// buyRest resumes an application under the limits of the plan that was picked.
func buyRest(v *pageRequest) error {
	if err := v.connect(true); err != nil {
		return err
	}
	limits, err := v.pickedLimits()
	if err == nil {
		_, err = v.broker.Resume(v.Context(), v.PathValue("id"), api.Resumption{Amendment: limits})
	}
	switch {
	case err == nil:
		return v.redirect(applicationPath(v.PathValue("id")))
	case statusOf(err) == http.StatusBadRequest:
		return v.showRequote(err)
	}
	return err
}
