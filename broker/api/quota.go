package api

import "github.com/gridbroker/gridbroker/units"

// Quota bounds what one account may keep at the broker.
type Quota struct {
	Storage units.Bytes `json:"storage"`
	// Applications is how many it may have that have not ended.
	Applications int `json:"applications"`
}

// QuotaChange sets the quotas that it names, and leaves the others. A quota of zero allows nothing new.
type QuotaChange struct {
	Storage      *units.Bytes `json:"storage,omitempty"`
	Applications *int         `json:"applications,omitempty"`
}

// QuotaUse is an account's quota, and how much of it is used. The use may be above the quota.
type QuotaUse struct {
	Account string `json:"account"`
	// Quota is nil for the [AdminAccount], which has none.
	Quota        *Quota     `json:"quota,omitempty"`
	Storage      StorageUse `json:"storage"`
	Applications int        `json:"applications"`
	// Waiting lists the applications that start no tasks, because the account is past its storage quota.
	Waiting []string `json:"waiting,omitempty"`
}

// StorageUse is the space that an account takes at the broker.
type StorageUse struct {
	// Uploads includes those that were cut off, and Outputs includes checkpoints.
	Uploads units.Bytes `json:"uploads"`
	Outputs units.Bytes `json:"outputs"`
	// Applications is what was submitted: definitions with their tables, added tasks, and lists of reused results.
	Applications units.Bytes `json:"applications"`
	// History is the past jobs that predictions learn from, imported or run here.
	History units.Bytes `json:"history"`
}

// Total adds up the parts.
func (u StorageUse) Total() units.Bytes { return u.Uploads + u.Outputs + u.Applications + u.History }
