package web

import (
	"github.com/gridbroker/gridbroker/broker/client"
)

// rowsPerPage bounds every table.
const rowsPerPage = 50

func showApplications(v *pageRequest) error {
	page, err := v.broker.ApplicationPage(v.Context(), client.ApplicationQuery{After: v.URL.Query().Get("after"), Limit: rowsPerPage, NewestFirst: true})
	if err != nil {
		return err
	}
	return v.show("applications", "applications", "Applications", page)
}
