package display

import (
	"fmt"
	"strconv"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/present/wording"
)

// Quota shows an account's quotas beside its use of them.
func Quota(use api.QuotaUse) string {
	storage, applications, note := "none", "none", ""
	if quota := use.Quota; quota != nil {
		storage, applications = quota.Storage.String(), strconv.Itoa(quota.Applications)
		if use.Storage.Total() > quota.Storage {
			note = "It is past its storage quota, so no more of its tasks start. `gridbroker clean` frees space, and an admin can raise the quota."
		}
	}
	if len(use.Waiting) > 0 {
		note += fmt.Sprintf("\nWaiting for space: %s, such as %s.", wording.Count(len(use.Waiting), "application"), Line(use.Waiting[0]))
	}
	t := newTable("lrr", "", "USED", "QUOTA")
	t.add("Applications that have not ended", strconv.Itoa(use.Applications), applications)
	t.add("Storage", use.Storage.Total().String(), storage)
	t.add("- uploads", use.Storage.Uploads.String(), "")
	t.add("- outputs and checkpoints", use.Storage.Outputs.String(), "")
	t.add("- applications as submitted", use.Storage.Applications.String(), "")
	t.add("- past jobs and profiles", use.Storage.History.String(), "")
	return paragraphs(fmt.Sprintf("Account %s", Line(use.Account)), t.String(), note)
}
