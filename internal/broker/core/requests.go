package core

import "time"

// HasRequestFor reports whether the broker waits for a site's offers, or for its answer to a question. Neither is stored.
func (c *Core) HasRequestFor(now time.Time, id SiteID) bool {
	s := c.sites[id]
	return s != nil && (s.offersRequested(now) || len(s.questions(now)) > 0)
}
