package core

import "github.com/gridbroker/gridbroker/predict"

// sharedHistory is that of a program, with the number of stages in memory that run it.
type sharedHistory struct {
	*predict.History
	stages int
}

// shareHistories gives some stages the history of all the others in memory that run the same program.
func (c *Core) shareHistories(stages []*stage) {
	own := map[Program]*predict.History{}
	for _, s := range stages {
		switch {
		case s.undefined:
		case c.histories[s.Program].stages > 0:
			s.history = c.histories[s.Program].History
		case own[s.Program] != nil:
			s.history = own[s.Program]
		default:
			own[s.Program] = s.history
		}
		s.past = s.history.Clone()
	}
}

// holdHistories keeps the histories of an application's stages for others to share, until releaseHistories.
func (c *Core) holdHistories(app *application, stages []*stage) {
	for _, s := range stages {
		if !s.undefined {
			c.histories[s.Program] = sharedHistory{s.history, c.histories[s.Program].stages + 1}
			app.heldHistories = append(app.heldHistories, s.Program)
		}
	}
}

func (c *Core) releaseHistories(app *application) {
	for _, program := range app.heldHistories {
		if shared := c.histories[program]; shared.stages > 1 {
			c.histories[program] = sharedHistory{shared.History, shared.stages - 1}
		} else {
			delete(c.histories, program)
		}
	}
	app.heldHistories = nil
}
