package core

// AtRest is like [api.Status.AtRest], but costs far less than a status. It is also true of an unknown application.
func (c *Core) AtRest(id ApplicationID) bool {
	app, err := c.find(id)
	return err != nil || len(app.leases) == 0 && (app.Outcome != "" || app.paused())
}
